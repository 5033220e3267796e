import type { Config } from '../../config/config.ts';
import { fold } from '../../model/lenient.ts';
import { type Message, promptTokens } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import { configuredPrices, listedUnlessFree } from '../model.ts';
import { TOKEN_KINDS, totalTokensOf } from '../turns/calls.ts';
import { CACHE_PRICE_FACTORS } from './cache.ts';
import { credentialFor } from './credentials.ts';

export interface Cost {
  /** Dollars. Undefined when no price is known, or no usage. */
  cost?: number;
  /** The price list that stood in for a recorded or configured price. */
  listedIn?: string;
  /** A flat fee pays for it, so `cost` is what it would have cost, and is on no bill. */
  isOnSubscription?: boolean;
}

const PLAN_PROVIDERS = /codex|copilot|^claude-cli$|gemini-cli|antigravity|-(portal|plan|coding)(-|$)|^kimi$/;

const isOnSubscription = ({ provider, api = '' }: Message, config: Config): boolean =>
  PLAN_PROVIDERS.test(fold(provider)) ||
  /codex|chatgpt/.test(api) ||
  credentialFor(config, [fold(provider)]) === 'oauth';

function amountOf(call: Message, { settings }: Config, calls: number): Cost {
  const { usage, provider, model = '' } = call;
  const recorded = usage?.cost?.total || sumOf(TOKEN_KINDS, (kind) => usage?.cost?.[kind] ?? 0);
  if (recorded > 0) return { cost: recorded };
  if (totalTokensOf(usage) === 0) return {};
  const configured = configuredPrices(settings, fold(provider), model);
  const listed = configured ? undefined : listedUnlessFree(settings, fold(provider), model);
  const prices = configured ?? listed?.pricesAt(promptTokens(usage) / calls, call.timestamp);
  if (!prices) return {};
  const hourTokens = typeof usage?.cacheWrite1h === 'number' ? usage.cacheWrite1h : 0;
  const hourPremium = hourTokens * (prices.input * CACHE_PRICE_FACTORS.hourWrite - prices.cacheWrite);
  const cost = (sumOf(TOKEN_KINDS, (kind) => (usage?.[kind] ?? 0) * prices[kind]) + hourPremium) / 1e6;
  return { cost, listedIn: listed?.source };
}

/** As recorded with the call, or else at the config's prices, or else at list prices. It may stand for several `calls`. */
export function costOf(call: Message, config: Config, calls = 1): Cost {
  const amount = amountOf(call, config, calls);
  return amount.cost && isOnSubscription(call, config) ? { ...amount, isOnSubscription: true } : amount;
}
