import { type ReactElement, useMemo } from 'react';
import { dismissFinding } from '../../control/acknowledge.ts';
import { needsAttention } from '../../doctor/doctor.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { havingWords } from '../../model/words.ts';
import { coverageLines, findingCounts, findingRows, findingText } from '../../view/doctor.ts';
import { counted, gauge, percent } from '../../view/format.ts';
import { rule } from '../../view/layout.ts';
import { faint, line } from '../../view/line.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { useScrollList } from '../components/use-scroll-list.ts';
import { cureAction } from '../control/cure.ts';
import { type Filter, useFilter } from '../hooks/use-filter.ts';
import { useFindings, useInstallation, useStore } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions, useBack } from '../keys/use-actions.ts';
import { type Shell, usePane, useShell } from '../shell/contexts.ts';
import type { PaneDefinition } from '../shell/definitions.ts';
import { detailLines, goToFinding } from './go-to-finding.ts';

const LEAST_LIST_ROWS = 3;

interface Examining {
  shell: Shell;
  finding?: Finding;
  filter: Filter;
}

const whyNoFinding = ({ finding }: Examining): string | undefined => (finding ? undefined : t`There is no finding.`);

function whyNoDismissing({ shell, finding }: Examining): string | undefined {
  if (shell.readOnly) return t`Nothing is written under --read-only.`;
  if (finding?.code === 'not-examined') return t`Without it, an old result would pass for a current one.`;
  return finding && (needsAttention(finding) || finding.dismissed)
    ? undefined
    : t`Only a warning or an error can be dismissed.`;
}

async function toggleDismissed(shell: Shell, finding: Finding): Promise<void> {
  const points = [
    finding.message,
    t`It becomes a note: no flag, no alarm from watch, and no cure. It warns again once it changes.`,
  ];
  if (!finding.dismissed && !(await shell.confirm(t`Dismiss ${finding.code}?`, { points }))) return;
  await shell.loads.track(dismissFinding(shell.catalog.installation, finding, !finding.dismissed));
  await shell.loads.track(Promise.all([shell.monitor.refresh(), shell.monitor.pulse()]));
}

const ACTIONS: readonly Action<Examining>[] = [
  {
    id: 'open',
    keys: ['enter'],
    label: t`Go to the finding's entry or route`,
    hint: t`go there`,
    disabledReason: whyNoFinding,
    run: ({ shell, finding }) => finding && goToFinding(shell, finding),
  },
  cureAction(t`Cure the finding`, ({ finding }) => (finding ? [finding] : [])),
  {
    id: 'dismiss',
    keys: ['x'],
    label: t`Dismiss the finding until it changes, or take that back`,
    hint: t`dismiss`,
    isDestructive: true,
    disabledReason: whyNoDismissing,
    run: ({ shell, finding }) => finding && toggleDismissed(shell, finding),
  },
  { id: 'filter', keys: ['/'], label: t`Filter the findings`, hint: t`filter`, run: ({ filter }) => filter.edit() },
  {
    id: 'copy',
    keys: ['c'],
    label: t`Copy the config snippet, or the finding`,
    hint: t`copy`,
    disabledReason: whyNoFinding,
    run: ({ shell, finding }) =>
      finding &&
      shell.copy(finding.snippet ?? findingText(finding), finding.snippet ? t`the config snippet` : t`the finding`),
  },
  {
    id: 'examine',
    keys: [],
    label: t`Read everything again`,
    run: ({ shell }) => shell.loads.track(shell.monitor.restart()),
  },
];

/** A session's finding is the same one while its line moves. */
const identityOf = ({ code, subject, sessionKey, file, line: at }: Finding): string =>
  [code, subject, file, sessionKey ?? at].join('\n');

/** How far the examination is, or what an all-clear rests on. */
function ExaminationStatus({ isEmpty, isFiltered }: { isEmpty: boolean; isFiltered: boolean }): ReactElement | false {
  const { monitor } = useShell();
  const progress = useStore(monitor, (one) => one.progress);
  // The coverage is made afresh from these two.
  useStore(monitor, (one) => one.examination);
  useStore(monitor, (one) => one.health);
  const { coverage } = monitor;
  const [findings, alarms, { width }] = [useFindings(), useStore(monitor, (one) => one.alarms), usePane()];
  useBack(progress !== undefined && !isFiltered && (() => monitor.cancel()));
  if (progress !== undefined)
    return <Lines lines={[line(gauge(progress, 20), faint(t` ${percent(progress)} examined · esc stops`))]} />;
  if (!coverage) return <Paragraph text={t`Stopped before the end. :examine starts again.`} tone="faint" />;
  if (isEmpty && isFiltered) return <Paragraph text={t`No finding matches. Esc clears the filter.`} tone="faint" />;
  return !isFiltered && alarms.length === 0 && <Lines lines={coverageLines(coverage, findings, width)} />;
}

/** Every finding in a row of its own, and the one under the cursor in full. */
function DoctorPane(): ReactElement {
  const [shell, { width, rows }, { home }] = [useShell(), usePane(), useInstallation().paths];
  const all = useFindings();
  const filter = useFilter(t`a code, a session, a severity or any word`);
  const findings = useMemo(() => havingWords(all, filter.text, findingText), [all, filter.text]);
  const [row, counts] = useMemo(() => [findingRows(findings), findingCounts(all)] as const, [findings, all]);
  const list = useScrollList({
    items: findings,
    style: 'row',
    lines: (one, room) => [row(one, room)],
    keyOf: identityOf,
  });

  useActions(ACTIONS, { shell, finding: list.selected, filter });

  // The list keeps one height while the cursor moves, unless a finding needs more than the rest.
  const listRows = Math.min(findings.length, Math.floor(rows / 2) - 2);
  return (
    <Panel
      subtitle={[
        filter.text
          ? t`${counted(findings.length, 'match', 'matches')} for "${filter.text}"`
          : findings.length > 0 && counts,
      ]}
    >
      <ExaminationStatus isEmpty={findings.length === 0} isFiltered={filter.text !== ''} />
      <ScrollList
        list={list}
        flexGrow={0}
        flexShrink={1000}
        flexBasis={listRows}
        minHeight={Math.min(findings.length, LEAST_LIST_ROWS)}
      />
      {list.selected && <Lines lines={[rule(width), ...detailLines(list.selected, home, width)]} flexShrink={1} />}
    </Panel>
  );
}

export const DOCTOR_PANE: PaneDefinition = {
  id: 'doctor',
  key: '6',
  title: t`Doctor`,
  purpose: t`what is wrong, and how to fix it`,
  actions: ACTIONS,
  component: DoctorPane,
  badge: (alarms) => alarms.length,
};
