import { type Message, promptTokens } from '../../model/message.ts';
import { MINUTE } from '../../model/time.ts';
import type { Spot } from '../../rules/turns/turn.ts';
import type { CacheMisses } from './digest.ts';

/** A call is warm when it follows one to the same model this closely, whose prompt was at least this large. */
const WARM = { withinMs: 5 * MINUTE, leastTokens: 10_000 };
const JUDGED_CALLS = 10;
const LEAST_MISSES = 8;
/** After this many hits in a row, the next miss begins a new run. */
const HITS_THAT_END_A_RUN = 'hhh';
const MOST_MODELS = 4;

export interface CacheUse {
  /** The latest successful call to each model since the last compaction. */
  lastCalls: readonly { provider?: string; model?: string; at: number; prompt: number }[];
  /** Those that have read or written their cache. Others may simply have none. */
  cachingProviders: readonly (string | undefined)[];
  /** The latest warm calls, oldest first: `h` for a hit and `m` for a miss. */
  outcomes: string;
  misses?: { first: Spot; provider?: string; model?: string; prompt: number };
}

export const COLD_CACHE: CacheUse = { lastCalls: [], cachingProviders: [], outcomes: '', misses: undefined };

export function afterCacheUse(use: CacheUse, { provider, model, usage }: Message, spot: Spot): CacheUse {
  const prompt = promptTokens(usage);
  const { at } = spot;
  if (prompt === 0 || at === undefined) return use;
  const before = use.lastCalls.find((call) => call.provider === provider && call.model === model);
  const lastCalls = use.lastCalls.filter((call, index) => call !== before && index < MOST_MODELS);
  lastCalls.unshift({ provider, model, at, prompt });
  const isNewlyCaching = (usage?.cacheRead || usage?.cacheWrite) && !use.cachingProviders.includes(provider);
  const cachingProviders = isNewlyCaching ? [...use.cachingProviders, provider] : use.cachingProviders;
  let { outcomes, misses } = use;
  if (before && at - before.at < WARM.withinMs && before.prompt >= WARM.leastTokens) {
    const isMiss = (usage?.cacheRead ?? 0) < before.prompt / 2;
    const first = !misses || outcomes.endsWith(HITS_THAT_END_A_RUN) ? spot : misses.first;
    if (isMiss) misses = { first, provider, model, prompt };
    outcomes = (outcomes + (isMiss ? 'm' : 'h')).slice(-JUDGED_CALLS);
  }
  return { lastCalls, cachingProviders, outcomes, misses };
}

export function missedCalls({ outcomes, misses, cachingProviders }: CacheUse): CacheMisses | undefined {
  if (!misses || !cachingProviders.includes(misses.provider)) return undefined;
  const count = outcomes.replaceAll('h', '').length;
  return count >= LEAST_MISSES ? { ...misses, count, of: outcomes.length } : undefined;
}
