import type { Job } from '../../model/time.ts';
import { wrap } from '../../view/layout.ts';
import type { Line } from '../../view/line.ts';
import { pendingLines } from '../shell/loader.ts';
import type { Pane, Shell } from '../shell/pane.ts';

/** Shows long work's progress over the panes, and then what came of it. Esc cancels it. */
export function openTask(shell: Shell, title: string, work: (job: Job) => Promise<Line[]>): void {
  const loader = shell.loader<Line[]>();
  loader.get({ of: [], work });
  const pane: Pane = {
    lines: ({ width }) =>
      loader.current.value?.flatMap((one) => wrap(one, width)) ?? pendingLines(loader.current, width),
    subtitle: () => (loader.current.loading ? 'esc cancels' : 'esc closes'),
    move: () => {},
    close: () => loader.cancel(),
  };
  shell.open({ id: 'task', title, actions: [], create: () => pane });
}
