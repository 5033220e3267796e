import type { ReactElement } from 'react';
import type { Activity, ActivityReport, LaneLoad } from '../../model/queue.ts';
import { queuePolicy } from '../../rules/queue.ts';
import { counted, shortKey } from '../../view/format.ts';
import { rule } from '../../view/layout.ts';
import { faint, joined, type Line, line, strong } from '../../view/line.ts';
import { queueLines } from '../../view/queue.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { useScrollList } from '../components/use-scroll-list.ts';
import { useActivity, useInstallation, useNow, useSessionFinder } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions } from '../keys/use-actions.ts';
import { useSelection, useShell } from '../shell/contexts.ts';
import type { PaneDefinition } from '../shell/definitions.ts';

const ACTIONS: readonly Action<{ openHistory(): void }>[] = [
  {
    id: 'open',
    keys: ['enter'],
    label: "Open that session's history",
    hint: 'history',
    run: ({ openHistory }) => openHistory(),
  },
];

const isBusy = ({ running, waiting }: Activity): boolean => running || waiting.length > 0;

const laneText = ({ name, active, queued, limit }: LaneLoad): string =>
  `${name} ${active}${limit ? ` of ${limit}` : ''} running${queued ? `, ${queued} queued` : ''}`;

function summary({ sessions, observable, staleSince }: ActivityReport): string {
  if (staleSince !== undefined) return 'stale';
  const waiting = sessions.flatMap((session) => session.waiting).length;
  const running = sessions.filter((session) => session.running).length;
  if (!observable) return running > 0 ? `${running} running · waiting not observable` : 'not observable';
  return `${running} running · ${counted(waiting, 'message')} waiting`;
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

  function lines(key: string, width: number): Line[] {
    const isSelected = key === session?.key;
    const policy = queuePolicy((isSelected ? session : sessionOf(key)) ?? { key, row: {} }, config.settings, profile);
    const view = { ...activity, policy, activity: activity.sessions.find((one) => one.key === key) };
    return [
      rule(width, line(strong(shortKey(key)), isSelected && faint(' (selected)'))),
      ...queueLines(view, now, width),
      [],
    ];
  }
  const list = useScrollList({ items: keys, style: 'bar', lines, of: session?.key });

  useActions(ACTIONS, {
    openHistory() {
      shell.select(sessionOf(list.selected));
      shell.showInHistory({});
    },
  });
  return (
    <Panel subtitle={[summary(activity)]}>
      {activity.lanes?.length ? (
        <Lines lines={[line(faint('Lanes  '), joined(activity.lanes.map(laneText)))]} />
      ) : undefined}
      {keys.length > 0 ? (
        <ScrollList list={list} />
      ) : (
        <Paragraph text="No session is selected, and none is busy." tone="faint" />
      )}
    </Panel>
  );
}

export const QUEUE_PANE: PaneDefinition = { id: 'queue', title: 'Queue', actions: ACTIONS, component: QueuePane };
