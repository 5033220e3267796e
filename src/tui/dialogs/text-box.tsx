import { Box, useCursor } from 'ink';
import type { ReactElement } from 'react';
import { wrap } from '../../view/layout.ts';
import { graphemes, line, piece, span, textLines, widthOf } from '../../view/line.ts';
import { Lines, Row } from '../components/lines.tsx';
import { usePane } from '../shell/contexts.ts';
import type { Editing } from './editing.ts';

/** Only this much on each side of the caret is laid out, however long a paste was. */
const LAID_OUT = 3000;
const MARGIN = 2;

/**
 * The rows around the caret, above one row of hints. The terminal's own cursor is put at the caret, since an input
 * method opens its window there.
 */
export function TextBox({ text: { before, after }, mostRows }: { text: Editing; mostRows: number }): ReactElement {
  const screen = usePane();
  const [next = '\n'] = graphemes(after.slice(0, 64));
  const above = textLines(before.slice(-LAID_OUT));
  const below = textLines(after.slice(next === '\n' ? 0 : next.length, LAID_OUT));
  // The tone finds the caret again after wrapping, which could swallow a plain space.
  const isBlank = next.trim() === '';
  const caret = span(isBlank ? '\u00a0' : next, 'selected');
  const rows = [...above.slice(0, -1), line(above.at(-1), caret, below[0]), ...below.slice(1)].flatMap((one) =>
    wrap(one, Math.max(1, screen.width - MARGIN)),
  );
  const places = rows.map((row) => row.findIndex(({ tone }) => tone === 'selected'));
  const caretRow = places.findIndex((place) => place >= 0);
  const first = Math.max(0, caretRow - mostRows + 1);
  const shown = rows.slice(first, first + mostRows);
  useCursor().setCursorPosition({
    x: MARGIN + widthOf(rows[caretRow]?.slice(0, places[caretRow]) ?? []),
    y: Math.max(0, screen.rows - 1 - shown.length + caretRow - first),
  });
  return (
    <Box flexShrink={0}>
      <Box width={MARGIN} flexShrink={0}>
        <Row line={[span('›', 'accent')]} />
      </Box>
      <Lines
        lines={shown.map((row) =>
          row.map((one) => (one.tone === 'selected' && isBlank ? span(' ') : piece(one, one.text, 'plain'))),
        )}
      />
    </Box>
  );
}
