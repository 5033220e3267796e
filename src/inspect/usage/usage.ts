import { type Job, UNDATED } from '../../model/time.ts';
import { TOKEN_KINDS } from '../../rules/turns/calls.ts';
import type { Installation } from '../../storage/installation.ts';
import { whyEmpty } from '../sessions/why-empty.ts';
import { forEachPaidCall, type PaidCall } from './paid-calls.ts';

export const GROUPINGS = ['session', 'day', 'model'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface Spending extends Record<(typeof TOKEN_KINDS)[number], number> {
  /** A session key, the id of a transcript that no key is known for, a local date, or `provider/model`. */
  name: string;
  calls: number;
  totalTokens: number;
  /** The share of prompt tokens that were read from the cache. */
  cacheHitRate: number;
  /** Dollars. Null when no call has a price. */
  cost: number | null;
  unpricedCalls: number;
  /** Calls that succeeded without any usage, and calls whose cost comes from the table of list prices. */
  unreportedCalls: number;
  listPricedCalls: number;
  tokensByDay: Record<string, number>;
  costByDay: Record<string, number>;
}

export interface UsageReport extends Record<Grouping, Spending[]> {
  total: Spending;
  /** Oldest first. */
  days: string[];
  skipped: string[];
  /** Why there are no sessions, if there are none. */
  note?: string;
}

const nothingSpent = (name: string): Spending => ({
  name,
  ...{ calls: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0, cacheHitRate: 0 },
  ...{ cost: null, unpricedCalls: 0, unreportedCalls: 0, listPricedCalls: 0, tokensByDay: {}, costByDay: {} },
});

function add(spending: Spending, { message, day, tokens, cost, isListPriced }: PaidCall): void {
  spending.calls++;
  for (const kind of TOKEN_KINDS) spending[kind] += message.usage?.[kind] ?? 0;
  spending.totalTokens += tokens;
  spending.cacheHitRate = spending.cacheRead / (spending.totalTokens - spending.output || 1);
  spending.tokensByDay[day] = (spending.tokensByDay[day] ?? 0) + tokens;
  if (isListPriced) spending.listPricedCalls++;
  if (cost === undefined) spending[tokens === 0 ? 'unreportedCalls' : 'unpricedCalls']++;
  else {
    spending.cost = (spending.cost ?? 0) + cost;
    spending.costByDay[day] = (spending.costByDay[day] ?? 0) + cost;
  }
}

const costliestFirst = (a: Spending, b: Spending): number =>
  (b.cost ?? 0) - (a.cost ?? 0) || b.totalTokens - a.totalTokens;

/** Every recorded model call from `since` on, in archives and on abandoned branches too. */
export async function readUsage(installation: Installation, since = -Infinity, job: Job = {}): Promise<UsageReport> {
  const total = nothingSpent('total');
  const groups: Record<Grouping, Map<string, Spending>> = { session: new Map(), day: new Map(), model: new Map() };
  const skipped: string[] = [];
  await forEachPaidCall(installation, { ...job, onSkipped: (message) => skipped.push(message) }, (call) => {
    if ((call.time ?? 0) < since) return;
    const names = { session: call.owner, day: call.day, model: call.model };
    add(total, call);
    for (const by of GROUPINGS) {
      const spending = groups[by].get(names[by]) ?? nothingSpent(names[by]);
      groups[by].set(names[by], spending);
      add(spending, call);
    }
  });
  return {
    total,
    session: [...groups.session.values()].sort(costliestFirst),
    day: [...groups.day.values()].sort((a, b) => (a.name < b.name ? 1 : -1)),
    model: [...groups.model.values()].sort(costliestFirst),
    days: [...groups.day.keys()].filter((day) => day !== UNDATED).sort(),
    skipped,
    note: whyEmpty(installation),
  };
}

/** Local midnight at the start of the last `days` days, today included. */
export function startOfLast(days: number, now: number): number {
  const today = new Date(now);
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() - days + 1).getTime();
}
