import type { PaneDefinition } from '../shell/pane.ts';

export const ROUTES_PANE: PaneDefinition = {
  id: 'routes',
  title: 'Routes',
  actions: [],
  create: () => ({ lines: () => [], move: () => {} }),
};
