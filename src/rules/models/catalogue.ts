import { createRequire } from 'node:module';
import type * as GenaiPrices from '@pydantic/genai-prices';
import { t } from '../../model/language.ts';
import { MINUTE } from '../../model/time.ts';
import { bareModelId, type Prices, TABLE_DATE, TABLE_WINDOW, tableEntry } from './table.ts';

/** A test holds the version to the one that is installed. Its data has no date, so this is that of its release. */
export const CATALOGUE = { name: 'genai-prices', version: '0.1.13', date: '2026-10-15' };

const LOCAL_SERVERS = /^(ollama|lm-?studio|vllm|sglang|llama-?cpp|local)\b/;
/** Some prices go by the time of day, and change on the half hour. */
const PRICE_PERIOD_MS = 30 * MINUTE;

/** A model as a price list has it. */
export interface Listed {
  window?: number;
  /** With its date. */
  source: string;
  /** A large prompt can put the whole call in a dearer tier. */
  pricesAt(promptTokens: number, time?: number): Prices | undefined;
}

/** Only its bundled data is used: nothing here calls `updatePrices`. Loading it takes as long as a short command. */
const catalogue = (): typeof GenaiPrices => createRequire(import.meta.url)('@pydantic/genai-prices');

/** At that provider, else at the model's maker, else at OpenRouter, which has most of the rest. */
function lookUp(provider: string, id: string): [GenaiPrices.Provider, GenaiPrices.ModelInfo, name: string] | undefined {
  const { calcPrice, findProvider } = catalogue();
  const last = id.slice(id.lastIndexOf('/') + 1).toLowerCase();
  const atOpenRouter = findProvider({ providerId: 'openrouter' })?.models.find((one) => one.id.endsWith(`/${last}`));
  const tries: [name: string | undefined, providerId?: string][] = [
    [id, provider || undefined],
    [last],
    [bareModelId(id)],
    [atOpenRouter?.id, 'openrouter'],
  ];
  for (const [name, providerId] of tries) {
    const found = name ? calcPrice({}, name, { providerId }) : null;
    if (name && found) return [found.provider, found.model, name];
  }
  return undefined;
}

function inTier(price: GenaiPrices.ModelPrice[string], promptTokens: number): number | undefined {
  return typeof price === 'object'
    ? (price.tiers.findLast(({ start }) => promptTokens > start)?.price ?? price.base)
    : price;
}

function fromCatalogue(providerName: string, id: string): Listed | undefined {
  const [provider, model, name = id] = lookUp(providerName, id) ?? [];
  if (!provider || !model) return undefined;
  const byPeriod = new Map<number, GenaiPrices.ModelPrice>();
  function pricesThen(time = Date.now()): GenaiPrices.ModelPrice {
    const period = Array.isArray(model?.prices) ? Math.floor(time / PRICE_PERIOD_MS) : 0;
    const timestamp = new Date(period * PRICE_PERIOD_MS);
    if (!byPeriod.has(period))
      byPeriod.set(period, catalogue().calcPrice({}, name, { providerId: provider?.id, timestamp })?.model_price ?? {});
    return byPeriod.get(period) ?? {};
  }
  return {
    window: model.context_window,
    source: t`${provider.name}'s, from ${CATALOGUE.name} of ${CATALOGUE.date}`,
    pricesAt(promptTokens, time) {
      const listed = pricesThen(time);
      const price = (kind: string): number | undefined => inTier(listed[`${kind}_mtok`], promptTokens);
      const input = price('input');
      if (!input) return undefined;
      return {
        input,
        output: price('output') ?? 0,
        cacheRead: price('cache_read') ?? input,
        cacheWrite: price('cache_write') ?? input,
      };
    },
  };
}

const known = new Map<string, Listed | undefined>();

/** Undefined for a model on the operator's own machine, whose window is the server's choice and which has no price. */
export function listedModel(provider: string, id: string): Listed | undefined {
  if (LOCAL_SERVERS.test(provider)) return undefined;
  const tabled = tableEntry(id);
  if (tabled) return { window: TABLE_WINDOW, source: t`Anthropic's of ${TABLE_DATE}`, pricesAt: () => tabled.prices };
  const name = `${provider}/${id}`;
  if (!known.has(name)) known.set(name, fromCatalogue(provider, id));
  return known.get(name);
}
