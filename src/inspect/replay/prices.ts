import type { Usage } from '../../model/message.ts';
import type { Model } from '../../rules/model.ts';
import { CACHE_PRICE_FACTORS, cachesLikeAnthropic } from '../../rules/models/cache.ts';
import { listedModel } from '../../rules/models/catalogue.ts';
import type { Prices } from '../../rules/models/table.ts';

export type PriceSource = 'config' | 'recorded' | 'table' | 'guess';

export interface SourcedPrices {
  prices: Prices;
  priceSource: PriceSource;
}

/** Dollars per million. Only the proportions between its prices matter: no sum is shown that rests on it. */
const GUESSED_INPUT_PRICE = 3;

function chargedRate(usages: readonly (Usage | undefined)[], kind: keyof Prices): number | undefined {
  const usage = usages.find((one) => one?.[kind] && one.cost?.[kind] && !(kind === 'cacheWrite' && one.cacheWrite1h));
  return usage && ((usage.cost?.[kind] ?? 0) / (usage[kind] ?? 1)) * 1e6;
}

/** The config's, else what these calls were charged, else list prices. */
function findPrices(model: Model, usages: readonly (Usage | undefined)[]): SourcedPrices {
  if (model.prices) return { prices: model.prices, priceSource: 'config' };
  const [input, read, write] = (['input', 'cacheRead', 'cacheWrite'] as const).map((kind) => chargedRate(usages, kind));
  const listed = (input || write) && read ? undefined : listedModel(model.provider, model.id)?.pricesAt(0);
  if (!input && !write && listed) return { prices: listed, priceSource: 'table' };
  const premium = cachesLikeAnthropic(model) ? CACHE_PRICE_FACTORS.write : 1;
  const base = input ?? (write ? write / premium : GUESSED_INPUT_PRICE);
  const cacheRead = read ?? base * (listed ? listed.cacheRead / listed.input : CACHE_PRICE_FACTORS.read);
  return {
    prices: { input: base, output: chargedRate(usages, 'output') ?? 0, cacheRead, cacheWrite: write ?? base * premium },
    priceSource: input || write ? 'recorded' : 'guess',
  };
}

/** Most providers charge nothing extra for writing to their cache. Their calls then report no written tokens. */
export function pricesOf(model: Model, usages: readonly (Usage | undefined)[]): SourcedPrices {
  const found = findPrices(model, usages);
  if (cachesLikeAnthropic(model) || usages.some((usage) => usage?.cacheWrite)) return found;
  return { ...found, prices: { ...found.prices, cacheWrite: found.prices.input } };
}
