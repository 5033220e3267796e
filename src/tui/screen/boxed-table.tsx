import { renderToString, Text } from 'ink';
import Table from 'ink-table';
import type { PropsWithChildren, ReactElement } from 'react';
import { sumOf } from '../../model/numbers.ts';
import { clip } from '../../view/layout.ts';
import { type Line, line, plainText, textLines, textWidth } from '../../view/line.ts';

// ink-table measures in code units. This filler makes them equal columns, and is dropped again when drawn.
const FILLER = '\u200b';
const BORDER_AND_PADDING = 3;

const Plain = ({ children }: PropsWithChildren): ReactElement => (
  <Text>{[children].flat().join('').replaceAll(FILLER, '')}</Text>
);

/** For a few static rows only: ink-table is slow, and garbles when too wide, so the last column gives way. */
export function boxedTable(rows: Record<string, string>[], width: number): Line[] {
  const names = Object.keys(rows[0] ?? {});
  const widthOfColumn = (name: string): number =>
    Math.max(name.length, ...rows.map((row) => textWidth(row[name] ?? '')));
  const room = width - sumOf(names.slice(0, -1), widthOfColumn) - names.length * BORDER_AND_PADDING - 1;
  if (room < (names.at(-1)?.length ?? Infinity)) return rows.map((row) => line(Object.values(row).join('  ')));
  const cell = (name: string, value: string): string => {
    const text = plainText(clip(line(value), name === names.at(-1) ? room : width));
    return text + FILLER.repeat(Math.max(0, textWidth(text) - text.length));
  };
  const data = rows.map((row) =>
    Object.fromEntries(Object.entries(row).map(([name, value]) => [name, cell(name, value)])),
  );
  return textLines(
    renderToString(<Table data={data} header={Plain} cell={Plain} skeleton={Plain} />, { columns: width }),
  );
}
