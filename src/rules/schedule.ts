import { Cron } from 'croner';
import type { Schedule } from '../model/records.ts';

/** The times at which a job is due within a span, oldest first: the last `most` of them. Undefined if that cannot be told. */
export function dueTimes(schedule: Schedule, from: number, to: number, most: number): number[] | undefined {
  const { kind, at, everyMs = 0, anchorMs = 0, expr, tz } = schedule;
  if (kind === 'at') return [Date.parse(at ?? '')].filter((time) => from <= time && time <= to);
  if (kind === 'every' && everyMs > 0) {
    const last = anchorMs + Math.floor((to - anchorMs) / everyMs) * everyMs;
    return Array.from({ length: most }, (_, back) => last - back * everyMs)
      .filter((time) => time >= from)
      .reverse();
  }
  if (kind !== 'cron' || expr === undefined) return undefined;
  try {
    const runs = new Cron(expr, { timezone: tz }).previousRuns(most, new Date(to));
    return runs
      .map((run) => run.getTime())
      .filter((time) => time >= from)
      .reverse();
  } catch {
    return undefined;
  }
}
