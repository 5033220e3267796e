import { readInstalled, readStatus } from '../../inspect/status/status.ts';
import { t } from '../../model/language.ts';
import { sourceOf } from '../../storage/installation.ts';
import { findingLines } from '../../view/findings.ts';
import { grouped } from '../../view/format.ts';
import { type Column, table } from '../../view/layout.ts';
import { type Line, line } from '../../view/line.ts';
import { statusLines } from '../../view/status.ts';
import { SmallTable } from '../components/small-table.tsx';
import { jsonPage, TextPage } from '../components/text-page.tsx';
import type { Action } from '../keys/keymap.ts';
import { type AppScope, whyNoSession } from '../shell/definitions.ts';

const STORE_COLUMNS: Column[] = [
  { title: t`agent` },
  { title: t`storage` },
  { title: t`sessions`, align: 'right' },
  { title: t`store`, shrinks: true },
];
/** More stores than this scroll with the text. */
const MOST_IN_TABLE = 6;

async function showRow({ shell, session, installation }: AppScope): Promise<void> {
  if (!session) return;
  const row = await shell.loads.track(sourceOf(installation, session).fullRow(session.key));
  shell.open(jsonPage(t`Row of ${session.key}`, row));
}

async function showStatus({ shell, installation, activity, access }: AppScope): Promise<void> {
  const installed = await shell.loads.track(readInstalled(installation, shell.monitor.health.gateway));
  const status = { ...readStatus(installation, activity, shell.now()), ...installed };
  const stores = status.stores.map(({ agentId, storage, sessions, location }) =>
    [agentId, storage, grouped(sessions), location.replace(`${status.stateDir}/`, '')].map((cell) => line(cell)),
  );
  const isSmall = stores.length <= MOST_IN_TABLE;
  const layOut = (width: number): Line[] => [
    ...statusLines(status, access, width),
    ...status.problems.flatMap((problem) => findingLines(problem, width)),
    [],
    ...(isSmall ? [] : table(STORE_COLUMNS, stores, width)),
  ];
  const element = (
    <TextPage layOut={layOut}>
      {isSmall && stores.length > 0 && <SmallTable columns={STORE_COLUMNS} rows={stores} />}
    </TextPage>
  );
  shell.open({ title: t`Status`, element, isGeneral: true });
}

export const INSPECT_ACTIONS: readonly Action<AppScope>[] = [
  { id: 'raw', keys: ['y'], label: t`The session's row as raw JSON`, disabledReason: whyNoSession, run: showRow },
  { id: 'status', keys: [], label: t`State, release, rules, disk use and write route`, run: showStatus },
];
