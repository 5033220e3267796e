import type { ReactElement } from 'react';
import type { Fate } from '../../model/fate.ts';
import { chatName } from '../../model/fate.ts';
import { t } from '../../model/language.ts';
import type { Activity, ActivityReport, LaneLoad } from '../../model/queue.ts';
import { queuePolicy } from '../../rules/queue.ts';
import { counted } from '../../view/format.ts';
import { rule } from '../../view/layout.ts';
import { faint, joined, type Line, line, strong } from '../../view/line.ts';
import { sessionLabel } from '../../view/people.ts';
import { queueLines } from '../../view/queue.ts';
import { fateRows } from '../../view/trace.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { useScrollList } from '../components/use-scroll-list.ts';
import { useAccount, useActivity, useInstallation, useNow, useSessionFinder } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions } from '../keys/use-actions.ts';
import { useSelection, useShell } from '../shell/contexts.ts';
import type { PaneDefinition } from '../shell/definitions.ts';

const ACTIONS: readonly Action<{ openHistory(): void }>[] = [
  {
    id: 'open',
    keys: ['enter'],
    label: t`Open that session's history`,
    hint: t`history`,
    run: ({ openHistory }) => openHistory(),
  },
];

const MOST_LOST = 20;

const isBusy = ({ running, waiting, stranded }: Activity): boolean =>
  running || waiting.length > 0 || stranded !== undefined;

/** Someone meant it for the bot, and no turn ran for it. */
const wentNowhere = ({ outcome, fault, entryId, channel, room }: Fate): boolean =>
  !entryId &&
  channel !== 'cron' &&
  outcome !== 'waiting' &&
  (fault !== undefined || outcome === 'dropped' || (outcome === 'refused' && !room));

const laneText = ({ name, active, queued, limit }: LaneLoad): string =>
  t`${name} ${active}${limit ? t` of ${limit}` : ''} running${queued ? t`, ${queued} queued` : ''}`;

function summary({ sessions, observable, staleSince }: ActivityReport): string {
  if (staleSince !== undefined) return t`stale`;
  const waiting = sessions.flatMap((session) => session.waiting).length;
  const running = sessions.filter((session) => session.running).length;
  if (!observable) return running > 0 ? t`${running} running · waiting not observable` : t`not observable`;
  return t`${running} running · ${counted(waiting, 'message')} waiting`;
}

/** The selected session's queue, then those that wait for an approval, then every other with something to do. */
function QueuePane(): ReactElement {
  const shell = useShell();
  const { session } = useSelection();
  const [{ config, profile }, activity, now, sessionOf] = [
    useInstallation(),
    useActivity(),
    useNow(),
    useSessionFinder(),
  ];
  const shown = [...activity.sessions.filter(({ approval }) => approval), ...activity.sessions.filter(isBusy)];
  const keys = [...new Set([...(session ? [session.key] : []), ...shown.map(({ key }) => key)])];

  const lost = useAccount()?.fates.filter(wentNowhere).slice(-MOST_LOST).reverse() ?? [];
  const lostRows = fateRows(lost);

  function lines(key: string | Fate, width: number): Line[] {
    if (typeof key !== 'string')
      return [
        ...(key === lost[0] ? [rule(width, line(strong(t`Never reached the model`), faint(t` in the last day`)))] : []),
        ...lostRows(key, width),
      ];
    const isSelected = key === session?.key;
    const policy = queuePolicy((isSelected ? session : sessionOf(key)) ?? { key, row: {} }, config.settings, profile);
    const view = { ...activity, policy, activity: activity.sessions.find((one) => one.key === key) };
    return [
      rule(
        width,
        line(sessionLabel(key, shell.monitor.titles.ofKey(key), 'strong'), isSelected && faint(t` (selected)`)),
      ),
      ...queueLines(view, now, width),
      [],
    ];
  }
  const keyOf = (item: string | Fate): string => (typeof item === 'string' ? item : `${item.at} ${chatName(item)}`);
  const list = useScrollList({ items: [...keys, ...lost], style: 'bar', lines, keyOf, of: session?.key });

  useActions(ACTIONS, {
    openHistory() {
      const chosen = sessionOf(typeof list.selected === 'string' ? list.selected : list.selected?.sessionKey);
      if (!chosen) return shell.notify(t`That chat has no session.`, 'warn');
      shell.select(chosen);
      shell.showInHistory({});
    },
  });
  return (
    <Panel subtitle={[summary(activity)]}>
      {activity.lanes?.length ? (
        <Lines lines={[line(faint(t`Lanes  `), joined(activity.lanes.map(laneText)))]} />
      ) : undefined}
      {list.count > 0 ? (
        <ScrollList list={list} />
      ) : (
        <Paragraph text={t`No session is selected, and none is busy.`} tone="faint" />
      )}
    </Panel>
  );
}

export const QUEUE_PANE: PaneDefinition = {
  id: 'queue',
  key: '4',
  title: t`Queue`,
  purpose: t`what is running or waiting`,
  actions: ACTIONS,
  component: QueuePane,
};
