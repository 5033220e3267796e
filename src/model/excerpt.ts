import { redactedStart } from './secrets.ts';

/** At most `limit` code units, never ending in half a character. */
export const cutAt = (text: string, limit: number): string =>
  text.length <= limit ? text : text.slice(0, limit).replace(/[\ud800-\udbff]$/, '');

/** The start of a text, on one line. It may be stored, and half a secret would be past masking. */
export function excerpt(text: string, limit: number): string {
  const oneLine = text.replace(/\s+/g, ' ').trim();
  return oneLine.length <= limit ? oneLine : `${cutAt(redactedStart(oneLine, limit), limit - 1)}…`;
}
