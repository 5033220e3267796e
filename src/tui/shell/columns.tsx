import { Box, type BoxProps } from 'ink';
import { Activity, type ReactElement, type ReactNode, useMemo, useState } from 'react';
import type { Titles } from '../../inspect/sessions/titles.ts';
import { NO_FILES_HINT, whyNoFiles } from '../../storage/installation.ts';
import { widthOf } from '../../view/line.ts';
import { sessionName } from '../../view/sessions.ts';
import { Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { useInstallation, useStore } from '../hooks/use-stores.ts';
import type { Place } from './arrangement.ts';
import { arrange, LIST, OVERVIEW } from './arrangement.ts';
import { PaneContext, type PaneFrame, SelectionContext, usePane, useShell } from './contexts.ts';
import type { PaneDefinition } from './definitions.ts';
import { FailureBoundary } from './failure-boundary.tsx';
import type { Navigation, Selection } from './use-navigation.ts';

/** Names are measured on about as many sessions as a screen holds. */
const MEASURED_SESSIONS = 60;

interface ColumnProps extends Omit<PaneFrame, keyof Place>, Partial<Place> {
  selection: Selection;
  children: ReactNode;
}

/** Beside the other panes, the list takes the rows that it needs, and the overview gets the rest. */
function boxFor({ id, isFramed, rows }: PaneFrame): BoxProps {
  if (isFramed && id === LIST) return { flexShrink: 1, minHeight: 0 };
  if (isFramed && id === OVERVIEW)
    return { flexGrow: 1, flexShrink: 0, flexBasis: Math.min(16, Math.floor(rows * 0.4)) };
  return id === LIST || id === OVERVIEW ? { flexGrow: 1, flexBasis: 0 } : { flexShrink: 0 };
}

/** A pane is mounted when it is first shown. Hidden, it keeps its state, runs no effect, and hears of no change. */
function Column({
  id,
  title,
  left,
  width,
  isFramed = false,
  isZoomed,
  rows,
  isFocused,
  selection,
  children,
}: ColumnProps): ReactNode {
  const frame = useMemo(
    () =>
      left === undefined || width === undefined
        ? undefined
        : { id, title, left, width, isFramed, isZoomed, rows, isFocused },
    [id, title, left, width, isFramed, isZoomed, rows, isFocused],
  );
  const [shown, setShown] = useState<{ frame: PaneFrame; selection: Selection }>();
  if (frame && (shown?.frame !== frame || shown.selection !== selection)) setShown({ frame, selection });
  const content = useMemo(
    () =>
      shown && (
        <Box {...boxFor(shown.frame)}>
          <SelectionContext value={shown.selection}>
            <PaneContext value={shown.frame}>
              <FailureBoundary triesAgainFor={shown}>{children}</FailureBoundary>
            </PaneContext>
          </SelectionContext>
        </Box>
      ),
    [shown, children],
  );
  return useMemo(() => content && <Activity mode={frame ? 'visible' : 'hidden'}>{content}</Activity>, [content, frame]);
}

const measured = new WeakMap<Titles, number>();

function namesWidth(titles: Titles): number {
  const widths = (): number[] =>
    titles.sessions
      .slice(0, MEASURED_SESSIONS)
      .map((one) => widthOf(sessionName({ key: one.key, title: titles.of(one) })));
  if (!measured.has(titles)) measured.set(titles, Math.max(0, ...widths()));
  return measured.get(titles) ?? 0;
}

/** The panes and pages that are on screen, side by side. */
export function Columns({
  panes,
  navigation,
}: {
  panes: readonly PaneDefinition[];
  navigation: Navigation;
}): ReactElement {
  const { width, rows } = usePane();
  const { selection, paneId, pages, keptPages, isZoomed } = navigation;
  const noFiles = whyNoFiles(useInstallation());
  const focused = pages.at(-1)?.title ?? paneId;
  const names = useStore(useShell().monitor, ({ titles }) => namesWidth(titles));
  const places = arrange(focused, width, isZoomed, names);
  const tabbed = useMemo(
    () =>
      panes.map(({ id, title, needsFiles, component: Pane }) => {
        const instead = needsFiles && noFiles && <Paragraph text={`${noFiles} ${NO_FILES_HINT}`} />;
        return { id, title, element: instead ? <Panel>{instead}</Panel> : <Pane /> };
      }),
    [panes, noFiles],
  );
  const paged = [...new Map([...keptPages, ...pages].map((page) => [page.title, page])).values()].map((page) => ({
    ...page,
    id: page.title,
  }));
  const columns = [...tabbed, ...paged].map(({ id, title, element }) => (
    <Column
      key={id}
      {...places.get(id)}
      id={id}
      title={title}
      rows={rows}
      isFocused={id === focused}
      selection={selection}
    >
      {element}
    </Column>
  ));
  const isLeft = ({ key }: ReactElement): boolean => key === LIST || key === OVERVIEW;
  return (
    <Box flexGrow={1} flexBasis={0} overflowY="hidden">
      <Box flexDirection="column" flexShrink={0}>
        {columns.filter(isLeft)}
      </Box>
      {columns.filter((column) => !isLeft(column))}
    </Box>
  );
}
