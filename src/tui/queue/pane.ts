import type { PaneDefinition } from '../shell/pane.ts';

export const QUEUE_PANE: PaneDefinition = {
  id: 'queue',
  title: 'Queue',
  actions: [],
  create: () => ({ lines: () => [], move: () => {} }),
};
