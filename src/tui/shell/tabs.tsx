import { Box } from 'ink';
import { memo, type ReactElement } from 'react';
import { faint, type Line, line, span, widthOf } from '../../view/line.ts';
import { Row } from '../components/lines.tsx';
import { useStore } from '../hooks/use-stores.ts';
import { useClick } from '../keys/use-actions.ts';
import { OVERVIEW } from './arrangement.ts';
import { usePane, useShell } from './contexts.ts';
import type { PaneDefinition } from './definitions.ts';

interface TabsProps {
  panes: readonly PaneDefinition[];
  current: string;
  /** The title of what lies over the panes. */
  page?: string;
}

const bracketed = (text: string, badge?: Line): Line => line(span(`[${text}`, 'focus'), badge, span(']', 'focus'));

/** What is open stands in brackets. Where the names do not all fit, those on the right go first. */
export const Tabs = memo(function Tabs({ panes, current, page }: TabsProps): ReactElement {
  const shell = useShell();
  const { width } = usePane();
  const alarms = useStore(shell.monitor, (monitor) => monitor.alarms);
  const tabbed = panes.filter(({ id }) => id !== OVERVIEW);
  const extra = page ?? (current === OVERVIEW ? panes.find(({ id }) => id === OVERVIEW)?.title : undefined);
  const labelsNaming = (named: number): Line[] => [
    ...tabbed.map(({ id, key, title, badge }, index) => {
      const count = badge?.(alarms) ?? 0;
      const mark = line(count > 0 && span(` !${count > 99 ? '99+' : count}`, 'warn'));
      if (id === current && extra === undefined) return bracketed(`${key} ${title}`, mark);
      return line(` ${key}`, index < named && ` ${title}`, mark, ' ');
    }),
    ...(extra === undefined ? [] : [line(faint('│'), bracketed(extra))]),
  ];
  let named = tabbed.length;
  while (named > 0 && widthOf(labelsNaming(named).flat()) > width + 1) named--;
  const labels = labelsNaming(named);

  const box = useClick(({ column }) => {
    const clicked = tabbed.find((_, index) => column < widthOf(labels.slice(0, index + 1).flat()));
    if (clicked) shell.show(clicked.id);
  });
  return (
    <Box ref={box} flexShrink={0} height={1}>
      <Row line={labels.flat()} width={width + 1} />
    </Box>
  );
});
