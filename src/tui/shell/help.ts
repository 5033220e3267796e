import { inEveryLanguage, loadLanguage, t } from '../../model/language.ts';
import { searchable } from '../../model/words.ts';
import { fit, hanging } from '../../view/layout.ts';
import { faint, type Line, line, span, strong } from '../../view/line.ts';
import { textPage } from '../components/text-page.tsx';
import { keyLabel } from '../keys/key.ts';
import type { Action } from '../keys/keymap.ts';
import type { AppScope, KeyGroup, PaneDefinition } from './definitions.ts';

type Listed = Pick<Action<never>, 'id' | 'keys' | 'label'> & { reason?: string };

interface ListedGroup {
  title: string;
  actions: readonly Listed[];
}

const KEYS_WIDTH = 12;
const COLUMN_WIDTH = 52;

const keysOf = ({ id, keys }: Listed): string[] => (keys.length > 0 ? keys.map(keyLabel) : [`:${id}`]);

function groupLines({ title, actions }: ListedGroup, width: number): Line[] {
  const keysWidth = Math.max(KEYS_WIDTH, ...actions.map((action) => keysOf(action).join(' ').length + 2));
  const rows = actions.flatMap((action) => {
    const keys = fit(line(span(keysOf(action).join(' '), 'accent')), keysWidth);
    return hanging(line('  ', keys), [line(action.label, action.reason && faint(` (${action.reason})`))], width);
  });
  return [line(strong(title)), ...rows, []];
}

/** The groups in as many columns as fit, each going to the shortest. */
function helpLines(groups: readonly ListedGroup[], width: number): Line[] {
  const count = Math.max(1, Math.min(3, Math.floor(width / COLUMN_WIDTH)));
  const columnWidth = Math.min(2 * COLUMN_WIDTH, Math.floor(width / count));
  const columns = Array.from({ length: count }, (): Line[] => []);
  for (const group of groups.filter(({ actions }) => actions.length > 0)) {
    columns.reduce((a, b) => (b.length < a.length ? b : a)).push(...groupLines(group, columnWidth - 2));
  }
  const height = Math.max(...columns.map(({ length }) => length));
  return Array.from({ length: height }, (_, row) => columns.flatMap((column) => fit(column[row] ?? [], columnWidth)));
}

/** What to look for on the page, where the text that was typed is in the other language. */
async function asListed(typed: string, groups: readonly ListedGroup[]): Promise<string> {
  await loadLanguage('zh');
  const labels = groups.flatMap(({ actions }) => actions.map(({ label }) => label));
  const holds = (text: string): boolean => searchable(text).includes(searchable(typed));
  return labels.some(holds) ? typed : (labels.find((label) => holds(inEveryLanguage(label)))?.slice(0, 16) ?? typed);
}

/** The focused pane's keys first, and for each action that cannot be used now, why. */
export function showHelp(
  { shell, navigation }: AppScope,
  globals: readonly KeyGroup[],
  panes: readonly PaneDefinition[],
): void {
  const page = navigation.pages.at(-1);
  if (page?.title === t`Help`) return;
  const { layers, actions: bound } = shell.keymap;
  const own = layers
    .flatMap(({ actions = [], isGlobal }) => (isGlobal ? [] : actions))
    .filter(({ id }) => id !== 'back');
  const focused = page ?? panes.find(({ id }) => id === navigation.paneId);
  const reasonFor = ({ label }: Listed): string | undefined =>
    bound.find((one) => one.label === label)?.disabledReason?.();
  const usable = [{ title: focused?.title ?? '', actions: own }, ...globals].map(({ title, actions }) => ({
    title,
    actions: actions.map((action) => ({ ...action, reason: reasonFor(action) })),
  }));
  const groups = [...usable, ...panes.filter((pane) => pane !== focused)];
  shell.open({
    ...textPage(
      t`Help`,
      (width) => helpLines(groups, width),
      (typed) => asListed(typed, groups),
    ),
    isGeneral: true,
  });
}
