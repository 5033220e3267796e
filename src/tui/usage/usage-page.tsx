import { type ReactElement, useMemo, useState } from 'react';
import { GROUPINGS, type Grouping, readUsage } from '../../inspect/usage/usage.ts';
import { t } from '../../model/language.ts';
import type { Session } from '../../model/session.ts';
import { termFor } from '../../model/terms.ts';
import { line } from '../../view/line.ts';
import { usageNotes, usageTable, usageTotals } from '../../view/usage.ts';
import { Lines } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { SmallTable } from '../components/small-table.tsx';
import { GUTTER, useScrollList } from '../components/use-scroll-list.ts';
import { useLoad } from '../hooks/use-load.ts';
import { useInstallation, useSessionFinder } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions } from '../keys/use-actions.ts';
import { type Shell, usePane, useShell } from '../shell/contexts.ts';
import type { AppScope, KeyGroup } from '../shell/definitions.ts';
import { causesPage } from './causes-page.tsx';

export const USAGE_KEYS: KeyGroup<{ shell: Shell; session?: Session; day?: string; regroup(): void }> = {
  title: t`Usage`,
  actions: [
    {
      id: 'open',
      keys: ['enter'],
      label: t`Show the session's context, or what moved the day's cost`,
      hint: t`open`,
      disabledReason: ({ session, day }) =>
        session || day ? undefined : t`This row is neither a listed session nor a day.`,
      run({ shell, session, day }) {
        if (day) return shell.open(causesPage(day));
        shell.select(session);
        shell.show('context');
      },
    },
    {
      id: 'group',
      keys: ['s'],
      label: t`By session, day, model, agent, channel or source`,
      hint: t`regroup`,
      run: ({ regroup }) => regroup(),
    },
  ],
};

/** Read once, when it is opened: it goes through every transcript. */
function UsagePage(): ReactElement {
  const [shell, installation, sessionOf, { width }] = [useShell(), useInstallation(), useSessionFinder(), usePane()];
  const [by, setBy] = useState<Grouping>('session');
  const loaded = useLoad({ of: [], work: (job) => readUsage(installation, job) });
  const report = loaded.value;
  const table = useMemo(
    () => report && usageTable(report, by, shell.monitor.titles, width - GUTTER),
    [report, by, width, shell],
  );
  const list = useScrollList({
    items: report?.[by] ?? [],
    style: 'row',
    lines: (one) => [table?.row(one) ?? []],
    of: by,
  });
  useActions(USAGE_KEYS.actions, {
    shell,
    session: by === 'session' ? sessionOf(list.selected?.name) : undefined,
    day: by === 'day' ? report?.days.find((day) => day === list.selected?.name) : undefined,
    regroup: () => setBy(GROUPINGS[(GROUPINGS.indexOf(by) + 1) % GROUPINGS.length] ?? by),
  });
  return (
    <Panel subtitle={[t`by ${termFor(by)}`]}>
      {!report && <Pending {...loaded} />}
      {report && list.count > 0 && <SmallTable {...usageTotals(report)} />}
      {report && (
        <Lines lines={[...usageNotes(report, width), ...(list.count > 0 ? [[], line('  ', table?.heading)] : [])]} />
      )}
      <ScrollList list={list} />
    </Panel>
  );
}

export const OPEN_USAGE: Action<AppScope> = {
  id: 'usage',
  keys: ['U'],
  label: t`Tokens, cache hit rate and cost`,
  run: ({ shell }) => shell.open({ title: USAGE_KEYS.title, element: <UsagePage />, isGeneral: true }),
};
