import { Box } from 'ink';
import { memo, type ReactElement } from 'react';
import { type Line, line, span, widthOf } from '../../view/line.ts';
import { Row } from '../components/lines.tsx';
import { useStore } from '../hooks/use-stores.ts';
import { usePane, useShell } from './contexts.ts';
import type { PaneDefinition } from './definitions.ts';

/** Where they do not all fit, only the current tab has its name. */
export const Tabs = memo(function Tabs({
  panes,
  current,
}: {
  panes: readonly PaneDefinition[];
  current: string;
}): ReactElement {
  const { width } = usePane();
  const alarms = useStore(useShell().monitor, (monitor) => monitor.alarms);
  const counts = panes.map(({ badge }) => badge?.(alarms) ?? 0);
  const labels = (named: boolean): Line[] =>
    panes.map(({ id, title }, index) => {
      const count = counts[index] ?? 0;
      const badge = count > 0 && span(` !${count > 99 ? '99+' : count}`, 'warn');
      if (id === current) return line(span(`[${index + 1} ${title}`, 'accent'), badge, span(']', 'accent'));
      return line(` ${index + 1}`, named && ` ${title}`, badge, index < panes.length - 1 && ' ');
    });
  return (
    <Box flexShrink={0} height={1} overflowX="hidden">
      {labels(widthOf(labels(true).flat()) <= width).map((label, index) => (
        <Box key={panes[index]?.id} flexShrink={0}>
          <Row line={label} />
        </Box>
      ))}
    </Box>
  );
});
