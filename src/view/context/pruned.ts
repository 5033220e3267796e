import type { Pruned } from '../../inspect/context/prune-alone.ts';
import { t } from '../../model/language.ts';
import { grouped } from '../../model/numbers.ts';
import { termFor } from '../../model/terms.ts';
import { type Column, table } from '../layout.ts';
import { faint, type Line, line, span } from '../line.ts';
import { gateLines, MARKS, noteLines } from './summary.ts';

const COLUMNS: Column[] = [
  { title: t`ACTION` },
  { title: t`MESSAGE` },
  { title: t`STORED`, align: 'right' },
  { title: t`SENT`, align: 'right' },
  { title: t`WHY` },
];

export function prunedLines({ gates, messages, notes }: Pruned, width: number): Line[] {
  const rows = messages.map(({ role, toolName, action, reason = '', charsBefore, charsAfter }) => [
    [span(termFor(action), MARKS[action][1])],
    line(toolName ?? role),
    line(grouped(charsBefore)),
    line(grouped(charsAfter)),
    [faint(reason)],
  ]);
  return [...gateLines(gates, width), ...noteLines(notes, width), [], ...table(COLUMNS, rows, width)];
}
