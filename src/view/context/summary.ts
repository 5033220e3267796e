import type { Preview } from '../../inspect/context/preview.ts';
import type { ContextRow } from '../../inspect/context/rows.ts';
import { t } from '../../model/language.ts';
import { percent } from '../../model/numbers.ts';
import { termFor } from '../../model/terms.ts';
import type { Gate } from '../../rules/pruning/round.ts';
import { CHARS_PER_TOKEN } from '../../rules/pruning/size.ts';
import { compact, dateTime } from '../format.ts';
import { clip, fit, flow, hanging, wrap } from '../layout.ts';
import { faint, joined, type Line, line, span, strong, type Tone, textWidth, widthOf } from '../line.ts';
import { outlookLine } from './outlook.ts';

const LABEL = 8;
const FIGURES = 18;
const WIDEST_BAR = 120;

/** The sign of each action, in the bars and in the list. */
export const MARKS: Record<ContextRow['action'], readonly [sign: string, tone: Tone]> = {
  kept: ['=', 'faint'],
  trimmed: ['~', 'warn'],
  cleared: ['x', 'bad'],
  cut: ['/', 'person'],
  dropped: ['-', 'person'],
  merged: ['&', 'faint'],
  added: ['+', 'good'],
};

type Cell = readonly [sign: string, tone: Tone];
const TALK: Cell = ['█', 'plain'];
const RESULT: Cell = ['▒', 'accent'];
const OVERHEAD: Cell = ['░', 'faint'];
const FREE: Cell = ['·', 'faint'];

function runsOf(cells: Cell[]): Line {
  const starts = cells.flatMap((cell, at) => (cell === cells[at - 1] ? [] : { cell, at }));
  return starts.map(({ cell, at }, run) => span(cell[0].repeat((starts[run + 1]?.at ?? cells.length) - at), cell[1]));
}

/** Each cell shows the message at its middle. A cleared result has no room left, so it takes the cell where it was. */
function bar(rows: readonly ContextRow[], side: 'sizeBefore' | 'sizeAfter', perCell: number, width: number): Cell[] {
  const cells: Cell[] = Array(width).fill(FREE);
  const cleared: number[] = [];
  let used = 0;
  for (const row of rows) {
    const isChanged = side === 'sizeAfter' && row.action !== 'kept';
    const cell = isChanged ? MARKS[row.action] : row.role === 'toolResult' ? RESULT : TALK;
    if (isChanged && row.action === 'cleared') cleared.push(Math.floor(used / perCell));
    cells.fill(cell, Math.round(used / perCell), Math.round((used + row[side]) / perCell));
    used += row[side];
  }
  if (used > 0 && cells[0] === FREE) cells[0] = TALK;
  for (const at of cleared) cells.fill(MARKS.cleared, at, at + 1);
  return cells;
}

function barLines({ rows, counted, before, after, overhead, request }: Preview, width: number): Line[] {
  const { policy, model } = request;
  const cellCount = Math.max(4, Math.min(WIDEST_BAR, width - LABEL - FIGURES));
  const fixed = overhead?.tokens ?? 0;
  const perCell = (Math.max(model.window, before.tokens + fixed, after.tokens + fixed) * CHARS_PER_TOKEN) / cellCount;
  const cellsFor = (tokens: number): number => Math.round((tokens * CHARS_PER_TOKEN) / perCell);
  const stored = counted ?? before.tokens + fixed;
  const sent = Math.max(0, stored - before.tokens + after.tokens);
  const one = (label: string, side: 'sizeBefore' | 'sizeAfter', tokens: number, ratio = tokens / model.window): Line =>
    line(
      fit([faint(label)], LABEL),
      runsOf(bar(rows, side, perCell, cellCount).fill(OVERHEAD, cellCount - cellsFor(fixed))),
      fit([strong(compact(tokens))], 6, 'right'),
      faint(t` tokens`),
      fit([span(ratio < 9.995 ? percent(ratio) : `${compact(ratio)}×`)], 5, 'right'),
    );
  let scale = '';
  for (const ratio of [policy.softTrimRatio, policy.hardClearRatio].sort((a, b) => a - b)) {
    const at = Math.min(cellsFor(ratio * model.window), cellCount - 1);
    scale = at >= scale.length ? `${scale.padEnd(at)}^${percent(ratio)}` : `${scale},${percent(ratio)}`;
  }
  const legend = t`█ talk ▒ tools${overhead ? t` ░ system` : ''}`;
  const room = cellCount + FIGURES - scale.length;
  const ruler =
    ' '.repeat(LABEL) + scale + (room > textWidth(legend) ? ' '.repeat(room - textWidth(legend)) + legend : '');
  return [one(t`stored`, 'sizeBefore', stored), one(t`sent`, 'sizeAfter', sent), [faint(ruler)]];
}

/** A closed gate is no fault, so it has no cross. Gates behind a closed one are faint: they only say what would have happened. */
export function gateLines(gates: readonly Gate[], width: number): Line[] {
  const closed = gates.findIndex(({ passed }) => !passed);
  const items = gates.map(({ passed, detail }, at) => {
    const sign = passed ? '✓' : '○';
    if (closed >= 0 && at > closed) return [faint(`${sign} ${detail}`)];
    return line(span(sign, passed ? 'good' : 'plain'), ` ${detail}`);
  });
  return flow(items, width);
}

export const noteLines = (notes: readonly string[], width: number): Line[] =>
  notes.flatMap((note) => hanging(line(span('! ', 'warn')), [line(note)], width));

/** As many facts as fit, the weightiest first. */
function headline(preview: Preview, width: number): Line {
  const { isWhatIf, turn, fidelity, request } = preview;
  const facts = [
    line(isWhatIf && line(span(t`WHAT-IF`, 'banner'), ' '), t`pruning ${request.policy.enabled ? t`on` : t`off`}`),
    turn && span(t`turn ${turn.time ? dateTime(turn.time) : turn.id}`, 'accent'),
    termFor(fidelity),
    faint(t`${compact(request.model.window)}-token window${request.model.windowSource === 'guess' ? '?' : ''}`),
    faint(t`tokens ≈ chars/4`),
    faint(request.model.id),
  ];
  while (facts.length > 3 && widthOf(joined(facts)) > width) facts.pop();
  return clip(joined(facts), width);
}

/** The answer in plain words, and what it rests on. */
export function summaryLines(preview: Preview, width: number): Line[] {
  const facts = preview.foreign ? [] : [headline(preview, width)];
  return [...wrap(outlookLine(preview), width), ...facts, ...noteLines(preview.notes, width)];
}

/** The sizes as bars, and each condition of a round. */
export const mechanicsLines = (preview: Preview, width: number): Line[] =>
  preview.foreign ? [] : [...barLines(preview, width), ...gateLines(preview.gates, width)];
