import { t } from '../model/language.ts';
import type { Sighting } from '../model/sighting.ts';
import { termFor } from '../model/terms.ts';
import { dateTime } from './format.ts';
import { faint, type Line, line, span } from './line.ts';

/** From this width there is room to say what a message is gone from. */
const ROOMY = 72;

/** None for a message that the model has whole. */
export function seenTag(sighting: Sighting | undefined, width: number): Line {
  if (!sighting || sighting.seen === 'whole') return [];
  const { seen } = sighting;
  const word = seen === 'unknown' ? t`seen?` : seen === 'gone' && width >= ROOMY ? t`gone from context` : termFor(seen);
  return [span(word, 'italic')];
}

export const sightingLine = ({ seen, cause, at }: Sighting): Line =>
  line(span(termFor(seen), 'warn'), at !== undefined && faint(t` since ${dateTime(at)}`), t`: ${cause}`);
