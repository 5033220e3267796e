import { whyNoSession } from '../sessions/pane.ts';
import type { Action } from '../shell/pane.ts';
import type { Workbench } from '../shell/workbench.ts';
import { DESCRIBE_PANE } from './pane.ts';

export const DESCRIBE_ACTIONS: readonly Action<Workbench>[] = [
  {
    id: 'describe',
    keys: ['d'],
    label: 'Describe: why it is silent, why it forgot, its token count',
    hint: 'describe',
    disabledReason: (workbench) =>
      workbench.focused.id === DESCRIBE_PANE.id ? 'It is open.' : whyNoSession(workbench),
    run: (workbench) => void workbench.open(DESCRIBE_PANE),
  },
];
