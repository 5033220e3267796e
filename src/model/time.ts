import { setImmediate as nextTurn } from 'node:timers/promises';
import { t } from './language.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export type Clock = () => number;

const UNIT_MS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };
const DURATION_PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;

/** `90s`, `1h30m`, or a bare number of `bareUnit`s. */
export function parseDuration(text: string, bareUnit: number = MINUTE): number | undefined {
  const spelled = text.trim().toLowerCase();
  if (/^\d+(\.\d+)?$/.test(spelled)) return Math.round(Number(spelled) * bareUnit);
  if (spelled === '' || spelled.replace(DURATION_PART, '') !== '') return undefined;
  const parts = [...spelled.matchAll(DURATION_PART)];
  return Math.round(parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0));
}

/** An ISO time, or one relative to `now` such as `+10m`. */
export function parseTime(text: string, now: number): number | undefined {
  const sign = { '+': 1, '-': -1 }[text.charAt(0)];
  const absolute = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  const time = sign ? now + sign * (parseDuration(text.slice(1)) ?? Number.NaN) : absolute;
  return Number.isNaN(new Date(time).getTime()) ? undefined : time;
}

function inLargestUnit(ms: number): [count: number, unit: 's' | 'm' | 'h' | 'd'] {
  const length = Math.max(0, ms);
  if (length < MINUTE) return [Math.floor(length / SECOND), 's'];
  if (length < HOUR) return [Math.floor(length / MINUTE), 'm'];
  return length < 2 * DAY ? [Math.floor(length / HOUR), 'h'] : [Math.floor(length / DAY), 'd'];
}

/** For a column, in any language: `45s`, `12m`, `3h`, `9d`. */
export const briefDuration = (ms: number): string => inLargestUnit(ms).join('');

/** The same for a sentence, where a language may spell the unit out. */
export function roughDuration(ms: number): string {
  const [count, unit] = inLargestUnit(ms);
  return { s: () => t`${count}s`, m: () => t`${count}m`, h: () => t`${count}h`, d: () => t`${count}d` }[unit]();
}

/** `performance.now()`, without the dozen modules that Node loads for that. */
export const elapsedMs = (): number => process.uptime() * SECOND;

const SLICE_MS = 6;
let sliceStarted = 0;

/** Lets short work that is about to start finish before long work gets its next turn. */
export function startSlice(): void {
  sliceStarted = elapsedMs();
}

/** Awaited between the steps of long work, so that keys and frames get their turn every few milliseconds. */
export async function breathe(signal?: AbortSignal): Promise<void> {
  if (elapsedMs() - sliceStarted >= SLICE_MS) {
    await nextTurn();
    startSlice();
  }
  signal?.throwIfAborted();
}

/** What a caller passes to long work. */
export interface Job {
  signal?: AbortSignal;
  onProgress?: (done: number, total: number) => void;
}

export const UNDATED = 'undated';

export function localDay(time: number | undefined): string {
  if (time === undefined) return UNDATED;
  return new Date(time - new Date(time).getTimezoneOffset() * MINUTE).toJSON()?.slice(0, 10) ?? UNDATED;
}
