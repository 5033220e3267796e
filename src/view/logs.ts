import type { Titles } from '../inspect/sessions/titles.ts';
import type { LogEvent } from '../model/event.ts';
import { splitPeer } from '../rules/identity-links.ts';
import { calendarDay, clockTime } from './format.ts';
import { faint, joined, type Line, line, span, type Tone } from './line.ts';
import { personTone, sessionLabel } from './people.ts';

const SHOWN_APART = new Set([
  'ts',
  'trace_id',
  'event',
  'sessionKey',
  'from',
  'level',
  'message',
  'channel',
  'sessionId',
  'subsystem',
  'fields',
]);
const EVENT_COLUMNS = 20;
/** With less room, the message comes before the session and the sender, so that it is not the part that is cut. */
const ALIGNED_FROM = 120;

function toneOf({ level }: LogEvent): Tone {
  return level === 'error' || level === 'fatal' ? 'bad' : level === 'warn' ? 'warn' : 'accent';
}

function details(event: LogEvent): string {
  // OpenClaw's text repeats what has a column of its own.
  const repeated = /^[a-zA-Z ]+: (?=\w+=)|^\[[\w-]+\] | ?\b(?:sessionKey=|sessionId=|lane=session:)\S+/g;
  const message = event.message?.replace(repeated, '').trim();
  const pairs = [...Object.entries(event), ...Object.entries(event.fields ?? {})]
    .filter(([name, value]) => !SHOWN_APART.has(name) && value !== undefined && value !== null)
    .map(([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`);
  return [message, ...pairs].filter(Boolean).join(' ');
}

/** `14:02:11 message.received  direct:alice  telegram:123  …`, with the day in front unless it is today. */
export function eventLine(
  event: LogEvent,
  titles: Titles,
  now: number,
  { showsSession = true, width = Infinity } = {},
): Line {
  const time = Date.parse(event.ts) || 0;
  const day = calendarDay(time) === calendarDay(now) ? '' : `${calendarDay(time)} `;
  const seconds = `${new Date(time).getSeconds()}`.padStart(2, '0');
  const tone = toneOf(event);
  const mark = { bad: '✗', warn: '!' }[tone as string] ?? ' ';
  const who = [
    showsSession && event.sessionKey !== null && sessionLabel(event.sessionKey, titles.ofKey(event.sessionKey)),
    event.from !== null && span(event.from, personTone(splitPeer(event.from).id)),
  ];
  const said = details(event);
  const isNarrow = width < ALIGNED_FROM;
  const name = isNarrow ? event.event.replace(/^(.{20}).{2,}/, '$1…') : event.event.padEnd(EVENT_COLUMNS);
  return line(
    faint(`${isNarrow ? day.slice('2026-'.length) : day}${clockTime(time)}:${seconds}`),
    span(` ${mark} ${name} `, tone),
    joined(isNarrow ? [said, ...who] : [...who, said && faint(said)], span('  ')),
  );
}
