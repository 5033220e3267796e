import { groupedBy } from '../../model/collections.ts';
import { BadInput } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { promptTokens } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import { type Job, localDay, UNDATED } from '../../model/time.ts';
import { kindOf, listedKey } from '../../rules/keys.ts';
import { CACHE_PRICE_FACTORS } from '../../rules/models/cache.ts';
import type { Installation } from '../../storage/installation.ts';
import { whyEmpty } from '../sessions/why-empty.ts';
import { forEachPaidCall, type PaidCall } from './paid-calls.ts';
import { startOfLast } from './usage.ts';

const DAYS_COMPARED = 7;
/** What an output token usually costs beside one of input. */
const OUTPUT_FACTOR = 5;
/** Factors that explain less than this share of a session's movement go unmentioned. */
const LEAST_SHARE = 0.1;

type Trigger = 'chat' | 'heartbeat' | 'cron';

/** One thing that moved a session's cost, with its value on a usual day and on the day in question. */
export type Factor = { trigger: Trigger; change: number } & (
  | { kind: 'calls' | 'context' | 'cache' | 'output'; usual: number; now: number }
  | { kind: 'model'; usual: string; now: string; priceRatio: number }
);

export interface Cause {
  sessionKey: string;
  /** That day's amount, that of a usual day, and the difference. */
  amount: number;
  usual: number;
  change: number;
  /** The largest first. */
  factors: Factor[];
}

export interface DayExplained {
  /** Undefined when no call is recorded. */
  day?: string;
  /** It is today, and more may be spent yet. */
  isUnderway: boolean;
  /** The latest days before it on which anything was spent. A usual day is their mean. */
  comparedWith: string[];
  /** Of every amount. Tokens only where no call has a price. */
  unit: 'dollars' | 'tokens';
  amount: number;
  usual: number;
  /** The largest change first, up or down. */
  causes: Cause[];
  /** Calls of these days that have no price or no usage. */
  leftOut: number;
  skipped: string[];
  note?: string;
}

/** The calls of one session, day, trigger and model, added up. */
interface Cell extends Pick<PaidCall, 'owner' | 'day' | 'model'> {
  trigger: Trigger;
  isPriced: boolean;
  calls: number;
  prompt: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
  cost: number;
}

/** `2026-03-16`, `today` or `yesterday` */
export function parseDay(text: string, now: number): string {
  const back = ['today', 'yesterday'].indexOf(text);
  if (back >= 0) return localDay(startOfLast(back + 1, now));
  if (/^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text)) return text;
  throw new BadInput('bad-day', t`"${text}" is not a day.`, t`Write it as 2026-03-16, today or yesterday.`);
}

function addTo(cells: Map<string, Cell>, { message: { usage }, day, model, cost, startedBy, ...call }: PaidCall): void {
  const owner = listedKey(call.owner);
  const trigger =
    startedBy === 'heartbeat' ? startedBy : startedBy === 'cron' || kindOf(owner) === 'cron' ? 'cron' : 'chat';
  const isPriced = cost !== undefined;
  const key = [owner, day, trigger, model, isPriced].join('\n');
  const cell = cells.get(key) ?? {
    ...{ owner, day, trigger, model, isPriced },
    ...{ calls: 0, prompt: 0, cacheRead: 0, cacheWrite: 0, output: 0, cost: 0 },
  };
  cells.set(key, cell);
  cell.calls++;
  cell.prompt += promptTokens(usage);
  for (const kind of ['cacheRead', 'cacheWrite', 'output'] as const) cell[kind] += usage?.[kind] ?? 0;
  cell.cost += cost ?? 0;
}

const amountOf = (cells: Cell[]): number =>
  sumOf(cells, ({ isPriced, cost, prompt, output }) => (isPriced ? cost : prompt + output));

/** A day's amount is `calls × (context × cache + output × outputWeight) × price`. */
function termsOf(cells: Cell[], days: number) {
  const total = (field: 'calls' | 'prompt' | 'cacheRead' | 'cacheWrite' | 'output'): number =>
    sumOf(cells, (cell) => cell[field]);
  const { read, write } = CACHE_PRICE_FACTORS;
  const calls = total('calls');
  const prompt = total('prompt');
  const isPriced = cells[0]?.isPriced;
  const weighted = isPriced ? prompt + total('cacheRead') * (read - 1) + total('cacheWrite') * (write - 1) : prompt;
  const outputWeight = isPriced ? OUTPUT_FACTOR : 1;
  return {
    ...{
      calls: calls / days,
      context: prompt / calls,
      cache: weighted / (prompt || 1),
      output: total('output') / calls,
    },
    price: amountOf(cells) / (weighted + total('output') * outputWeight || 1),
    ...{ outputWeight, hitRate: total('cacheRead') / (prompt || 1) },
  };
}

/** The models that lost and gained the largest share of the calls. They are one and the same if little moved. */
function modelShift(before: Cell[], after: Cell[]): [string, string] {
  const shareIn = (cells: Cell[], name: string): number =>
    sumOf(cells, ({ model, calls }) => (model === name ? calls : 0)) / sumOf(cells, ({ calls }) => calls);
  const shifts = [...new Set([...before, ...after].map(({ model }) => model))]
    .map((model) => ({ model, gain: shareIn(after, model) - shareIn(before, model) }))
    .sort((a, b) => a.gain - b.gain);
  const { model: gained = '', gain = 0 } = shifts.at(-1) ?? {};
  return [gain > 0 ? (shifts[0]?.model ?? '') : gained, gained];
}

/** Moves one term at a time from its usual value to the day's, so that the changes add up to the whole. */
function factorsOf(before: Cell[], after: Cell[], days: number, trigger: Trigger): Factor[] {
  const usual = termsOf(before, days);
  const now = termsOf(after, 1);
  if (before.length === 0 || after.length === 0) {
    const change = amountOf(after) - amountOf(before) / days;
    return [{ kind: 'calls', trigger, change, usual: usual.calls, now: now.calls }];
  }
  const terms = { ...usual };
  const amount = (): number =>
    terms.calls * (terms.context * terms.cache + terms.output * terms.outputWeight) * terms.price;
  const move = (term: keyof typeof terms): number => {
    const earlier = amount();
    terms[term] = now[term];
    return amount() - earlier;
  };
  const [usualModel, nowModel] = modelShift(before, after);
  return [
    ...(['calls', 'context', 'cache', 'output'] as const).map((kind) => {
      const shown = kind === 'cache' ? 'hitRate' : kind;
      return { kind, trigger, change: move(kind), usual: usual[shown], now: now[shown] };
    }),
    {
      kind: 'model',
      trigger,
      change: move('price'),
      usual: usualModel,
      now: nowModel,
      priceRatio: now.price / usual.price,
    },
  ];
}

const largestFirst = (a: { change: number }, b: { change: number }): number => Math.abs(b.change) - Math.abs(a.change);

function causeOf(sessionKey: string, cells: Cell[], day: string | undefined, days: number): Cause {
  const split = (some: Cell[]): [Cell[], Cell[]] => [
    some.filter((cell) => cell.day !== day),
    some.filter((cell) => cell.day === day),
  ];
  const all = [...groupedBy(cells, ({ trigger }) => trigger)].flatMap(([trigger, some]) =>
    factorsOf(...split(some), days, trigger),
  );
  const movement = sumOf(all, ({ change }) => Math.abs(change));
  const [before, after] = split(cells);
  const usual = amountOf(before) / days;
  const amount = amountOf(after);
  const factors = all.filter(({ change }) => Math.abs(change) >= movement * LEAST_SHARE).sort(largestFirst);
  return { sessionKey, amount, usual, change: amount - usual, factors };
}

/** Which sessions moved a day's cost against the days before it, and why. With no day given, it is the latest. */
export async function explainDay(
  installation: Installation,
  wanted: string | undefined,
  now: number,
  job: Job = {},
): Promise<DayExplained> {
  const [byKey, skipped] = [new Map<string, Cell>(), [] as string[]];
  const unreported: string[] = [];
  const sifting = { ...job, withStarters: true, onSkipped: (message: string) => skipped.push(message) };
  await forEachPaidCall(installation, sifting, (call) => {
    if (call.tokens === 0) unreported.push(call.day);
    else if (call.day !== UNDATED) addTo(byKey, call);
  });
  const days = [...new Set([...byKey.values()].map((cell) => cell.day))].sort();
  const day = wanted ?? days.at(-1);
  const comparedWith = days.filter((one) => one < (day ?? '')).slice(-DAYS_COMPARED);
  const isCompared = (one: string): boolean => one === day || comparedWith.includes(one);
  const compared = [...byKey.values()].filter((cell) => isCompared(cell.day));
  const hasPrices = compared.some(({ isPriced }) => isPriced);
  const cells = compared.filter(({ isPriced }) => isPriced === hasPrices);
  const causes = [...groupedBy(cells, ({ owner }) => owner)].map(([owner, some]) =>
    causeOf(owner, some, day, comparedWith.length || 1),
  );
  const amount = sumOf(causes, (one) => one.amount);
  const usual = sumOf(causes, (one) => one.usual);
  return {
    ...{ day, isUnderway: day === localDay(now), comparedWith, unit: hasPrices ? 'dollars' : 'tokens', amount, usual },
    // Rounding leaves a trace where nothing changed.
    causes: causes.filter((one) => Math.abs(one.change) > (one.amount + one.usual) * 1e-6).sort(largestFirst),
    leftOut:
      sumOf(compared, ({ isPriced, calls }) => (isPriced === hasPrices ? 0 : calls)) +
      unreported.filter(isCompared).length,
    skipped,
    note: whyEmpty(installation),
  };
}
