import type { PaneDefinition } from '../shell/pane.ts';

export const CONTEXT_PANE: PaneDefinition = {
  id: 'context',
  title: 'Context',
  actions: [],
  create: () => ({ lines: () => [], move: () => {} }),
};
