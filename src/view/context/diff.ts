import { diffOf, type Stretch } from '../../inspect/context/diff.ts';
import type { ContextRow } from '../../inspect/context/rows.ts';
import { t } from '../../model/language.ts';
import { counted, grouped } from '../../model/numbers.ts';
import { veil } from '../../model/secrets.ts';
import { clip, rule, wrap } from '../layout.ts';
import { faint, type Line, line, span, strong, type Tone, textLines } from '../line.ts';
import { roleName } from './rows.ts';

const LOOKS: Record<Stretch['kind'], readonly [margin: string, tone: Tone, title: string]> = {
  kept: ['  ', 'plain', 'sent'],
  cut: ['- ', 'bad', t`not sent`],
  added: ['+ ', 'good', 'added'],
};
const LINES_AROUND_A_CUT = 2;
const CHARS_AT_EACH_END = 100_000;

/** Laying out megabytes would hold up the screen. */
function ends(text: string, tone: Tone): Line[] {
  const hidden = text.length - 2 * CHARS_AT_EACH_END;
  if (hidden <= 0) return textLines(text, tone);
  const safe = veil(text);
  return [
    ...textLines(safe.slice(0, CHARS_AT_EACH_END), tone),
    [faint(`⋮ ${counted(hidden, 'more character')}`)],
    ...textLines(safe.slice(-CHARS_AT_EACH_END), tone),
  ];
}

function folded(lines: Line[]): Line[] {
  const hidden = lines.length - 2 * LINES_AROUND_A_CUT;
  if (hidden < 2) return lines;
  return lines.toSpliced(LINES_AROUND_A_CUT, hidden, [faint(`⋮ ${counted(hidden, 'more line')}`)]);
}

function stretchLines({ kind, text }: Stretch, foldsKept: boolean, width: number): Line[] {
  const [margin, tone, title] = LOOKS[kind];
  const lines = ends(text.replace(/^\n+|\n$/g, ''), tone).flatMap((one) => wrap(one, Math.max(1, width - 2)));
  return [
    rule(width, line(span(title, tone), faint(` ${counted(text.length, 'char')}`))),
    ...(kind === 'kept' && foldsKept ? folded(lines) : lines).map((one) => line(span(margin, tone), one)),
  ];
}

/** One message as stored against what is sent of it, under the steps that changed it. */
export function diffLines(row: ContextRow, width: number): Line[] {
  const { role, toolName, subject, charsBefore, charsAfter, changes, reason } = row;
  const stretches = diffOf(row.stored, row.sent);
  const foldsKept = stretches.some(({ kind }) => kind === 'cut');
  const causes = changes.map((change) => line(span(change.step, 'accent'), ` ${change.action}: ${change.reason}`));
  return [
    clip(line(strong(toolName ?? roleName(role)), ` ${subject()}`), width),
    line(t`stored ${grouped(charsBefore)} chars, sent ${grouped(charsAfter)}`),
    ...(causes.length > 0 ? causes : [[faint(reason)]]).flatMap((one) => wrap(one, width)),
    ...stretches.flatMap((stretch) => stretchLines(stretch, foldsKept, width)),
  ];
}
