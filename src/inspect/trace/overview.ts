import { groupedBy } from '../../model/collections.ts';
import { chatName, type Fate, type Incident, isSettled, wentUnanswered } from '../../model/fate.ts';
import { DAY, HOUR } from '../../model/time.ts';
import type { Account } from './account.ts';

const HOURS = DAY / HOUR;

/** The messages of one person, or the runs of one job, that ended alike. */
export interface Misses {
  latest: Fate;
  count: number;
  /** A later message or run of theirs was answered. */
  isAnsweredSince: boolean;
}

/** A day's account, as someone who has been away wants it. Each list has its latest first. */
export interface Overview {
  /** Oldest first. */
  hours: { messages: number; unanswered: number }[];
  messages: number;
  underWay: number;
  /** People left without an answer, or not known to have got one. */
  unanswered: Misses[];
  /** People whom the config, the model or the operator meant to leave so. */
  passedOver: Misses[];
  jobs: Misses[];
  incidents: Incident[];
  /** The latest message of each chat that has nothing wrong with it. */
  latest: Fate[];
}

const isMissed = (fate: Fate): boolean =>
  wentUnanswered(fate) && (fate.fault !== undefined || fate.outcome === 'unknown');

const whose = (fate: Fate): string => `${chatName(fate)} ${fate.senderId ?? ''}`;

function missesAmong(fates: readonly Fate[], answeredAt: ReadonlyMap<string, number>): Misses[] {
  return [...groupedBy(fates.toReversed(), (fate) => `${whose(fate)} ${fate.outcome}`).values()].map((alike) => {
    const latest = alike[0] as Fate;
    return { latest, count: alike.length, isAnsweredSince: (answeredAt.get(whose(latest)) ?? 0) > latest.at };
  });
}

export function overviewOf({ fates: all, since, incidents }: Account): Overview {
  const fates = all.filter((fate) => fate.at >= since || !isSettled(fate) || fate.fault === 'missed');
  const messages = fates.filter(({ channel }) => channel !== 'cron');
  const answered = fates.filter(({ outcome }) => outcome === 'answered');
  const answeredAt = new Map(answered.map((fate) => [whose(fate), fate.at]));
  const hours = Array.from({ length: HOURS }, () => ({ messages: 0, unanswered: 0 }));
  for (const fate of messages) {
    const hour = hours[Math.max(0, Math.min(HOURS - 1, Math.floor((fate.at - since) / HOUR)))];
    if (hour) hour.messages++;
    if (hour && isMissed(fate)) hour.unanswered++;
  }
  const failedRuns = fates.filter(({ channel, fault }) => channel === 'cron' && fault !== undefined);
  const latest = new Map(messages.map((fate) => [chatName(fate), fate]));
  return {
    hours,
    messages: messages.length,
    underWay: messages.filter((fate) => !isSettled(fate) && !isMissed(fate)).length,
    unanswered: missesAmong(messages.filter(isMissed), answeredAt),
    passedOver: missesAmong(
      messages.filter((fate) => wentUnanswered(fate) && !isMissed(fate)),
      answeredAt,
    ),
    jobs: missesAmong(failedRuns, answeredAt),
    incidents: incidents.toReversed(),
    latest: [...latest.values()].filter((fate) => !wentUnanswered(fate)).sort((a, b) => b.at - a.at),
  };
}
