import { type Line, piece } from './line.ts';

/** Marks `sought` wherever it occurs within a span, ignoring case. */
export function highlight(spans: Line, sought: string): Line {
  if (sought === '') return spans;
  const pattern = new RegExp(`(${sought.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')})`, 'iu');
  return spans.flatMap((one) =>
    one.text.split(pattern).map((text, index) => piece(one, text, index % 2 ? 'match' : one.tone)),
  );
}
