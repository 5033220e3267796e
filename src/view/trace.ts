import type { Titles } from '../inspect/sessions/titles.ts';
import type { Account } from '../inspect/trace/account.ts';
import { groupedBy } from '../model/collections.ts';
import { chatName, type Fate, type FateOutcome, type Incident } from '../model/fate.ts';
import { t } from '../model/language.ts';
import { listed } from '../model/numbers.ts';
import { termFor } from '../model/terms.ts';
import { briefDuration, SECOND } from '../model/time.ts';
import { uncheckedLines } from './doctor.ts';
import { calendarDay, clockTime, counted, dateTime, shortKey } from './format.ts';
import { clip, fit, hanging, rule, spread, wrap } from './layout.ts';
import type { Span } from './line.ts';
import { faint, joined, type Line, line, span, strong, type Tone, textWidth, widthOf } from './line.ts';
import { personTone } from './people.ts';

const MARKS: Record<FateOutcome, string> = {
  answered: '✓',
  waiting: '…',
  running: '●',
  refused: '⊘',
  dropped: '✗',
  failed: '✗',
  silent: '○',
  undelivered: '✗',
  unknown: '?',
};
const OUTCOME_COLUMNS = 14;
const MOST_NAME_COLUMNS = 24;
/** Below this, nobody asks where the time went. */
const SLOW_SECONDS = 10;

function toneOf({ outcome, fault }: Fate): Tone {
  if (fault && fault !== 'unpaired' && fault !== 'repeated') return 'bad';
  if (outcome === 'answered') return fault ? 'warn' : 'good';
  return outcome === 'running' || outcome === 'waiting' ? 'accent' : 'warn';
}

export const outcomeMark = (fate: Fate): Span => span(MARKS[fate.outcome], toneOf(fate));

export const outcomeSpan = (fate: Fate): Line =>
  line(span(`${MARKS[fate.outcome]} ${termFor(fate.outcome)}`, toneOf(fate)));

export function whoLine({ channel, peer, senderId, name, room, sessionKey }: Fate, width = Infinity): Line {
  if (channel === peer) return line(span(termFor(channel), 'warn'));
  const called = name ?? room ?? (peer === 'unknown' ? termFor(peer) : peer);
  const where = ` ${(name && room) || channel}`;
  return line(
    span(called, personTone(senderId ?? peer, sessionKey)),
    textWidth(called + where) <= width && faint(where),
  );
}

const length = (seconds: number): string =>
  seconds < 100 ? `${Math.round(seconds)}s` : briefDuration(seconds * SECOND);

/** `4s`, or `48s: 40s in the queue`. */
function tookText({ seconds, spent }: Fate): string {
  if (seconds === undefined) return '';
  const places = { queue: t`in the queue`, model: t`at the model`, tools: t`in tools` };
  const parts = Object.entries(places).flatMap(([part, place]) => {
    const share = spent?.[part as keyof typeof places] ?? 0;
    return share >= seconds / 5 ? `${length(share)} ${place}` : [];
  });
  return seconds < SLOW_SECONDS || parts.length === 0 ? length(seconds) : `${length(seconds)}: ${parts.join(', ')}`;
}

/** Its outcome and cause, to stand under the message itself. */
export const verdictLines = (fate: Fate, width: number): Line[] =>
  wrap(line(outcomeSpan(fate), fate.cause && span(t`: ${fate.cause}`, fate.fault ? 'plain' : 'faint')), width);

/** Draws messages in columns as wide as these need. */
export function fateRows(fates: readonly Fate[]): (fate: Fate, width: number) => Line[] {
  const nameColumns = fates.reduce((most, fate) => Math.max(most, widthOf(whoLine(fate))), 0);
  return (fate, width) => {
    const nameWidth = Math.min(nameColumns, MOST_NAME_COLUMNS, Math.floor(width / 4));
    const who = fit(whoLine(fate, nameWidth), nameWidth);
    const head = line(faint(`${clockTime(fate.at)} `), fit(outcomeSpan(fate), OUTCOME_COLUMNS), who, '  ');
    const took = line(faint(tookText(fate)));
    const room = Math.max(8, width - widthOf(head) - widthOf(took) - 2);
    const text = clip(
      line(fate.text ? fate.text.replace(/\s+/g, ' ') : faint(fate.channel === 'cron' ? '' : t`(text not on record)`)),
      room,
    );
    const cause = fate.cause
      ? hanging(line(' '.repeat(8)), [line(span(fate.cause, fate.fault ? 'plain' : 'faint'))], width)
      : [];
    return [spread(line(head, text), took, Math.min(width, widthOf(head) + 60 + widthOf(took))), ...cause];
  };
}

export function incidentLines(
  { from, to, cause, sessionKeys, isAlarming }: Incident,
  titles: Titles,
  now: number,
  width: number,
): Line[] {
  const named = sessionKeys.map((key) => titles.ofKey(key) ?? shortKey(key));
  const timeOf = (time: number): string => (calendarDay(time) === calendarDay(now) ? clockTime(time) : dateTime(time));
  const when = to === undefined ? t`since ${timeOf(from)}` : [...new Set([timeOf(from), timeOf(to)])].join('–');
  const hit = sessionKeys.length > 0 && !cause.includes(`${sessionKeys[0]}`) && faint(` (${listed(named, 4)})`);
  return hanging(line(isAlarming ? span('! ', 'warn') : faint('i '), faint(`${when} `)), [line(cause, hit)], width);
}

/** `12 messages: 9 answered, 2 refused, 1 undelivered` */
function tallyText(total: string, fates: readonly Fate[]): string {
  const outcomes = [...groupedBy(fates, ({ outcome }) => outcome)].sort((a, b) => b[1].length - a[1].length);
  return `${total}: ${outcomes.map(([outcome, { length: count }]) => `${count} ${termFor(outcome)}`).join(', ')}`;
}

export function traceLines(
  { fates, incidents, unchecked, since }: Account,
  titles: Titles,
  now: number,
  width: number,
): Line[] {
  const rows = fateRows(fates);
  const days = [...groupedBy(fates, ({ at }) => calendarDay(at))];
  const runs = fates.filter(({ channel }) => channel === 'cron');
  const messages = fates.filter(({ channel }) => channel !== 'cron');
  const chats = new Set(fates.map(chatName));
  const tallies = [
    messages.length > 0 && tallyText(counted(messages.length, 'message'), messages),
    runs.length > 0 && tallyText(counted(runs.length, 'scheduled run'), runs),
  ].filter(Boolean);
  const summary =
    tallies.length > 0
      ? tallies.map((one) => t`${one}.`).join(' ')
      : t`No message is on record. --since 7d looks further back.`;
  return [
    ...days.flatMap(([day, ofDay]) => [
      rule(width, joined([faint(day), chats.size === 1 && faint([...chats].join())])),
      ...ofDay.flatMap((fate) => rows(fate, width)),
    ]),
    ...(incidents.length > 0
      ? [rule(width, line(strong(t`Incidents`))), ...incidents.flatMap((one) => incidentLines(one, titles, now, width))]
      : []),
    ...(fates.length + incidents.length > 0 ? [[]] : []),
    ...wrap(line(faint(t`Since ${dateTime(since)}: `), strong(summary)), width),
    ...uncheckedLines(unchecked, width),
  ];
}
