import { fit, hanging } from '../../view/layout.ts';
import { faint, type Line, line, span, strong } from '../../view/line.ts';
import { keyLabel } from '../input/keys.ts';
import type { Action } from './pane.ts';

export type Listed = Pick<Action<never>, 'id' | 'keys' | 'label'> & { reason?: string };

export interface KeyGroup {
  title: string;
  actions: readonly Listed[];
}

const KEYS_WIDTH = 12;
const COLUMN_WIDTH = 52;

const keysOf = ({ id, keys }: Listed): string[] => (keys.length > 0 ? keys.map(keyLabel) : [`:${id}`]);

function groupLines({ title, actions }: KeyGroup, width: number): Line[] {
  const keysWidth = Math.max(KEYS_WIDTH, ...actions.map((action) => keysOf(action).join(' ').length + 2));
  const rows = actions.flatMap((action) => {
    const keys = fit(line(span(keysOf(action).join(' '), 'accent')), keysWidth);
    return hanging(line('  ', keys), [line(action.label, action.reason && faint(` (${action.reason})`))], width);
  });
  return [line(strong(title)), ...rows, []];
}

/** The groups in as many columns as fit, each going to the shortest. */
export function helpLines(groups: readonly KeyGroup[], width: number): Line[] {
  const count = Math.max(1, Math.min(3, Math.floor(width / COLUMN_WIDTH)));
  const columnWidth = Math.min(2 * COLUMN_WIDTH, Math.floor(width / count));
  const columns = Array.from({ length: count }, (): Line[] => []);
  for (const group of groups.filter(({ actions }) => actions.length > 0)) {
    columns.reduce((a, b) => (b.length < a.length ? b : a)).push(...groupLines(group, columnWidth - 2));
  }
  const height = Math.max(...columns.map(({ length }) => length));
  return Array.from({ length: height }, (_, row) => columns.flatMap((column) => fit(column[row] ?? [], columnWidth)));
}
