import type { ContextRow } from '../../inspect/context/rows.ts';
import { t } from '../../model/language.ts';
import { own } from '../../model/lenient.ts';
import { counted, grouped } from '../../model/numbers.ts';
import { termFor } from '../../model/terms.ts';
import { compact } from '../format.ts';
import { clip, fit, rule } from '../layout.ts';
import { faint, type Line, line, span } from '../line.ts';
import { MARKS } from './summary.ts';

const EXACT_FIGURES_FROM = 76;
const ROLE_NAMES = { compactionSummary: t`summary`, branchSummary: t`summary`, toolResult: t`result` };

export const roleName = (role: string): string => own(ROLE_NAMES, role) ?? termFor(role);

/** Tool results, and whatever else does not go out as it is stored. */
export const isNotable = ({ role, action }: ContextRow): boolean => role === 'toolResult' || action !== 'kept';

/** Changes of form that cost nothing are left to the diff. */
function explanation({ role, action, step, reason, charsBefore, charsAfter }: ContextRow): Line {
  if (action === 'kept') return role === 'toolResult' || charsBefore !== charsAfter ? [faint(reason)] : [];
  return line(reason, step !== 'pruning' && step !== 'provider' && faint(` (${step})`));
}

const exactFigure = (chars: number): string => (chars < 1e6 ? grouped(chars) : compact(chars));

/** `~ read  ledger.csv    41,880 → 3,090 chars   over 4,000 chars` */
export function rowLine(row: ContextRow, width: number): Line {
  const { action, charsBefore, charsAfter } = row;
  const [figure, figureWidth] = width < EXACT_FIGURES_FROM ? [compact, 5] : [exactFigure, 8];
  const subjectWidth = Math.max(8, Math.min(60, Math.floor((width - 2 * figureWidth - 22) * 0.42)));
  const after = action !== 'kept' || charsAfter !== charsBefore ? ` → ${figure(charsAfter)}` : '';
  return clip(
    line(
      span(...MARKS[action]),
      ' ',
      fit([row.toolName ? span(row.toolName, 'accent') : span(roleName(row.role), 'person')], 10),
      ' ',
      fit(line(row.subject()), subjectWidth),
      fit(line(figure(charsBefore)), figureWidth, 'right'),
      fit([span(after, MARKS[action][1]), faint(t` chars`)], figureWidth + 8),
      ' ',
      explanation(row),
    ),
    width,
  );
}

/** Above the first row that pruning never reaches. */
export const protectedRule = (keepLastAssistants: number, width: number): Line =>
  rule(width, [faint(t`protected: last ${counted(keepLastAssistants, 'assistant message')}`)]);

export function rowLines(rows: readonly ContextRow[], keepLastAssistants: number, width: number): Line[] {
  const firstProtected = rows.find(({ isProtected }) => isProtected);
  return rows.flatMap((row) => [
    ...(row === firstProtected ? [protectedRule(keepLastAssistants, width)] : []),
    rowLine(row, width),
  ]);
}
