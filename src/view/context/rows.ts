import type { ContextRow } from '../../inspect/context/rows.ts';
import { own } from '../../model/lenient.ts';
import { counted, grouped } from '../../model/numbers.ts';
import { clip, fit, rule } from '../layout.ts';
import { faint, type Line, line, span } from '../line.ts';
import { MARKS } from './summary.ts';

const ROLE_NAMES = { compactionSummary: 'summary', branchSummary: 'summary', toolResult: 'result' };

export const roleName = (role: string): string => own(ROLE_NAMES, role) ?? role;

/** Tool results, and whatever else does not go out as it is stored. */
export const isNotable = ({ role, action }: ContextRow): boolean => role === 'toolResult' || action !== 'kept';

/** `~ read  ledger.csv    41,880 → 3,090   over 4,000 chars` */
function rowLine(row: ContextRow, width: number): Line {
  const { action, step, reason, charsBefore, charsAfter } = row;
  const subjectWidth = Math.max(8, Math.min(60, Math.floor((width - 32) * 0.42)));
  const after = action !== 'kept' || charsAfter !== charsBefore ? ` → ${grouped(charsAfter)}` : '';
  const why = step && step !== 'pruning' && step !== 'provider' ? `${step}: ${reason}` : reason;
  return clip(
    line(
      span(...MARKS[action]),
      ' ',
      fit([row.toolName ? span(row.toolName, 'accent') : span(roleName(row.role), 'person')], 10),
      ' ',
      fit(line(row.subject), subjectWidth),
      fit(line(grouped(charsBefore)), 9, 'right'),
      fit([span(after, MARKS[action][1])], 10),
      action === 'kept' ? faint(why) : why,
    ),
    width,
  );
}

/** A line for each row, and a rule where the part that pruning never reaches begins. */
export function rowLines(
  rows: readonly ContextRow[],
  keepLastAssistants: number,
): { line(width: number): Line; row?: ContextRow }[] {
  const firstProtected = rows.find(({ isProtected }) => isProtected);
  const divider = (width: number): Line =>
    rule(width, [faint(`protected: last ${counted(keepLastAssistants, 'assistant message')}`)]);
  return rows.flatMap((row) => [
    ...(row === firstProtected ? [{ line: divider }] : []),
    { line: (width: number) => rowLine(row, width), row },
  ]);
}
