import { Box } from 'ink';
import { type ReactElement, useEffect, useEffectEvent, useMemo, useState } from 'react';
import type { Account } from '../../inspect/trace/account.ts';
import { type Overview, overviewOf } from '../../inspect/trace/overview.ts';
import type { Fate } from '../../model/fate.ts';
import { chatName } from '../../model/fate.ts';
import { faultOf } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { sumOf } from '../../model/numbers.ts';
import { uncheckedLines } from '../../view/doctor.ts';
import { spentText } from '../../view/health.ts';
import { flow, spread } from '../../view/layout.ts';
import { faint, joined, type Line, line, widthOf } from '../../view/line.ts';
import { hoursLine, type OverviewItem, overviewItemLines, tallyParts } from '../../view/overview.ts';
import { fateRows, incidentLines } from '../../view/trace.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { textPage } from '../components/text-page.tsx';
import { useHeight } from '../components/use-height.ts';
import { GUTTER, useScrollList } from '../components/use-scroll-list.ts';
import { goToFinding } from '../doctor/go-to-finding.ts';
import { useAccount, useStore } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions, useClick } from '../keys/use-actions.ts';
import { OVERVIEW } from '../shell/arrangement.ts';
import { type Shell, usePane, useShell } from '../shell/contexts.ts';
import type { PaneDefinition } from '../shell/definitions.ts';

const TITLE = t`Last 24 hours`;
const MOST_LATEST = 40;
const MOST_FINDINGS = 100;
const ROWS_EACH = [8, 4, 3];
const NOT_YET = t`Reading the last 24 hours…`;

const overviews = new WeakMap<Account, Overview>();

function useOverview(): { account: Account; overview: Overview } | undefined {
  const account = useAccount();
  if (account && !overviews.has(account)) overviews.set(account, overviewOf(account));
  return account && { account, overview: overviews.get(account) as Overview };
}

const fateIn = (item: OverviewItem): Fate | undefined =>
  'misses' in item ? item.misses.latest : 'fate' in item ? item.fate : undefined;

function identityOf(item: OverviewItem): string {
  if ('finding' in item) return faultOf(item.finding);
  if ('incident' in item) return `${item.incident.kind} ${item.incident.from}`;
  const fate = fateIn(item) as Fate;
  return `${chatName(fate)} ${fate.senderId} ${'misses' in item && fate.outcome}`;
}

/** Selects its session, and has History turn to it. False if it has none. */
function pointAt(shell: Shell, item: OverviewItem): boolean {
  const { sessionKey, entryId } = 'finding' in item ? item.finding : (fateIn(item) ?? {});
  const session = shell.catalog.installation.sessions.find(({ key }) => key === sessionKey);
  shell.select(session);
  if (session) shell.pointAt({ entryId });
  return session !== undefined;
}

function open(shell: Shell, item: OverviewItem): unknown {
  if ('finding' in item) return goToFinding(shell, item.finding);
  const fate = fateIn(item);
  // Only a stored message has a place in a history.
  if (fate?.entryId && pointAt(shell, item)) return shell.show('history');
  const { monitor, now } = shell;
  const theirs = monitor.examination?.account.fates.filter((one) => fate && chatName(one) === chatName(fate)) ?? [];
  const rows = fateRows(theirs);
  const details = (width: number): Line[] =>
    'incident' in item
      ? incidentLines(item.incident, monitor.titles, now(), width)
      : theirs.toReversed().flatMap((one) => rows(one, width));
  return shell.open({
    ...textPage(fate ? t`Trace of ${fate.name ?? chatName(fate)}` : t`Incident`, details),
    isGeneral: true,
  });
}

const ACTIONS: readonly Action<{ shell: Shell; item?: OverviewItem }>[] = [
  {
    id: 'open',
    keys: ['enter'],
    label: t`Go to the message, or read the whole reason`,
    hint: t`go there`,
    disabledReason: ({ item }) => (item ? undefined : t`Nothing is listed.`),
    run: ({ shell, item }) => item && open(shell, item),
  },
];

/** Reasons wrap into as many rows as leave every trouble in sight. */
function layOut(items: readonly OverviewItem[], width: number, height: number): (item: OverviewItem) => Line[] {
  const troubles = items.filter((item) => !('fate' in item));
  const rowsFor = (item: OverviewItem, most: number): number => ('finding' in item ? Math.max(2, most - 2) : most);
  const fits = (most: number): boolean =>
    troubles.length <= height &&
    sumOf(troubles, (item) => overviewItemLines(item, width, rowsFor(item, most)).length) <= height;
  const most = ROWS_EACH.find(fits) ?? 2;
  const drawn = new Map<OverviewItem, Line[]>();
  return (item) => {
    if (!drawn.has(item)) drawn.set(item, overviewItemLines(item, width, rowsFor(item, most)));
    return drawn.get(item) ?? [];
  };
}

/** Who went unanswered and why, what else is wrong, and then what went well. */
function OverviewPane(): ReactElement {
  const shell = useShell();
  const { width, rows, isFramed, isFocused } = usePane();
  const { account, overview } = useOverview() ?? {};
  const alarms = useStore(shell.monitor, (monitor) => monitor.alarms);
  const spent = useStore(shell.monitor, ({ health }) => health.spentToday && spentText(health.spentToday));
  const items = useMemo((): OverviewItem[] => {
    const { unanswered = [], jobs = [], incidents = [], passedOver = [], latest = [] } = overview ?? {};
    const missed = [...unanswered, ...jobs];
    const causes = [...missed.map((one) => one.latest), ...incidents].flatMap(({ cause }) => cause ?? []);
    const untold = alarms.slice(0, MOST_FINDINGS).filter(({ message }) => !causes.some((one) => message.includes(one)));
    return [
      ...missed.map((misses) => ({ misses })),
      ...incidents.map((incident) => ({ incident })),
      ...untold.map((finding) => ({ finding })),
      ...passedOver.map((misses) => ({ misses })),
      ...latest.slice(0, MOST_LATEST).map((fate) => ({ fate })),
    ];
  }, [overview, alarms]);
  const [height, setHeight] = useState(rows);
  const box = useHeight(setHeight);
  const linesOf = useMemo(() => layOut(items, width - GUTTER, height), [items, width, height]);
  const list = useScrollList({
    items,
    style: 'bar',
    keyOf: identityOf,
    lines: linesOf,
    onMove: (item) => isFramed && pointAt(shell, item),
  });
  useActions(ACTIONS, { shell, item: list.selected });
  const follow = useEffectEvent(() => list.selected && pointAt(shell, list.selected));
  useEffect(() => {
    if (isFocused && isFramed) follow();
  }, [isFocused, isFramed]);

  const summary = overview &&
    account && [
      line('  ', hoursLine(overview), faint(t` now`)),
      ...flow(tallyParts(overview, account.unchecked.length === 0), width - GUTTER, faint(' · ')).map((one) =>
        line('  ', one),
      ),
    ];
  return (
    <Panel subtitle={[spent, isFramed && t`press 0`]}>
      {summary ? <Lines lines={summary} /> : <Paragraph text={NOT_YET} tone="faint" />}
      <Box ref={box} flexDirection="column" flexGrow={1} flexBasis={0}>
        <ScrollList list={list} />
      </Box>
      {!isFramed && account && <Lines lines={uncheckedLines(account.unchecked, width)} />}
    </Panel>
  );
}

const NAMED_IN_ONE_LINE = [5, 4, 3, 2, 1, 0];

/** Above a list that has the screen to itself: the tally, with as many of the unanswered as fit. */
export function OverviewLine(): ReactElement {
  const shell = useShell();
  const { width } = usePane();
  const { account, overview } = useOverview() ?? {};
  const box = useClick(() => shell.show(OVERVIEW));
  const key = line(faint(t`press 0`));
  const start = line(faint('24h '));
  const wordings =
    overview && account
      ? NAMED_IN_ONE_LINE.map((mostNamed) =>
          joined(tallyParts(overview, account.unchecked.length === 0, { mostNamed })),
        ).flatMap((tally) => [line(start, hoursLine(overview, 3), ' ', tally), line(start, tally)])
      : [line(start, faint(NOT_YET))];
  const told = wordings.find((one) => widthOf(one) + widthOf(key) < width) ?? line(wordings.at(-1));
  return (
    <Box ref={box} flexShrink={0}>
      <Lines lines={[spread(told, key, width)]} />
    </Box>
  );
}

export const OVERVIEW_PANE: PaneDefinition = {
  id: OVERVIEW,
  key: '0',
  title: TITLE,
  purpose: t`who got no answer, and why`,
  actions: ACTIONS,
  component: OverviewPane,
};
