/** Dollars per million tokens. `cacheWrite` is for the shortest retention. */
export type Prices = Record<'input' | 'output' | 'cacheRead' | 'cacheWrite', number>;

export const TABLE_DATE = '2026-12-21';
export const TABLE_WINDOW = 1_000_000;

const claude = (input: number, cacheRead: number): Prices => ({
  input,
  output: 5 * input,
  cacheRead,
  cacheWrite: 1.25 * input,
});

/** What the catalogue lacks, all with a window of `TABLE_WINDOW`. A cache read that is not published is at its predecessor's share. */
const TABLE: Record<string, Prices | undefined> = {
  'claude-opus-5-6': claude(4, 0.2),
  'claude-sonnet-5-6': claude(2, 0.1),
  'claude-fable-5-2': claude(8, 0.2),
  'claude-mythos-5': claude(10, 1),
  'claude-mythos-5-1': undefined,
  'claude-mythos-5-2': undefined,
};

/** Hosts put their own prefixes and dates around a model's name: `us.anthropic.claude-opus-5-20260601-v1:0`. */
export const bareModelId = (id: string): string =>
  id
    .toLowerCase()
    .replace(/^.*[/.](?=claude-|gpt-)/, '')
    .replace(/([-@]\d{8}|-\d{4}-\d\d-\d\d|-latest)?(-v\d(:\d)?)?$/, '')
    .replaceAll('.', '-');

export function tableEntry(id: string): { prices?: Prices } | undefined {
  const bare = bareModelId(id);
  return Object.hasOwn(TABLE, bare) ? { prices: TABLE[bare] } : undefined;
}

/** OpenClaw fills no more than this of these models' windows, though its catalogue lists them whole. */
export const windowBudgetOf = (id: string): number | undefined =>
  /^gpt-(5-5|5-6|6)(-|$)/.test(bareModelId(id)) ? 272_000 : undefined;

export const BUILT_IN_ALIASES: Record<string, string> = {
  opus: 'anthropic/claude-opus-5',
  sonnet: 'anthropic/claude-sonnet-5',
  gpt: 'openai/gpt-5.4',
  'gpt-mini': 'openai/gpt-5.4-mini',
};
