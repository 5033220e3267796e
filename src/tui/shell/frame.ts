import { asFailure } from '../../model/errors.ts';
import { rule, wrap } from '../../view/layout.ts';
import { faint, type Line, line, span } from '../../view/line.ts';
import type { OpenPane } from './actions.ts';
import { footerLine, headerLines } from './chrome.ts';
import { failureLines } from './loader.ts';
import type { Viewport } from './pane.ts';
import type { Workbench } from './workbench.ts';

export interface Size {
  columns: number;
  rows: number;
}

export interface Column {
  open: OpenPane;
  width: number;
  lines: Line[];
}

/** Everything on the screen. */
export interface Frame {
  size: Size;
  top: Line[];
  /** Side by side, with `DIVIDER` between them. */
  columns: Column[];
  bottom: Line[];
}

export const DIVIDER = ' │ ';
const TWO_COLUMNS_FROM = 120;
const THREE_COLUMNS_FROM = 160;
const SIDE_BY_SIDE = ['history', 'context'];
const MOST_NOTICE_ROWS = 4;

function arrange({ panes, focused, zoomed, overlays }: Workbench, columns: number): [OpenPane, number][] {
  const [list] = panes;
  if (!list || zoomed || columns < TWO_COLUMNS_FROM) return [[focused, columns]];
  const listWidth = Math.min(64, Math.round(columns * (columns < THREE_COLUMNS_FROM ? 0.37 : 0.29)));
  const rest = columns - listWidth - DIVIDER.length;
  const pair = panes.filter(({ id }) => SIDE_BY_SIDE.includes(id));
  const showsPair = columns >= THREE_COLUMNS_FROM && overlays.length === 0 && [list, ...pair].includes(focused);
  const right = showsPair ? pair : focused === list ? pair.slice(0, 1) : [focused];
  const each = Math.floor((rest - DIVIDER.length * (right.length - 1)) / right.length);
  return [[list, listWidth], ...right.map((open): [OpenPane, number] => [open, each])];
}

/** A pane that fails takes nothing else down with it. */
function paneLines({ pane }: OpenPane, viewport: Viewport): Line[] {
  try {
    return pane.lines(viewport).slice(0, viewport.height);
  } catch (error) {
    return failureLines(asFailure(error), viewport.width).slice(0, viewport.height);
  }
}

function bottomLines(workbench: Workbench, { columns, rows }: Size): Line[] {
  const { notice, dialogs } = workbench;
  const told = notice ? wrap(line(span(notice.message, notice.tone)), columns).slice(0, MOST_NOTICE_ROWS) : [];
  const asked = dialogs.at(-1)?.lines(columns, rows - 3 - told.length);
  return [...told, ...(asked ?? [footerLine(workbench, columns)])].slice(-rows);
}

export function composeFrame(workbench: Workbench, size: Size, banner?: Line): Frame {
  const bottom = bottomLines(workbench, size);
  const top = [...(banner ? [banner] : []), ...headerLines(workbench, size.columns)].slice(
    0,
    size.rows - bottom.length,
  );
  const height = size.rows - top.length - bottom.length;
  const columns = arrange(workbench, size.columns).map(([open, width], _, all) => {
    const focused = open === workbench.focused;
    const body = paneLines(open, { width, height: Math.max(0, height - 1), focused, alone: all.length === 1 });
    const subtitle = open.pane.subtitle?.();
    const title = line(focused ? span(open.title, 'accent') : open.title, subtitle && faint(` · ${subtitle}`));
    return { open, width, lines: [rule(width, title), ...body].slice(0, height) };
  });
  return { size, top, columns, bottom };
}
