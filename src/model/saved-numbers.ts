const DECIMAL = /^\s*-?\d+(\.\d+)?(e\+?\d+)?\s*$/i;
/** Without its zone, a time could be any of several. */
const ISO_WITH_ZONE = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(Z|[+-]\d\d:?\d\d)$/;
/** As milliseconds these fall before 1974, and as seconds from 1973 on. */
export const IN_SECONDS = { from: 1e8, below: 1e11 };
export const LATEST_DATE = 8.64e15;

/** A number, also where a script or an editor has saved it as text. */
export function savedNumber(value: unknown): number | undefined {
  if (typeof value === 'number') return value;
  return typeof value === 'string' && DECIMAL.test(value) ? Number(value) : undefined;
}

/** Milliseconds since 1970, also from seconds, from text, and from an ISO time. */
export function savedTime(value: unknown): number | undefined {
  const time = typeof value === 'string' && ISO_WITH_ZONE.test(value) ? Date.parse(value) : savedNumber(value);
  if (time === undefined || !(time >= 0 && time <= LATEST_DATE)) return undefined;
  return time >= IN_SECONDS.from && time < IN_SECONDS.below ? Math.round(time * 1000) : time;
}
