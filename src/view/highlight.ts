import { patternOf } from '../model/words.ts';
import { type Line, piece } from './line.ts';

/** Marks `sought` wherever it occurs within a span, in any case and width. */
export function highlight(spans: Line, sought: string): Line {
  if (sought === '') return spans;
  const pattern = patternOf(sought);
  return spans.flatMap((one) =>
    one.text.split(pattern).map((text, index) => piece(one, text, index % 2 ? 'match' : one.tone)),
  );
}
