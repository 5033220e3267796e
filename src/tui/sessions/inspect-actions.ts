import { sourceOf } from '../../storage/installation.ts';
import { jsonLines } from '../../view/json.ts';
import type { Action } from '../shell/pane.ts';
import type { Workbench } from '../shell/workbench.ts';
import { whyNoSession } from './pane.ts';

async function showRow(workbench: Workbench): Promise<void> {
  const { session, installation } = workbench;
  if (!session) return;
  const row = await workbench.busyWith(sourceOf(installation, session).fullRow(session.key));
  workbench.page(`Row of ${session.key}`, (width) => jsonLines(row, width));
}

export const INSPECT_ACTIONS: readonly Action<Workbench>[] = [
  { id: 'raw', keys: ['y'], label: "The session's row as raw JSON", disabledReason: whyNoSession, run: showRow },
];
