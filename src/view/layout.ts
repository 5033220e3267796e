import {
  faint,
  graphemes,
  graphemeWidth,
  type Line,
  line,
  piece,
  type Span,
  span,
  textWidth,
  widthOf,
} from './line.ts';

const blank = (columns: number): Span => span(' '.repeat(Math.max(0, columns)));

/** No more than `width` columns, ending in an ellipsis if something was cut. */
export function clip(spans: Line, width: number): Line {
  if (width <= 0) return [];
  const kept: Span[] = [];
  let room = width;
  for (const [index, one] of spans.entries()) {
    // Far more code units than columns cannot fit, and need not be measured.
    const text = one.text.slice(0, (room + 1) * 16);
    const columns = textWidth(text);
    const isLast = (): boolean => spans.slice(index + 1).every((rest) => rest.text === '');
    if (text === one.text && (columns < room || (columns === room && isLast()))) {
      kept.push(one);
      room -= columns;
      continue;
    }
    let head = '';
    for (const grapheme of graphemes(text)) {
      room -= graphemeWidth(grapheme);
      if (room < 1) break;
      head += grapheme;
    }
    return [...kept, piece(one, `${head}…`)];
  }
  return kept;
}

/** No more than `most` rows, the last ending in an ellipsis if some were left out. */
export function atMost(lines: Line[], most: number, width: number): Line[] {
  if (lines.length <= most) return lines;
  return most === 0 ? [] : [...lines.slice(0, most - 1), clip(line(lines[most - 1], faint('…')), width)];
}

/** The end of `text`, behind an ellipsis if its start was cut. */
export function lastColumns(text: string, width: number): string {
  if (textWidth(text) <= width) return text;
  const all = graphemes(text);
  let room = width - 1;
  const lastCut = all.findLastIndex((one) => {
    room -= graphemeWidth(one);
    return room < 0;
  });
  return `…${all.slice(lastCut + 1).join('')}`;
}

/** Exactly `width` columns. */
export function fit(spans: Line, width: number, align: 'left' | 'right' = 'left'): Line {
  const clipped = clip(spans, width);
  const gap = blank(width - widthOf(clipped));
  return align === 'left' ? [...clipped, gap] : [gap, ...clipped];
}

/** `left` and `right` at the two ends of a line. `left` gives way. */
export function spread(left: Line, right: Line, width: number): Line {
  const end = clip(right, width);
  return [...fit(left, width - widthOf(end) - 1), ...clip([blank(1)], width - widthOf(end)), ...end];
}

/** `─ title ─────` */
export function rule(width: number, title: Line = []): Line {
  const start = title.length > 0 ? clip(line(faint('─ '), title, ' '), width) : [];
  return line(start, faint('─'.repeat(Math.max(0, width - widthOf(start)))));
}

interface Cell {
  text: string;
  width: number;
  of: Span;
}

function toSpans(cells: Cell[]): Span[] {
  const spans: Span[] = [];
  let text = '';
  for (const [index, cell] of cells.entries()) {
    text += cell.text;
    if (cells[index + 1]?.of === cell.of) continue;
    spans.push(piece(cell.of, text));
    text = '';
  }
  return spans;
}

const CLOSES = /^[\p{Pe}\p{Pf},.!?:;%、。，．！？：；％…・ー々]/u;
const OPENS = /^[\p{Ps}\p{Pi}]/u;

/** Punctuation stays with the word that it opens or closes. */
function mayBreak(before: Cell, cell: Cell, next: Cell | undefined): boolean {
  const first = cell.text === ' ' ? next : cell;
  // After a space, a mark with a word behind it closes nothing: `.env`.
  const startsWord = before.text === ' ' && cell.width === 1 && /^\w/.test(next?.text ?? '');
  const isGap = cell.text === ' ' || before.text === ' ' || cell.width > 1 || before.width > 1;
  return isGap && (startsWord || !CLOSES.test(first?.text ?? '')) && !OPENS.test(before.text);
}

function lastBreak(cells: Cell[], start: number, limit: number): number {
  for (let at = limit; at > start; at--)
    if (mayBreak(cells[at - 1] as Cell, cells[at] as Cell, cells[at + 1])) return at;
  for (let at = limit; at > start; at--) if (cells[at]?.text !== ' ' && !CLOSES.test(cells[at]?.text ?? '')) return at;
  return limit;
}

/** Breaks at spaces and around wide characters, and inside a word only when it is longer than a line. */
export function wrap(spans: Line, width: number): Line[] {
  if (widthOf(spans) <= width) return [spans];
  const cells = spans.flatMap((of) => graphemes(of.text).map((text) => ({ text, width: graphemeWidth(text), of })));
  const lines: Line[] = [];
  for (let start = 0; start < cells.length; ) {
    let end = start + 1;
    for (let used = cells[start]?.width ?? 0; end < cells.length; end++) {
      used += cells[end]?.width ?? 0;
      if (used > width) break;
    }
    if (end < cells.length) end = lastBreak(cells, start, end);
    lines.push(toSpans(cells.slice(start, end)));
    start = cells[end]?.text === ' ' ? end + 1 : end;
  }
  return lines;
}

/** Wraps `body` beside `label`, with later lines indented to match. */
export function hanging(label: Line, body: readonly Line[], width: number): Line[] {
  const indent = widthOf(label);
  const wrapped = body.flatMap((one) => wrap(one, Math.max(8, width - indent)));
  return wrapped.map((one, index) => line(index === 0 ? label : blank(indent), one));
}

export interface Column {
  title: string;
  align?: 'left' | 'right';
  /** Gives up width when the table is too wide. */
  shrinks?: boolean;
}

export interface Table {
  columns: readonly Column[];
  rows: readonly (readonly Line[])[];
}

/** Aligned rows under a heading. */
export function table(columns: readonly Column[], rows: readonly (readonly Line[])[], width: number): Line[] {
  const all = [columns.map(({ title }) => [faint(title)]), ...rows];
  const widths = columns.map((_, index) => all.reduce((most, row) => Math.max(most, widthOf(row[index] ?? [])), 0));
  let excess = widths.reduce((sum, columnWidth) => sum + columnWidth + 2, -2) - width;
  const fitted = widths.map((columnWidth, index) => {
    const cut = columns[index]?.shrinks ? Math.max(0, Math.min(excess, columnWidth - 12)) : 0;
    excess -= cut;
    return columnWidth - cut;
  });
  return all.map((row) =>
    columns.flatMap(({ align }, index) =>
      line(index > 0 && blank(2), fit(row[index] ?? [], fitted[index] ?? 0, align)),
    ),
  );
}

/** As many to a line as fit, never broken inside. */
export function flow(items: Line[], width: number, separator: Span = span('   ')): Line[] {
  const lines: Line[] = [];
  for (const item of items) {
    const last = lines.at(-1);
    if (last && widthOf(last) + 3 + widthOf(item) <= width) lines[lines.length - 1] = line(last, separator, item);
    else lines.push(clip(item, width));
  }
  return lines;
}
