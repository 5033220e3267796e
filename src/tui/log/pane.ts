import type { PaneDefinition } from '../shell/pane.ts';

export const LOG_PANE: PaneDefinition = {
  id: 'log',
  title: 'Log',
  actions: [],
  create: () => ({ lines: () => [], move: () => {} }),
};
