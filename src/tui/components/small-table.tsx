import { Box } from 'ink';
import InkTable from 'ink-table';
import { createContext, type PropsWithChildren, type ReactElement, type ReactNode, use } from 'react';
import { sumOf } from '../../model/numbers.ts';
import { type Column, fit, type Table } from '../../view/layout.ts';
import { faint, type Line, line, widthOf } from '../../view/line.ts';
import { usePane } from '../shell/contexts.ts';
import { Row } from './lines.tsx';

const BORDER_AND_PADDING = 3;
const LEAST_LAST_COLUMN = 8;
const FIRST_STAND_IN = 0x100;

/**
 * ink-table measures in code units and knows no colours. So it lays out stand-ins of the right width, each made of
 * one character, and that character finds the cell's real line here.
 */
const CellsContext = createContext<readonly { text: Line; column: Column }[]>([]);

function Cell({ children }: PropsWithChildren): ReactElement {
  const padded = `${children}`;
  const cell = use(CellsContext)[padded.trim().charCodeAt(0) - FIRST_STAND_IN];
  return <Row line={line(' ', fit(cell?.text ?? [], padded.length - 2, cell?.column.align), ' ')} />;
}

/** Only the upright rules are drawn: the others would double the height. */
const Uprights = ({ children }: PropsWithChildren): ReactNode => children === '│' && <Row line={[faint('│')]} />;

/**
 * For a few fixed rows only: ink-table is slow. It garbles when it is too wide, so the last column is cut, and
 * columns that still do not fit are left out from the right.
 */
export function SmallTable({ columns, rows }: Table): ReactElement {
  const { width } = usePane();
  const all = [columns.map(({ title }) => [faint(title)]), ...rows];
  const widths = columns.map((_, at) => Math.max(1, ...all.map((row) => widthOf(row[at] ?? []))));
  const room = (): number => width - sumOf(widths.slice(0, -1), (one) => one) - widths.length * BORDER_AND_PADDING - 1;
  while (widths.length > 1 && room() < Math.min(LEAST_LAST_COLUMN, widths.at(-1) ?? 0)) widths.pop();
  const fitted = widths.with(-1, Math.max(1, Math.min(room(), widths.at(-1) ?? 0)));
  const cells = all.flatMap((row) => fitted.map((_, at) => ({ text: row[at] ?? [], column: columns[at] as Column })));
  const standIn = (row: number, at: number): string =>
    String.fromCharCode(FIRST_STAND_IN + row * fitted.length + at).repeat(fitted[at] ?? 1);
  const data = rows.map((_, row) => Object.fromEntries(fitted.map((_, at) => [standIn(0, at), standIn(row + 1, at)])));
  return (
    <Box flexShrink={0}>
      <CellsContext value={cells}>
        <InkTable data={data} header={Cell} cell={Cell} skeleton={Uprights} />
      </CellsContext>
    </Box>
  );
}
