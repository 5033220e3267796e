import { whyNoFiles } from '../storage/installation.ts';
import { CONTEXT_PANE } from './context/pane.ts';
import { CONTROL_ACTIONS, quit } from './control/actions.ts';
import { DESCRIBE_ACTIONS } from './describe/actions.ts';
import { DESCRIBE_PANE } from './describe/pane.ts';
import { DOCTOR_PANE } from './doctor/pane.ts';
import { HISTORY_PANE } from './history/pane.ts';
import { LOG_PANE } from './log/pane.ts';
import { QUEUE_PANE } from './queue/pane.ts';
import { ALL_ROUTES_PANE } from './routes/all-routes.ts';
import { ROUTES_PANE } from './routes/pane.ts';
import { SEARCH_ACTIONS, SEARCH_PANE } from './search/actions.ts';
import { INSPECT_ACTIONS } from './sessions/inspect-actions.ts';
import { SESSIONS_PANE } from './sessions/pane.ts';
import { SHARE_ACTIONS } from './share/actions.ts';
import { helpLines, type KeyGroup } from './shell/help.ts';
import { MOTIONS, paneActions } from './shell/navigation.ts';
import { PAGE_ACTIONS } from './shell/page.ts';
import { openPalette } from './shell/palette.ts';
import type { Action, PaneDefinition } from './shell/pane.ts';
import type { Workbench } from './shell/workbench.ts';
import { USAGE_ACTIONS, USAGE_PANE } from './usage/actions.ts';

/** In the order of their number keys. */
export const PANES: readonly PaneDefinition[] = [
  SESSIONS_PANE,
  HISTORY_PANE,
  { ...CONTEXT_PANE, needsFiles: true },
  QUEUE_PANE,
  { ...ROUTES_PANE, needsFiles: true },
  { ...DOCTOR_PANE, needsFiles: true },
  { ...LOG_PANE, needsFiles: true },
];

/** The focused pane's keys first, and for each action that cannot be used now, why. */
function showHelp(workbench: Workbench): void {
  const { focused, actions } = workbench;
  if (focused.title === 'Help') return;
  const explained = (group: KeyGroup): KeyGroup => ({
    ...group,
    actions: group.actions.map((listed) => ({
      ...listed,
      reason: actions.find(({ label }) => label === listed.label)?.disabledReason(),
    })),
  });
  const own = focused.id === 'page' ? [] : [{ title: focused.title, actions: focused.actions }];
  const others = PANES.filter(({ id }) => id !== focused.id);
  const groups = [...[...own, ...GLOBAL_GROUPS].map(explained), ...others];
  workbench.page('Help', (width) => helpLines(groups, width));
}

const PROGRAM_ACTIONS: readonly Action<Workbench>[] = [
  { id: 'palette', keys: [':'], label: 'Run a command by name', hint: 'command', run: openPalette },
  { id: 'help', keys: ['?'], label: 'Help', hint: 'help', run: showHelp },
  { id: 'quit', keys: ['q', 'ctrl+c'], label: 'Quit', hint: 'quit', run: quit },
];

const FILE_ACTIONS = [...SEARCH_ACTIONS, ...USAGE_ACTIONS, ...SHARE_ACTIONS].map(
  (action): Action<Workbench> => ({
    ...action,
    disabledReason: (workbench) => whyNoFiles(workbench.installation) ?? action.disabledReason?.(workbench),
  }),
);

export const GLOBAL_GROUPS: readonly { title: string; actions: readonly Action<Workbench>[] }[] = [
  { title: 'Control', actions: CONTROL_ACTIONS },
  {
    title: 'Inspect',
    actions: [...DESCRIBE_ACTIONS, ...INSPECT_ACTIONS, ...FILE_ACTIONS],
  },
  { title: 'Everywhere', actions: [...paneActions(PANES), ...PROGRAM_ACTIONS] },
  { title: 'Move', actions: MOTIONS },
];

export const KEY_GROUPS: readonly KeyGroup[] = [
  ...GLOBAL_GROUPS,
  ...PANES,
  SEARCH_PANE,
  USAGE_PANE,
  ALL_ROUTES_PANE,
  DESCRIBE_PANE,
  { title: 'Raw JSON and help', actions: PAGE_ACTIONS },
];
