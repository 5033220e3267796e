import { readStatus } from '../../inspect/status.ts';
import { sourceOf } from '../../storage/installation.ts';
import { findingLines } from '../../view/findings.ts';
import { grouped } from '../../view/format.ts';
import { jsonLines } from '../../view/json.ts';
import { statusLines } from '../../view/status.ts';
import { boxedTable } from '../screen/boxed-table.tsx';
import type { Action } from '../shell/pane.ts';
import type { Workbench } from '../shell/workbench.ts';
import { whyNoSession } from './pane.ts';

async function showRow(workbench: Workbench): Promise<void> {
  const { session, installation } = workbench;
  if (!session) return;
  const row = await workbench.busyWith(sourceOf(installation, session).fullRow(session.key));
  workbench.page(`Row of ${session.key}`, (width) => jsonLines(row, width));
}

function showStatus(workbench: Workbench): void {
  const { installation, activity, options } = workbench;
  const status = readStatus(installation, activity, workbench.now());
  const stores = status.stores.map(({ agentId, storage, sessions, location }) => ({
    agent: agentId,
    storage,
    sessions: grouped(sessions),
    store: location.replace(`${status.stateDir}/`, ''),
  }));
  workbench.page('Status', (width) => [
    ...statusLines(status, options.controller.access(), width),
    ...boxedTable(stores, width),
    ...status.problems.flatMap((problem) => findingLines(problem, width)),
  ]);
}

export const INSPECT_ACTIONS: readonly Action<Workbench>[] = [
  { id: 'raw', keys: ['y'], label: "The session's row as raw JSON", disabledReason: whyNoSession, run: showRow },
  { id: 'status', keys: [], label: 'State, rules, stores and write route', run: showStatus },
];
