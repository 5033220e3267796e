import { type ReactElement, useMemo } from 'react';
import { beyondVerdict, misroutedKeys } from '../../doctor/routing-findings.ts';
import { readSessionRoutes } from '../../inspect/routes/session-routes.ts';
import { t } from '../../model/language.ts';
import { briefLines } from '../../view/findings.ts';
import { rule } from '../../view/layout.ts';
import { line } from '../../view/line.ts';
import { adviceLines, routesHeadLines } from '../../view/routes/session.ts';
import { SenderTimeline } from '../../view/routes/timeline.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { GUTTER, useScrollList } from '../components/use-scroll-list.ts';
import { useLoad } from '../hooks/use-load.ts';
import { useFindings, useInstallation, useStore, useTranscriptVersion } from '../hooks/use-stores.ts';
import { useActions } from '../keys/use-actions.ts';
import { usePane, useSelection, useShell } from '../shell/contexts.ts';
import type { PaneDefinition } from '../shell/definitions.ts';
import { ROUTES_ACTIONS } from './actions.ts';

const LEAST_LANE_ROWS = 4;

/** Cause, exposure and fix for the selected session. */
function RoutesPane(): ReactElement {
  const [shell, { session }, { width, rows }] = [useShell(), useSelection(), usePane()];
  const installation = useInstallation();
  useFindings();
  const examination = useStore(shell.monitor, (monitor) => monitor.examination);
  const loaded = useLoad({
    of: [session?.key, session?.store],
    version: [
      useTranscriptVersion(),
      examination?.links.map(({ verdict, senders }) => verdict + senders.length).join(),
    ],
    work: session && (({ signal }) => readSessionRoutes(installation, session, examination, signal)),
  });
  const routes = loaded.value;
  const lanes = useMemo(() => routes && new SenderTimeline(routes), [routes]);
  const list = useScrollList({
    items: routes?.turns ?? [],
    style: 'bar',
    follows: true,
    of: session?.key,
    keyOf: ({ entryId }) => entryId,
    lines: (_, room, index) => lanes?.lines(index, room) ?? [],
  });

  useActions(ROUTES_ACTIONS, { shell, routes, entryId: list.selected?.entryId });

  if (!session || !routes || !lanes) {
    return (
      <Panel session={session}>
        {session ? (
          <Pending {...loaded} />
        ) : (
          <Paragraph text={t`No session is selected. t shows where a message would land.`} tone="faint" />
        )}
      </Panel>
    );
  }
  const advice = adviceLines(routes, width);
  return (
    <Panel session={session}>
      <Lines lines={routesHeadLines(routes, installation.config, width, Math.max(3, Math.floor(rows / 4) - 1))} />
      <Lines
        lines={beyondVerdict(shell.monitor.findingsFor(session), routes.sharing).flatMap((one) =>
          briefLines(one, width),
        )}
      />
      <Lines lines={[rule(width), ...lanes.heading(width - GUTTER).map((one) => line('  ', one))]} />
      {list.count > 0 ? (
        <ScrollList list={list} flexBasis={LEAST_LANE_ROWS} flexShrink={0} />
      ) : (
        <Paragraph text={t`No messages yet.`} tone="faint" />
      )}
      {advice.length > 0 && <Lines lines={[rule(width), ...advice]} flexShrink={1} />}
    </Panel>
  );
}

export const ROUTES_PANE: PaneDefinition = {
  id: 'routes',
  key: '5',
  title: t`Routes`,
  purpose: t`who shares a session, and cross-talk`,
  actions: ROUTES_ACTIONS,
  component: RoutesPane,
  needsFiles: true,
  badge: (alarms) => misroutedKeys(alarms).length,
};
