/** Dollars per million tokens. `cacheWrite` is for the shortest retention. */
export type Prices = Record<'input' | 'output' | 'cacheRead' | 'cacheWrite', number>;

export const TABLE_DATE = '2026-09';

const priced = (input: number, output: number, cacheRead: number, cacheWrite: number): Prices => ({
  input,
  output,
  cacheRead,
  cacheWrite,
});

/** OpenClaw fills no more than this of these models' windows, though its catalogue lists them whole. */
const GPT_BUDGET = 272_000;

/** Common models as of `TABLE_DATE`. */
const TABLE: readonly [id: RegExp, window: number, prices?: Prices][] = [
  [/^claude-opus-5-5$/, 1_000_000, priced(4, 20, 0.2, 5)],
  [/^claude-opus-(5|4-8)$/, 1_000_000, priced(5, 25, 0.5, 6.25)],
  [/^claude-fable-5-1$/, 1_000_000, priced(10, 50, 0.25, 12.5)],
  [/^claude-(fable|mythos)-5$/, 1_000_000, priced(10, 50, 1, 12.5)],
  [/^claude-sonnet-5$/, 1_000_000, priced(2, 10, 0.2, 2.5)],
  [/^claude-sonnet-4-6$/, 1_000_000, priced(3, 15, 0.3, 3.75)],
  [/^claude-sonnet-4-5$/, 200_000, priced(3, 15, 0.3, 3.75)],
  [/^claude-haiku-4-5$/, 200_000, priced(1, 5, 0.1, 1.25)],
  [/^gpt-6-astra$/, GPT_BUDGET, priced(10, 50, 1, 12.5)],
  [/^gpt-6-sol$/, GPT_BUDGET, priced(2, 10, 0.2, 2.5)],
  [/^gpt-6-luna$/, GPT_BUDGET, priced(0.1, 0.5, 0.01, 0.125)],
  [/^gpt-5-6-sol$/, GPT_BUDGET, priced(5, 30, 0.5, 6.25)],
  [/^gpt-5-6-terra$/, GPT_BUDGET, priced(2.5, 15, 0.25, 3.125)],
  [/^gpt-5-6-luna$/, GPT_BUDGET, priced(1, 6, 0.1, 1.25)],
  [/^gpt-5-5$/, GPT_BUDGET, priced(5, 30, 0.5, 0)],
  [/^gpt-(5-5|5-6|6)(-|$)/, GPT_BUDGET],
];

/** Hosts put their own prefixes and dates around a model's name: `us.anthropic.claude-opus-5-20260601-v1:0`. */
export const bareModelId = (id: string): string =>
  id
    .toLowerCase()
    .replace(/^.*[/.](?=claude-|gpt-)/, '')
    .replace(/([-@]\d{8}|-\d{4}-\d\d-\d\d|-latest)?(-v\d(:\d)?)?$/, '')
    .replaceAll('.', '-');

export function tableEntry(id: string): { window: number; isBudget: boolean; prices?: Prices } | undefined {
  const bare = bareModelId(id);
  const row = TABLE.find(([pattern]) => pattern.test(bare));
  return row && { window: row[1], isBudget: row[1] === GPT_BUDGET, prices: row[2] };
}

export const BUILT_IN_ALIASES: Record<string, string> = {
  opus: 'anthropic/claude-opus-5',
  sonnet: 'anthropic/claude-sonnet-5',
  gpt: 'openai/gpt-5.4',
  'gpt-mini': 'openai/gpt-5.4-mini',
};
