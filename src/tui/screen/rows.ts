import { clip, fit } from '../../view/layout.ts';
import { faint, type Line, line } from '../../view/line.ts';
import { type Palette, paint } from '../../view/paint.ts';
import { DIVIDER, type Frame } from '../shell/frame.ts';

/** Columns are joined here, not nested in Boxes: whole rows are what Ink lays out fastest. */
function bodyLines({ size, top, columns, bottom }: Frame): Line[] {
  return Array.from({ length: size.rows - top.length - bottom.length }, (_, row) =>
    columns.flatMap(({ lines, width }, index) => {
      const cell = lines[row] ?? [];
      return line(index > 0 && faint(DIVIDER), index < columns.length - 1 ? fit(cell, width) : clip(cell, width));
    }),
  );
}

/** One painted string for each row of the terminal. */
export function screenRows(frame: Frame, palette: Palette): string[] {
  return [...frame.top, ...bodyLines(frame), ...frame.bottom].map((one) =>
    paint(clip(one, frame.size.columns), palette),
  );
}
