import type { Action, PaneDefinition, Shell } from '../shell/pane.ts';
import { UsagePane } from './report.ts';

export const USAGE_PANE: PaneDefinition<UsagePane> = {
  id: 'usage',
  title: 'Usage',
  create: (shell) => new UsagePane(shell),
  actions: [
    {
      id: 'open',
      keys: ['enter'],
      label: "Show the session's context",
      hint: 'context',
      disabledReason: ({ selectedSession }) => (selectedSession ? undefined : 'This row is not a listed session.'),
      run: (pane) => pane.showSelected(),
    },
    {
      id: 'group',
      keys: ['s', 'U'],
      label: 'By session, day or model',
      hint: 'regroup',
      run: (pane) => pane.regroup(),
    },
  ],
};

export const USAGE_ACTIONS: readonly Action<Shell>[] = [
  { id: 'usage', keys: ['U'], label: 'Tokens, cache hit rate and cost', run: (shell) => void shell.open(USAGE_PANE) },
];
