import { t } from '../model/language.ts';
import type { Sighting } from '../model/sighting.ts';
import { termFor } from '../model/terms.ts';
import { dateTime } from './format.ts';
import { faint, type Line, line, span } from './line.ts';

/** One word, and none for a message that the model has whole. */
export const seenTag = (sighting: Sighting | undefined): Line =>
  sighting && sighting.seen !== 'whole'
    ? [span(sighting.seen === 'unknown' ? t`seen?` : termFor(sighting.seen), 'italic')]
    : [];

export const sightingLine = ({ seen, cause, at }: Sighting): Line =>
  line(span(termFor(seen), 'warn'), at !== undefined && faint(t` since ${dateTime(at)}`), `: ${cause}`);
