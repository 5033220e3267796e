import { Box } from 'ink';
import { Activity, type ReactElement, type ReactNode, useMemo, useState } from 'react';
import { NO_FILES_HINT, whyNoFiles } from '../../storage/installation.ts';
import { Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { useInstallation } from '../hooks/use-stores.ts';
import { arrange, DIVIDER_WIDTH } from './arrangement.ts';
import { PaneContext, type PaneFrame, SelectionContext, usePane } from './contexts.ts';
import type { PaneDefinition } from './definitions.ts';
import { FailureBoundary } from './failure-boundary.tsx';
import type { Navigation, Selection } from './use-navigation.ts';

const DIVIDER = {
  borderStyle: 'single',
  borderTop: false,
  borderRight: false,
  borderBottom: false,
  borderDimColor: true,
  marginLeft: 1,
  paddingLeft: 1,
} as const;

interface ColumnProps extends Omit<PaneFrame, 'left' | 'width'> {
  /** Undefined while it is hidden. */
  left?: number;
  width?: number;
  selection: Selection;
  children: ReactNode;
}

/** A pane is mounted when it is first shown. Hidden, it keeps its state, runs no effect, and hears of no change. */
function Column({ title, left, width, rows, isFocused, selection, children }: ColumnProps): ReactNode {
  const frame = useMemo(
    () => (left === undefined || width === undefined ? undefined : { title, left, width, rows, isFocused }),
    [title, left, width, rows, isFocused],
  );
  const [shown, setShown] = useState<{ frame: PaneFrame; selection: Selection }>();
  if (frame && (shown?.frame !== frame || shown.selection !== selection)) setShown({ frame, selection });
  const content = useMemo(
    () =>
      shown && (
        <Box
          flexShrink={0}
          width={shown.frame.width + (shown.frame.left > 0 ? DIVIDER_WIDTH - 1 : 0)}
          {...(shown.frame.left > 0 && DIVIDER)}
        >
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
  const places = arrange(focused, width, isZoomed);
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
  return (
    <Box flexGrow={1} flexBasis={0} overflowY="hidden">
      {[...tabbed, ...paged].map(({ id, title, element }) => (
        <Column key={id} {...places.get(id)} title={title} rows={rows} isFocused={id === focused} selection={selection}>
          {element}
        </Column>
      ))}
    </Box>
  );
}
