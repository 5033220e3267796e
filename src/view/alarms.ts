import type { Alarm } from '../doctor/alarms.ts';
import { t } from '../model/language.ts';
import { findingLines } from './findings.ts';
import { dateTime, shortKey } from './format.ts';
import { faint, joined, type Line, line, span } from './line.ts';
import { whom } from './people.ts';

const subjectOf = ({ finding: { sessionKey, names, subject } }: Alarm): string | undefined =>
  sessionKey === undefined ? subject : whom({ key: shortKey(sessionKey), name: names?.[sessionKey] });

/** One line that can stand alone, in a chat or a notification. */
export function alarmText(alarm: Alarm): string {
  const { code, message, sessionKey } = alarm.finding;
  const heading = [code, subjectOf(alarm)].filter(Boolean).join(' · ');
  return alarm.event === 'cleared'
    ? t`Cleared: ${heading}`
    : `${sessionKey === undefined ? code : heading}: ${message}`;
}

export function alarmLines(alarm: Alarm, at: number, width: number): Line[] {
  const time = faint(`${dateTime(at)} `);
  if (alarm.event === 'cleared')
    return [line(time, span(t`✓ cleared `, 'good'), joined([alarm.finding.code, subjectOf(alarm)]))];
  const [heading, ...rest] = findingLines(alarm.finding, width);
  return [line(time, heading), ...rest];
}
