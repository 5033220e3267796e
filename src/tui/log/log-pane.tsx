import { type ReactElement, useMemo, useState } from 'react';
import type { LogEvent } from '../../model/event.ts';
import { t } from '../../model/language.ts';
import { havingWords } from '../../model/words.ts';
import { eventLine } from '../../view/logs.ts';
import { Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { jsonPage } from '../components/text-page.tsx';
import { type ScrollListState, useScrollList } from '../components/use-scroll-list.ts';
import { type Filter, useFilter } from '../hooks/use-filter.ts';
import { useNow } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions } from '../keys/use-actions.ts';
import { type Shell, useSelection, useShell } from '../shell/contexts.ts';
import type { PaneDefinition } from '../shell/definitions.ts';
import { useLogEvents } from './use-log-events.ts';

interface Tailing {
  shell: Shell;
  list: ScrollListState<LogEvent>;
  filter: Filter;
  toggleAll(): void;
}

const whyNoEvent = ({ list }: Tailing): string | undefined => (list.selected ? undefined : t`There is no event.`);

const ACTIONS: readonly Action<Tailing>[] = [
  {
    id: 'raw-event',
    keys: ['enter', 'y'],
    label: t`The whole event as JSON`,
    hint: t`open`,
    disabledReason: whyNoEvent,
    run: ({ shell, list }) => shell.open(jsonPage(t`Event`, list.selected)),
  },
  {
    id: 'all-events',
    keys: ['a'],
    label: t`All sessions' events, or only the selected one's`,
    hint: t`all/one`,
    run: ({ toggleAll }) => toggleAll(),
  },
  { id: 'filter', keys: ['/'], label: t`Filter the events`, hint: t`filter`, run: ({ filter }) => filter.edit() },
  {
    id: 'follow',
    keys: ['f'],
    label: t`Follow new events, or pause`,
    run: ({ list }) => list.setFollowing(!list.isFollowing),
  },
  {
    id: 'copy',
    keys: ['c'],
    label: t`Copy the event`,
    disabledReason: whyNoEvent,
    run: ({ shell, list }) => shell.copy(JSON.stringify(list.selected), t`the event`),
  },
];

/** The log as it grows: the selected session's events, or all of them. */
function LogPane(): ReactElement {
  const [shell, { session }, now] = [useShell(), useSelection(), useNow()];
  const [showsAll, setShowsAll] = useState(false);
  const filter = useFilter(t`an event, a sender, a trace id or any word`);
  const sessionKey = showsAll ? undefined : session?.key;
  const loaded = useLogEvents(sessionKey);
  const all = loaded.value?.events;
  const events = useMemo(
    () => havingWords(all ?? [], filter.text, (event) => JSON.stringify(Object.values(event))),
    [all, filter.text],
  );
  const list = useScrollList({
    items: events,
    style: 'row',
    follows: true,
    of: `${sessionKey} ${filter.text}`,
    lines: (event, width) => [eventLine(event, shell.monitor.titles, now, { showsSession: !sessionKey, width })],
  });
  useActions(ACTIONS, { shell, list, filter, toggleAll: () => setShowsAll(!showsAll) });

  const whyEmpty = all?.length
    ? t`No event matches. Esc clears the filter.`
    : `${loaded.value?.whyEmpty}${sessionKey ? t` Press a for the whole log.` : ''}`;
  return (
    <Panel
      session={showsAll ? undefined : session}
      subtitle={[
        !sessionKey && t`all sessions`,
        filter.text && `"${filter.text}"`,
        !list.isFollowing && events.length > 0 && t`paused`,
      ]}
    >
      {events.length === 0 && (all ? <Paragraph text={whyEmpty} tone="faint" /> : <Pending {...loaded} />)}
      <ScrollList list={list} />
    </Panel>
  );
}

export const LOG_PANE: PaneDefinition = {
  id: 'log',
  key: '7',
  title: t`Log`,
  purpose: t`what the gateway and clawscope did`,
  actions: ACTIONS,
  component: LogPane,
};
