import type { Sighting } from '../model/sighting.ts';
import { dateTime } from './format.ts';
import { faint, type Line, line, span } from './line.ts';

/** One word, and none for a message that the model has whole. */
export const seenTag = (sighting: Sighting | undefined): Line =>
  sighting && sighting.seen !== 'whole' ? [span(sighting.seen === 'unknown' ? 'seen?' : sighting.seen, 'italic')] : [];

export const sightingLine = ({ seen, cause, at }: Sighting): Line =>
  line(span(seen, 'warn'), at !== undefined && faint(` since ${dateTime(at)}`), `: ${cause}`);
