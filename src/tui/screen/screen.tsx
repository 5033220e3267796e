import { Box, Text } from 'ink';
import { memo, type ReactElement, useSyncExternalStore } from 'react';
import { clip, fit } from '../../view/layout.ts';
import { faint, type Line, line } from '../../view/line.ts';
import { type Palette, paint } from '../../view/paint.ts';
import { DIVIDER, type Frame } from '../shell/frame.ts';
import type { Tui } from '../tui.ts';

/** Columns are joined here, not nested in Boxes: one Text a row is what Ink lays out fastest. */
function bodyLines({ size, top, columns, bottom }: Frame): Line[] {
  return Array.from({ length: size.rows - top.length - bottom.length }, (_, row) =>
    columns.flatMap(({ lines, width }, index) => {
      const cell = lines[row] ?? [];
      return line(index > 0 && faint(DIVIDER), index < columns.length - 1 ? fit(cell, width) : clip(cell, width));
    }),
  );
}

const Row = memo(({ text }: { text: string }): ReactElement => <Text wrap="truncate">{text || ' '}</Text>);

function Rows({ lines, width, palette }: { lines: Line[]; width: number; palette: Palette }): ReactElement[] {
  return lines.map((one, row) => <Row key={row} text={paint(clip(one, width), palette)} />);
}

export function Screen({ tui, palette }: { tui: Tui; palette: Palette }): ReactElement {
  const frame = useSyncExternalStore(tui.subscribe, tui.frame);
  const { columns } = frame.size;
  return (
    <Box flexDirection="column" width={columns}>
      <Rows lines={[...frame.top, ...bodyLines(frame), ...frame.bottom]} width={columns} palette={palette} />
    </Box>
  );
}
