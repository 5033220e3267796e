import { Box } from 'ink';
import { type ReactElement, useLayoutEffect, useMemo, useState } from 'react';
import { hasOnlyNewest } from '../../inspect/catalog.ts';
import { arrangeSessions, SORT_ORDERS, type SortOrder } from '../../inspect/sessions/order.ts';
import { needsDoctor, parseSelector, selectSessions } from '../../inspect/sessions/selector.ts';
import { sessionTree } from '../../inspect/sessions/tree.ts';
import { whyEmpty } from '../../inspect/sessions/why-empty.ts';
import { t } from '../../model/language.ts';
import { SELECTOR_TERMS, type Session } from '../../model/session.ts';
import { termFor } from '../../model/terms.ts';
import { MINUTE } from '../../model/time.ts';
import { listedKey } from '../../rules/keys.ts';
import { grouped } from '../../view/format.ts';
import { Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { useScrollList } from '../components/use-scroll-list.ts';
import { type Filter, useFilter } from '../hooks/use-filter.ts';
import { useAlarmsOf, useInstallation, useNow, useStore } from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions } from '../keys/use-actions.ts';
import { OverviewLine } from '../overview/overview-pane.tsx';
import { type Shell, usePane, useSelection, useShell } from '../shell/contexts.ts';
import { type PaneDefinition, whyNoSession } from '../shell/definitions.ts';
import { ReadingProblems } from './reading-problems.tsx';
import { SessionPreview } from './session-preview.tsx';
import { momentFor, SessionHeading, SessionListRow } from './session-row.tsx';
import { Sessionless } from './sessionless.tsx';
import { type Marks, useMarks } from './use-marks.ts';

const PREVIEW_FROM_ROWS = 18;

interface Listing {
  shell: Shell;
  session: Session | undefined;
  filter: Filter;
  cycleOrder(): void;
  marks: Marks;
  listed: readonly Session[];
}

const ACTIONS: readonly Action<Listing>[] = [
  {
    id: 'open',
    keys: ['enter'],
    label: t`Open the session's history`,
    hint: t`open`,

    disabledReason: whyNoSession,
    run: ({ shell }) => shell.show('history'),
  },
  { id: 'filter', keys: ['/'], label: t`Filter the list`, hint: t`filter`, run: ({ filter }) => filter.edit() },
  {
    id: 'sort',
    keys: ['s'],
    label: t`Sort by age, context, key or kind`,
    hint: t`sort`,
    run: ({ cycleOrder }) => cycleOrder(),
  },
  {
    id: 'mark',
    keys: [' ', 'v'],
    label: t`Mark the session. Reset, compact and the other writes then go to all that are marked`,
    hint: t`mark`,

    disabledReason: whyNoSession,
    run: ({ marks, session }) => session && marks.toggle([session]),
  },
  {
    id: 'mark-all',
    keys: ['V'],
    label: t`Mark every listed session, or none`,
    run: ({ marks, listed }) => marks.toggle(listed),
  },
  {
    id: 'copy',
    keys: ['c'],
    label: t`Copy the session key`,
    disabledReason: whyNoSession,
    run: ({ shell, session }) => shell.copy(session?.key ?? '', t`the session key`),
  },
];

/** In the demo, the space bar leads the tour. */
const DEMO_ACTIONS = ACTIONS.map((action) => ({ ...action, keys: action.keys.filter((key) => key !== ' ') }));

/** A cron run stands for its job's row. */
const isSameRow = (a: Session, b: Session): boolean => listedKey(a.key) === listedKey(b.key) && a.store === b.store;

function SessionsPane(): ReactElement {
  const shell = useShell();
  const { session } = useSelection();
  const installation = useInstallation();
  const alarmsOf = useAlarmsOf();
  const now = useNow();
  const { rows, isFramed } = usePane();
  const filter = useFilter(t`a name, words, ${SELECTOR_TERMS}`);
  const [order, setOrder] = useState<SortOrder>('age');
  const marks = useMarks();
  const selector = useMemo(() => parseSelector(filter.text.replace(/^!/, 'flagged ')), [filter.text]);
  const examined = useStore(shell.monitor, (monitor) => (needsDoctor(selector) ? monitor.examination : undefined));
  const selectedAt = selector.terms.length > 0 ? now - (now % MINUTE) + MINUTE : 0;

  const { sessions, depths } = useMemo(() => {
    const candidates = selectSessions(installation, selector, selectedAt, examined);
    return sessionTree(
      arrangeSessions(installation, candidates, selector.words.join(' '), order, shell.monitor.titles),
    );
  }, [installation, selector, selectedAt, examined, order, shell]);
  const listed = useMemo(
    () => session && (sessions.includes(session) ? session : sessions.find((one) => isSameRow(one, session))),
    [sessions, session],
  );
  const list = useScrollList<Session>({ items: sessions, style: 'row', selectedKey: listed, onMove: shell.select });

  // What is selected is never out of sight: the selection follows a filter that is typed, and otherwise ends it.
  useLayoutEffect(() => {
    if (listed || !sessions[0] || !filter.text) return;
    if (filter.isEditing) shell.select(sessions[0]);
    else filter.clear();
  });

  const cycleOrder = (): void => setOrder(SORT_ORDERS[(SORT_ORDERS.indexOf(order) + 1) % SORT_ORDERS.length] ?? 'age');
  useActions(shell.isDisposable ? DEMO_ACTIONS : ACTIONS, {
    shell,
    session,
    filter,
    cycleOrder,
    marks,
    listed: sessions,
  });

  const total = grouped(installation.sessions.length);
  const count = filter.text ? t`${grouped(sessions.length)} of ${total} match "${filter.text}"` : total;

  return (
    <Panel
      subtitle={[
        hasOnlyNewest(installation) && installation.storage === 'sqlite'
          ? '…'
          : order === 'age'
            ? count
            : t`${count} by ${termFor(order)}`,
        marks.count > 0 && t`${grouped(marks.count)} marked`,
      ]}
    >
      {!isFramed && <OverviewLine />}
      <ReadingProblems />
      {selector.words.length > 0 && <Sessionless words={selector.words.join(' ')} />}
      {sessions.length === 0 ? (
        <Paragraph text={whyEmpty(installation) ?? t`No session matches "${filter.text}". Esc clears the filter.`} />
      ) : (
        <Box
          flexDirection="column"
          flexGrow={1}
          flexBasis={isFramed ? Math.min(rows, installation.sessions.length + 1) : 0}
        >
          <SessionHeading />
          <ScrollList
            list={list}
            flexGrow={0}
            flexBasis={Math.min(rows, sessions.length)}
            row={({ item, isSelected }) => (
              <SessionListRow
                key={`${item.store} ${item.key}`}
                session={item}
                depth={depths.get(item)}
                severity={alarmsOf(item)[0]?.severity}
                now={momentFor(item, now)}
                isSelected={isSelected}
                isMarked={marks.count > 0 && marks.has(item)}
              />
            )}
          />
          {session && !isFramed && rows >= PREVIEW_FROM_ROWS && <SessionPreview session={session} />}
        </Box>
      )}
    </Panel>
  );
}

export const SESSIONS_PANE: PaneDefinition = {
  id: 'sessions',
  key: '1',
  title: t`Sessions`,
  purpose: t`the list`,
  actions: ACTIONS,
  component: SessionsPane,
};
