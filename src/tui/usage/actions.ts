import type { Action, Shell } from '../shell/pane.ts';

export const USAGE_ACTIONS: readonly Action<Shell>[] = [];
