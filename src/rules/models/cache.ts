import type { Config } from '../../config/config.ts';
import { DAY, HOUR, MINUTE } from '../../model/time.ts';
import { rosterOf } from '../agents.ts';
import { recordIn } from './choice.ts';
import { bareModelId, type Prices } from './table.ts';

const RETENTIONS = ['none', 'short', 'long'] as const;
export type Retention = (typeof RETENTIONS)[number];

/** How long the provider is asked to keep a model's prompts. */
export interface CacheSetting {
  retention: Retention;
  /** The path at which to change it. Undefined when the agent has a value of its own, which would win. */
  changeAt?: string[];
}

/** What decides how a model's prompts are cached. */
interface CachedModel {
  provider: string;
  id: string;
  api: string;
}

export const cachesLikeAnthropic = ({ api, id }: CachedModel): boolean =>
  api === 'anthropic-messages' || /claude/i.test(id);

const retentionIn = (holder: unknown): Retention | undefined =>
  RETENTIONS.find((one) => one === recordIn(holder, 'params')?.cacheRetention);

/** The agent's own value wins, then the model's, then that for all models, then the environment's. */
export function cacheSettingOf(
  { settings, env }: Config,
  agentId: string,
  name: string,
  { isOnAnthropicHost, hasDefaultParams }: { isOnAnthropicHost: boolean; hasDefaultParams: boolean },
): CacheSetting {
  const [defaults, agent] = [settings.agents?.defaults, rosterOf(settings).find(({ id }) => id === agentId)];
  const ofAgent = retentionIn(agent) ?? retentionIn(recordIn(agent?.models, name));
  if (ofAgent) return { retention: ofAgent };
  const ofModel = retentionIn(recordIn(defaults?.models, name));
  const fromEnv = isOnAnthropicHost && env.OPENCLAW_CACHE_RETENTION === 'long' ? 'long' : 'short';
  return {
    retention: ofModel ?? (hasDefaultParams ? retentionIn(defaults) : undefined) ?? fromEnv,
    changeAt: [
      'agents',
      'defaults',
      ...(ofModel || !hasDefaultParams ? ['models', name] : []),
      'params',
      'cacheRetention',
    ],
  };
}

/** How long a prompt stays cached after its last use. */
export function cacheLifeOf(model: CachedModel, retention: Retention): number {
  // Other providers cache without being asked.
  if (cachesLikeAnthropic(model)) return { none: 0, short: 5 * MINUTE, long: HOUR }[retention];
  if (retention !== 'long' || model.provider !== 'openai') return 5 * MINUTE;
  return /^gpt-(5-[6-9]|[6-9])/.test(bareModelId(model.id)) ? 30 * MINUTE : DAY;
}

/** Anthropic's prices, as multiples of that for input. */
export const CACHE_PRICE_FACTORS = { read: 0.1, write: 1.25, hourWrite: 2 };

/** Dollars for a million prompt tokens that are not read from the cache. */
export function missPriceOf(model: CachedModel, { input, cacheWrite }: Prices, retention: Retention): number {
  if (!cachesLikeAnthropic(model)) return cacheWrite || input;
  const short = cacheWrite || input * CACHE_PRICE_FACTORS.write;
  return { none: input, short, long: input * CACHE_PRICE_FACTORS.hourWrite }[retention];
}
