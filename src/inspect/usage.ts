import type { Settings } from '../config/schema.ts';
import { type Entry, entryTime } from '../model/entry.ts';
import { fold } from '../model/lenient.ts';
import { isInjected, type Message } from '../model/message.ts';
import { sumOf } from '../model/numbers.ts';
import { sideCallOf } from '../model/side-call.ts';
import type { Transcript } from '../model/source.ts';
import { type Job, MINUTE } from '../model/time.ts';
import { configuredPrices } from '../rules/model.ts';
import { type Installation, requireFiles } from '../storage/installation.ts';
import { everyTranscript, sift } from './transcripts.ts';
import { whyEmpty } from './why-empty.ts';

export const GROUPINGS = ['session', 'day', 'model'] as const;
export type Grouping = (typeof GROUPINGS)[number];

const TOKEN_KINDS = ['input', 'output', 'cacheRead', 'cacheWrite'] as const;
const UNDATED = 'undated';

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
  tokensByDay: Record<string, number>;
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
  ...{ cost: null, unpricedCalls: 0, tokensByDay: {} },
});

function localDay(time: number | undefined): string {
  if (time === undefined) return UNDATED;
  return new Date(time - new Date(time).getTimezoneOffset() * MINUTE).toJSON()?.slice(0, 10) ?? UNDATED;
}

const tokensOf = ({ usage }: Message): number => sumOf(TOKEN_KINDS, (kind) => usage?.[kind] ?? 0);

/** As recorded with the call, or else at the config's prices. */
export function costOf({ usage, provider, model = '' }: Message, settings: Settings): number | undefined {
  const recorded = usage?.cost?.total || sumOf(TOKEN_KINDS, (kind) => usage?.cost?.[kind] ?? 0);
  if (recorded > 0) return recorded;
  const prices = configuredPrices(settings, fold(provider), model);
  return prices && sumOf(TOKEN_KINDS, (kind) => (usage?.[kind] ?? 0) * prices[kind]) / 1e6;
}

/** The model call that an entry records, if it used any tokens. */
export function paidCallIn(entry: Entry): Message | undefined {
  const call = entry.message ?? sideCallOf(entry);
  return call?.role === 'assistant' && !isInjected(call) && tokensOf(call) > 0 ? call : undefined;
}

function add(spending: Spending, call: Message, day: string, cost: number | undefined): void {
  spending.calls++;
  for (const kind of TOKEN_KINDS) spending[kind] += call.usage?.[kind] ?? 0;
  spending.totalTokens += tokensOf(call);
  spending.cacheHitRate = spending.cacheRead / (spending.totalTokens - spending.output || 1);
  spending.tokensByDay[day] = (spending.tokensByDay[day] ?? 0) + tokensOf(call);
  if (cost === undefined) spending.unpricedCalls++;
  else spending.cost = (spending.cost ?? 0) + cost;
}

const ownerOf = ({ sessionKey, sessionId }: Transcript): string => sessionKey ?? sessionId;

/** Backups, rewinds and forked threads repeat calls that were paid for once. */
function copyDetector(): (entry: Entry, transcript: Transcript) => boolean {
  const seen = new Set<string>();
  const forkedAt = new Map<Transcript, number | undefined>();
  return (entry, transcript) => {
    const time = entryTime(entry);
    if (entry.type === 'session' && entry.parentSession) forkedAt.set(transcript, time);
    if ((time ?? Infinity) < (forkedAt.get(transcript) ?? -Infinity)) return true;
    return entry.id !== undefined && seen.size === seen.add(`${ownerOf(transcript)} ${entry.id} ${time}`).size;
  };
}

const costliestFirst = (a: Spending, b: Spending): number =>
  (b.cost ?? 0) - (a.cost ?? 0) || b.totalTokens - a.totalTokens;

/** Every recorded model call from `since` on, in archives and on abandoned branches too. */
export async function readUsage(installation: Installation, since = -Infinity, job: Job = {}): Promise<UsageReport> {
  requireFiles(installation);
  const total = nothingSpent('total');
  const groups: Record<Grouping, Map<string, Spending>> = { session: new Map(), day: new Map(), model: new Map() };
  const skipped: string[] = [];
  const isCopy = copyDetector();
  const sifting = { ...job, onSkipped: (message: string) => skipped.push(message) };
  const transcripts = await everyTranscript(installation, sifting);
  for await (const { transcript, lines } of sift(transcripts, /"(?:usage|parentSession)" ?:/g, sifting)) {
    for (const { entry, damage } of lines) {
      if (!entry) skipped.push(`${transcript.file}: a line ${damage}`);
      if (!entry || isCopy(entry, transcript)) continue;
      const [call, time] = [paidCallIn(entry), entryTime(entry)];
      if (!call || (time ?? 0) < since) continue;
      const model = [call.provider, call.model].filter(Boolean).join('/') || 'unknown';
      const names = { session: ownerOf(transcript), day: localDay(time), model };
      const cost = costOf(call, installation.config.settings);
      add(total, call, names.day, cost);
      for (const by of GROUPINGS) {
        const spending = groups[by].get(names[by]) ?? nothingSpent(names[by]);
        groups[by].set(names[by], spending);
        add(spending, call, names.day, cost);
      }
    }
  }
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
