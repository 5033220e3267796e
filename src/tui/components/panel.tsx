import { Box } from 'ink';
import type { ReactElement, ReactNode } from 'react';
import { rule } from '../../view/layout.ts';
import { faint, type Line, line, span } from '../../view/line.ts';
import { usePane } from '../shell/contexts.ts';
import { Row } from './lines.tsx';

/** `─ title ─────`, across the pane. */
export function Rule({ title }: { title?: Line }): ReactElement {
  return (
    <Box flexShrink={0}>
      <Row line={rule(usePane().width, title)} />
    </Box>
  );
}

/** A pane's title, and its parts from top to bottom. Empty parts of `subtitle` are left out. */
export function Panel({
  subtitle = [],
  children,
}: {
  subtitle?: (string | false | undefined)[];
  children?: ReactNode;
}): ReactElement {
  const { title, width, isFocused } = usePane();
  const facts = subtitle.map((fact) => (fact ? faint(` · ${fact}`) : undefined));
  return (
    <Box flexDirection="column" width={width}>
      <Rule title={line(span(title, isFocused ? 'accent' : 'plain'), ...facts)} />
      {children}
    </Box>
  );
}
