import { type ReactElement, useMemo } from 'react';
import { isAboutRouting } from '../../doctor/routing-findings.ts';
import type { Finding } from '../../model/finding.ts';
import { havingWords } from '../../model/words.ts';
import { coverageLines, findingCounts, findingRows, findingText } from '../../view/doctor.ts';
import { findingLines } from '../../view/findings.ts';
import { counted, gauge, percent, withTilde } from '../../view/format.ts';
import { hanging, rule } from '../../view/layout.ts';
import { faint, type Line, line } from '../../view/line.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { textPage } from '../components/text-page.tsx';
import { useScrollList } from '../components/use-scroll-list.ts';
import { cureAction } from '../control/cure.ts';
import { type Filter, useFilter } from '../hooks/use-filter.ts';
import { useFindings, useInstallation, useSessionFinder, useStore } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions, useBack } from '../keys/use-actions.ts';
import { type Shell, usePane, useShell } from '../shell/contexts.ts';
import type { PaneDefinition } from '../shell/definitions.ts';

const LEAST_LIST_ROWS = 3;

interface Examining {
  shell: Shell;
  finding?: Finding;
  filter: Filter;
  open(finding: Finding): void;
}

const whyNoFinding = ({ finding }: Examining): string | undefined => (finding ? undefined : 'There is no finding.');

const ACTIONS: readonly Action<Examining>[] = [
  {
    id: 'open',
    keys: ['enter'],
    label: "Go to the finding's entry or route",
    hint: 'go there',
    disabledReason: whyNoFinding,
    run: ({ finding, open }) => finding && open(finding),
  },
  cureAction('Cure the finding', ({ finding }) => (finding ? [finding] : [])),
  { id: 'filter', keys: ['/'], label: 'Filter the findings', hint: 'filter', run: ({ filter }) => filter.edit() },
  {
    id: 'copy',
    keys: ['c'],
    label: 'Copy the config snippet, or the finding',
    hint: 'copy',
    disabledReason: whyNoFinding,
    run: ({ shell, finding }) =>
      finding &&
      shell.copy(finding.snippet ?? findingText(finding), finding.snippet ? 'the config snippet' : 'the finding'),
  },
  {
    id: 'examine',
    keys: ['r'],
    label: 'Read everything again',
    hint: 'rescan',
    run: ({ shell }) => shell.loads.track(shell.monitor.restart()),
  },
];

/** A session's finding is the same one while its line moves. */
const identityOf = ({ code, subject, sessionKey, file, line: at }: Finding): string =>
  [code, subject, file, sessionKey ?? at].join('\n');

function detailLines(finding: Finding, home: string, width: number): Line[] {
  const { file, line: number } = finding;
  const place = file && `${withTilde(file, home)}${number ? `:${number}` : ''}`;
  return [
    ...findingLines(finding, width),
    ...(place ? hanging(line(faint('  in:  ')), [line(faint(place))], width) : []),
  ];
}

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
    return <Lines lines={[line(gauge(progress, 20), faint(` ${percent(progress)} examined · esc stops`))]} />;
  if (!coverage) return <Paragraph text="Stopped before the end. r starts again." tone="faint" />;
  if (isEmpty && isFiltered) return <Paragraph text="No finding matches. Esc clears the filter." tone="faint" />;
  return !isFiltered && alarms.length === 0 && <Lines lines={coverageLines(coverage, findings, width)} />;
}

/** Every finding in a row of its own, and the one under the cursor in full. */
function DoctorPane(): ReactElement {
  const [shell, { width, rows }, { home }] = [useShell(), usePane(), useInstallation().paths];
  const [all, sessionOf] = [useFindings(), useSessionFinder()];
  const filter = useFilter('a code, a session, a severity or any word');
  const findings = useMemo(() => havingWords(all, filter.text, findingText), [all, filter.text]);
  const [row, counts] = useMemo(() => [findingRows(findings), findingCounts(all)] as const, [findings, all]);
  const list = useScrollList({
    items: findings,
    style: 'row',
    lines: (one, room) => [row(one, room)],
    keyOf: identityOf,
  });

  /** To the entry; failing that, to the pane that explains the finding. */
  function open(finding: Finding): void {
    const session = sessionOf(finding.sessionKey);
    shell.select(session);
    if (!session) shell.open(textPage(finding.code, (room) => detailLines(finding, home, room)));
    else if (!finding.entryId && isAboutRouting(finding)) shell.show('routes');
    else shell.showInHistory({ entryId: finding.entryId });
  }
  useActions(ACTIONS, { shell, finding: list.selected, filter, open });

  // The list keeps one height while the cursor moves, unless a finding needs more than the rest.
  const listRows = Math.min(findings.length, Math.floor(rows / 2) - 2);
  return (
    <Panel
      subtitle={[
        filter.text
          ? `${counted(findings.length, 'match', 'matches')} for "${filter.text}"`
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
  title: 'Doctor',
  actions: ACTIONS,
  component: DoctorPane,
  badge: (alarms) => alarms.length,
};
