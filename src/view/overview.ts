import { knownError } from '../doctor/known-errors.ts';
import type { Misses, Overview } from '../inspect/trace/overview.ts';
import type { Fate, FateOutcome, Incident } from '../model/fate.ts';
import type { Finding } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { counted, enumerated, grouped, sumOf } from '../model/numbers.ts';
import { severityMark } from './findings.ts';
import { clockTime, sparkLevel } from './format.ts';
import { atMost, hanging, spread, wrap } from './layout.ts';
import { faint, joined, type Line, line, plainText, span, strong } from './line.ts';
import { outcomeMark, whoLine } from './trace.ts';

/** One row of the overview that the cursor can stand on. */
export type OverviewItem = { misses: Misses } | { incident: Incident } | { finding: Finding } | { fate: Fate };

const TIME_WIDTH = 6;

const WHAT_HAPPENED: Record<FateOutcome, string> = {
  answered: t`was answered`,
  waiting: t`is still waiting`,
  running: t`is still waiting`,
  refused: t`was not let in`,
  dropped: t`message was lost`,
  failed: t`turn failed`,
  silent: t`got no reply`,
  undelivered: t`reply not delivered`,
  unknown: t`no record of a reply`,
};

function whatHappened({ channel, fault, outcome }: Fate): string {
  if (fault === 'unpaired') return t`waits for pairing`;
  if (fault === 'missed') return t`did not run`;
  if (outcome === 'dropped' && !fault) return t`message was dropped`;
  return channel === 'cron' && outcome === 'failed' ? t`run failed` : WHAT_HAPPENED[outcome];
}

/** Messages hour by hour. An hour in which someone went unanswered is red. */
export function hoursLine({ hours }: Overview, hoursEach = 1): Line {
  const spans = Array.from({ length: hours.length / hoursEach }, (_, at) =>
    hours.slice(at * hoursEach, (at + 1) * hoursEach),
  );
  const counts = spans.map((some) => sumOf(some, ({ messages }) => messages));
  const most = Math.max(...counts);
  return spans.map((some, at) => {
    const tone = some.some(({ unanswered }) => unanswered > 0) ? 'bad' : 'accent';
    return counts[at] ? span(sparkLevel((counts[at] ?? 0) / most), tone) : faint('▁');
  });
}

const countOf = (all: readonly Misses[]): number => sumOf(all, ({ count }) => count);

/** `142 messages`, `3 unanswered`, `1 job failed`. It says "all answered" only where nothing went unread. */
export function tallyParts(overview: Overview, isComplete: boolean, oneRow?: { mostNamed: number }): Line[] {
  const mostNamed = oneRow?.mostNamed ?? 0;
  const { messages, underWay, unanswered, passedOver, jobs, incidents } = overview;
  const alarming = incidents.filter(({ isAlarming }) => isAlarming).length;
  const isClear = messages > 0 && unanswered.length + passedOver.length + underWay === 0;
  const people = [...new Set(unanswered.map(({ latest }) => plainText(whoLine(latest, 0))))];
  const named = enumerated([...people.slice(0, mostNamed), ...(people.length > mostNamed ? ['…'] : [])]);
  const failedJobs = new Set(jobs.map(({ latest }) => latest.peer)).size;
  return [
    strong(messages > 0 ? counted(messages, 'message') : t`no messages`),
    unanswered.length > 0 &&
      line(span(t`${grouped(countOf(unanswered))} unanswered`, 'bad'), mostNamed > 0 && t` (${named})`),
    isClear && isComplete && span(t`all answered`, 'good'),
    failedJobs > 0 && span(t`${counted(failedJobs, 'job')} failed`, 'bad'),
    incidents.length > 0 && span(counted(incidents.length, 'incident'), alarming > 0 ? 'warn' : 'plain'),
    underWay > 0 && t`${grouped(underWay)} under way`,
    passedOver.length > 0 &&
      !(oneRow && unanswered.length > 0) &&
      faint(t`${grouped(countOf(passedOver))} passed over`),
    !isComplete && span(t`some records unread`, 'warn'),
  ].flatMap((part) => (part ? [line(part)] : []));
}

const timed = (text: Line, at: number, width: number): Line => spread(text, line(faint(clockTime(at))), width);

function missesHeading({ latest, count }: Misses): Line {
  const who = latest.channel === 'cron' ? line(strong(latest.name ?? latest.peer)) : whoLine(latest, 0);
  return line(outcomeMark(latest), ' ', who, '  ', whatHappened(latest), count > 1 && ` ×${grouped(count)}`);
}

/** An item in at most `mostRows`: what happened and when, then why. */
export function overviewItemLines(item: OverviewItem, width: number, mostRows: number): Line[] {
  if ('fate' in item) {
    const { at, text = '' } = item.fate;
    return [
      timed(
        line(outcomeMark(item.fate), ' ', whoLine(item.fate, 0), faint(`  ${text.replace(/\s+/g, ' ')}`)),
        at,
        width,
      ),
    ];
  }
  if ('finding' in item) {
    const { severity, message, sessionKey = '', names } = item.finding;
    const text = line(names?.[sessionKey] && line(strong(names[sessionKey]), '  '), message);
    return atMost(hanging(line(severityMark(severity), ' '), [text], width), mostRows, width);
  }
  if ('incident' in item) {
    const { from, cause, isAlarming } = item.incident;
    const mark = line(isAlarming ? span('! ', 'warn') : faint('i '));
    const [first = [], ...rest] = hanging(mark, [line(cause)], width - TIME_WIDTH);
    return atMost([timed(first, from, width), ...rest], mostRows, width);
  }
  const { latest, isAnsweredSince } = item.misses;
  const evidence = latest.error ?? latest.cause;
  const why = joined([
    isAnsweredSince && span(t`answered since`, 'good'),
    knownError(latest)?.gist,
    evidence && faint(evidence),
  ]);
  const reasons = why.length > 0 ? wrap(why, width - 2).map((one) => line('  ', one)) : [];
  return [timed(missesHeading(item.misses), latest.at, width), ...atMost(reasons, mostRows - 1, width)];
}
