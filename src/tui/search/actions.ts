import type { Action, Shell } from '../shell/pane.ts';

export const SEARCH_ACTIONS: readonly Action<Shell>[] = [];
