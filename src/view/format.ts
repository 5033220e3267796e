import path from 'node:path';
import type { Place } from '../model/finding.ts';
import { DEFAULT_AGENT } from '../rules/keys.ts';
import { faint, type Line, line, span } from './line.ts';

export { withTilde } from '../config/discovery.ts';
export { counted, grouped, percent } from '../model/numbers.ts';

/** `950`, `9.5k`, `142k`, `1.2M` */
export function compact(count: number): string {
  if (count < 1000) return `${Math.round(count)}`;
  if (count < 9950) return `${(count / 1000).toFixed(1)}k`;
  return count < 999_500 ? `${Math.round(count / 1000)}k` : `${(count / 1e6).toFixed(1)}M`;
}

const twoDigits = (value: number): string => `${value}`.padStart(2, '0');

/** In the process's time zone, like every time shown. */
export function clockTime(time: number): string {
  const date = new Date(time);
  return `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

export function calendarDay(time: number): string {
  const date = new Date(time);
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

export const dateTime = (time: number): string => `${calendarDay(time)} ${clockTime(time)}`;

/** `openclaw.json:14` */
export const shortPlace = ({ file, line: number }: Place): string =>
  `${path.basename(file)}${number ? `:${number}` : ''}`;

/** The default agent's prefix says nothing, so lists drop it. */
export const shortKey = (key: string): string =>
  key.replace(/^agent:([^:]+):/, (_, agent: string) => (agent === DEFAULT_AGENT ? '' : `${agent}/`));

/** `███████░░░` */
export function gauge(ratio: number, width: number): Line {
  const filled = Math.max(0, Math.min(width, Math.round(ratio * width)));
  const tone = ratio >= 0.85 ? 'bad' : ratio >= 0.6 ? 'warn' : 'good';
  return line(span('█'.repeat(filled), tone), faint('░'.repeat(width - filled)));
}

/** `▁` to `█`, for a share above zero. */
export const sparkLevel = (share: number): string => '▁▂▃▄▅▆▇█'.charAt(Math.ceil(share * 8) - 1);
