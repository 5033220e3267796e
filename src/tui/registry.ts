import { t } from '../model/language.ts';
import { whyNoFiles } from '../storage/installation.ts';
import { PAGE_ACTIONS } from './components/text-page.tsx';
import { MOTIONS } from './components/use-motions.ts';
import { ADVICE_KEYS } from './context/advice-page.tsx';
import { CONTEXT_PANE } from './context/context-pane.tsx';
import { PREVIEW_PRUNING } from './context/preview-pruning.ts';
import { CONTROL_ACTIONS, quit } from './control/actions.ts';
import { DESCRIBE_KEYS, OPEN_DESCRIBE } from './describe/describe-page.tsx';
import { DOCTOR_PANE } from './doctor/doctor-pane.tsx';
import { NEXT_PROBLEM } from './doctor/go-to-finding.ts';
import { HISTORY_PANE } from './history/history-pane.tsx';
import type { Action } from './keys/keymap.ts';
import { LOG_PANE } from './log/log-pane.tsx';
import { MEMORY_KEYS, OPEN_MEMORY } from './memory/memory-page.tsx';
import { OVERVIEW_PANE } from './overview/overview-pane.tsx';
import { QUEUE_PANE } from './queue/queue-pane.tsx';
import { ALL_ROUTES_KEYS } from './routes/all-routes-page.tsx';
import { ROUTES_PANE } from './routes/routes-pane.tsx';
import { OPEN_SEARCH, SEARCH_KEYS } from './search/search-page.tsx';
import { INSPECT_ACTIONS } from './sessions/inspect-actions.tsx';
import { SESSIONS_PANE } from './sessions/sessions-pane.tsx';
import { SHARE_ACTIONS } from './share/actions.ts';
import type { AppScope, KeyGroup, PaneDefinition } from './shell/definitions.ts';
import { showHelp } from './shell/help.ts';
import { openPalette } from './shell/palette.ts';
import { paneActions } from './shell/pane-actions.ts';
import { SWITCH_INSTALLATION } from './switcher/actions.ts';
import { OPEN_USAGE, USAGE_KEYS } from './usage/usage-page.tsx';

/** In the order of their number keys. */
export const PANES: readonly PaneDefinition[] = [
  SESSIONS_PANE,
  HISTORY_PANE,
  CONTEXT_PANE,
  QUEUE_PANE,
  ROUTES_PANE,
  DOCTOR_PANE,
  LOG_PANE,
  OVERVIEW_PANE,
];

const PROGRAM_ACTIONS: readonly Action<AppScope>[] = [
  { id: 'palette', keys: [':'], label: t`Run a command by name`, hint: t`command`, run: openPalette },
  { id: 'help', keys: ['?'], label: t`Help`, hint: t`help`, run: (scope) => showHelp(scope, GLOBAL_GROUPS, PANES) },
  {
    id: 'redraw',
    keys: ['ctrl+l'],
    label: t`Draw the screen again`,
    run: ({ suspendTerminal }) => suspendTerminal(() => {}),
  },
  SWITCH_INSTALLATION,
  {
    id: 'suspend',
    keys: ['ctrl+z'],
    keyInDialogs: 'ctrl+z',
    label: t`Go to the shell, until fg`,
    disabledReason: ({ shell }) => (shell.terminal.suspend ? undefined : t`This system has no job control.`),
    run: ({ shell, suspendTerminal }) => shell.terminal.suspend && suspendTerminal(shell.terminal.suspend),
  },
  {
    id: 'quit',
    keys: ['q', 'ctrl+c'],
    keyInDialogs: 'ctrl+c',
    label: t`Quit`,
    hint: t`quit`,
    isDestructive: true,
    run: quit,
  },
];

const FILE_ACTIONS = [OPEN_MEMORY, ...SHARE_ACTIONS].map(
  (action): Action<AppScope> => ({
    ...action,
    disabledReason: (scope) => whyNoFiles(scope.installation) ?? action.disabledReason?.(scope),
  }),
);

const APP_GROUPS: readonly KeyGroup<AppScope>[] = [
  { title: t`Control`, actions: CONTROL_ACTIONS },
  {
    title: t`Inspect`,
    actions: [
      PREVIEW_PRUNING,
      NEXT_PROBLEM,
      OPEN_DESCRIBE,
      ...INSPECT_ACTIONS,
      OPEN_SEARCH,
      OPEN_USAGE,
      ...FILE_ACTIONS,
    ],
  },
  { title: t`Everywhere`, actions: [...paneActions(PANES), ...PROGRAM_ACTIONS] },
];

export const GLOBAL_ACTIONS: readonly Action<AppScope>[] = APP_GROUPS.flatMap(({ actions }) => actions);

export const GLOBAL_GROUPS: readonly KeyGroup[] = [...APP_GROUPS, { title: t`Move`, actions: MOTIONS }];

export const KEY_GROUPS: readonly KeyGroup[] = [
  ...GLOBAL_GROUPS,
  ...PANES,
  SEARCH_KEYS,
  USAGE_KEYS,
  MEMORY_KEYS,
  ADVICE_KEYS,
  ALL_ROUTES_KEYS,
  DESCRIBE_KEYS,
  { title: t`Raw JSON and help`, actions: PAGE_ACTIONS },
];
