import { t } from '../../model/language.ts';
import type { Session } from '../../model/session.ts';
import { originOf } from '../../model/session.ts';
import { type Job, UNDATED } from '../../model/time.ts';
import { agentOfKey, channelOfKey } from '../../rules/keys.ts';
import { TOKEN_KINDS } from '../../rules/turns/calls.ts';
import type { Installation } from '../../storage/installation.ts';
import { whyEmpty } from '../sessions/why-empty.ts';
import { forEachPaidCall, type PaidCall } from './paid-calls.ts';
import { forEachServedCall } from './served-calls.ts';

export const GROUPINGS = ['session', 'day', 'model', 'agent', 'channel', 'source'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface Spending extends Record<(typeof TOKEN_KINDS)[number], number> {
  /** A session key, the id of a transcript that no key is known for, a local date, `provider/model`, and so on. */
  name: string;
  calls: number;
  totalTokens: number;
  /** The share of prompt tokens that were read from the cache. */
  cacheHitRate: number;
  /** Dollars. Null when no call has a price. */
  cost: number | null;
  unpricedCalls: number;
  /** Calls that succeeded without any usage, and calls whose cost comes from a price list. */
  unreportedCalls: number;
  listPricedCalls: number;
  /** Those price lists, with their dates. */
  priceLists: string[];
  /** The part of `cost` that a flat fee pays for. It is a list price, and on no bill. */
  subscriptionCost: number;
  tokensByDay: Record<string, number>;
  costByDay: Record<string, number>;
}

export interface UsageReport extends Record<Grouping, Spending[]> {
  total: Spending;
  /** Oldest first. */
  days: string[];
  skipped: string[];
  /** What the figures cannot hold. */
  uncounted: string[];
  /** Why there are no sessions, if there are none. */
  note?: string;
}

const nothingSpent = (name: string): Spending => ({
  name,
  ...{ calls: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0, cacheHitRate: 0 },
  ...{ cost: null, unpricedCalls: 0, unreportedCalls: 0, listPricedCalls: 0, priceLists: [], subscriptionCost: 0 },
  ...{ tokensByDay: {}, costByDay: {} },
});

function add(spending: Spending, call: PaidCall): void {
  const { message, day, tokens, cost, listedIn, count = 1 } = call;
  spending.calls += count;
  for (const kind of TOKEN_KINDS) spending[kind] += message.usage?.[kind] ?? 0;
  spending.totalTokens += tokens;
  spending.cacheHitRate = spending.cacheRead / (spending.totalTokens - spending.output || 1);
  spending.tokensByDay[day] = (spending.tokensByDay[day] ?? 0) + tokens;
  if (listedIn) spending.listPricedCalls += count;
  if (listedIn && !spending.priceLists.includes(listedIn)) spending.priceLists.push(listedIn);
  if (call.isOnSubscription) spending.subscriptionCost += cost ?? 0;
  if (cost === undefined) spending[tokens === 0 ? 'unreportedCalls' : 'unpricedCalls'] += count;
  else {
    spending.cost = (spending.cost ?? 0) + cost;
    spending.costByDay[day] = (spending.costByDay[day] ?? 0) + cost;
  }
}

const costliestFirst = (a: Spending, b: Spending): number =>
  (b.cost ?? 0) - (a.cost ?? 0) || b.totalTokens - a.totalTokens;

const SIDE_CALLS = t`Not counted: calls that OpenClaw records nowhere, such as a gateway's recaps, titles and summaries.`;

function namesOf(
  { owner, day, model, startedBy, channel }: PaidCall,
  sessions: Map<string, Session>,
): Record<Grouping, string> {
  const session = sessions.get(owner);
  const ofChat = channel ?? channelOfKey(owner) ?? (session && originOf(session.row)?.provider);
  return {
    session: owner,
    day,
    model,
    agent: agentOfKey(owner) ?? session?.agentId ?? 'unknown',
    channel: startedBy && startedBy !== 'person' ? 'none' : (ofChat ?? 'unknown'),
    source: startedBy ?? 'unknown',
  };
}

/** Every recorded model call from `since` on, in archives and on abandoned branches too. Other `groupings` stay empty. */
export async function readUsage(
  installation: Installation,
  { since = -Infinity, groupings = GROUPINGS, ...job }: Job & { since?: number; groupings?: readonly Grouping[] } = {},
): Promise<UsageReport> {
  const total = nothingSpent('total');
  const groups = new Map([...groupings, 'day' as const].map((by) => [by, new Map<string, Spending>()]));
  const sessions = new Map(installation.sessions.map((session) => [session.key, session]));
  const skipped: string[] = [];
  function take(call: PaidCall): void {
    if ((call.time ?? 0) < since) return;
    const names = namesOf(call, sessions);
    add(total, call);
    for (const [by, group] of groups) {
      const spending = group.get(names[by]) ?? nothingSpent(names[by]);
      group.set(names[by], spending);
      add(spending, call);
    }
  }
  const sifting = { ...job, onSkipped: (message: string) => skipped.push(message) };
  const withStarters = groups.has('channel') || groups.has('source');
  const uncounted = installation.detection.owner === 'openclaw' ? [SIDE_CALLS] : [];
  if (installation.can.readFiles) await forEachPaidCall(installation, { ...sifting, withStarters }, take);
  else uncounted.push(await forEachServedCall(installation, sifting, take));
  const rowsBy = (by: Grouping): Spending[] =>
    [...(groups.get(by)?.values() ?? [])].sort(by === 'day' ? (a, b) => (a.name < b.name ? 1 : -1) : costliestFirst);
  return {
    total,
    ...(Object.fromEntries(GROUPINGS.map((by) => [by, rowsBy(by)])) as Record<Grouping, Spending[]>),
    days: [...(groups.get('day')?.keys() ?? [])].filter((day) => day !== UNDATED).sort(),
    skipped,
    uncounted,
    note: whyEmpty(installation),
  };
}

/** Local midnight at the start of the last `days` days, today included. */
export function startOfLast(days: number, now: number): number {
  const today = new Date(now);
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() - days + 1).getTime();
}
