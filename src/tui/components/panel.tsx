import { Box } from 'ink';
import type { ReactElement, ReactNode } from 'react';
import type { Session } from '../../model/session.ts';
import { clip, rule } from '../../view/layout.ts';
import type { Tone } from '../../view/line.ts';
import { faint, type Line, line, span, widthOf } from '../../view/line.ts';
import { sessionName } from '../../view/sessions.ts';
import { useTitleOf } from '../hooks/use-stores.ts';
import { FRAME_WIDTH } from '../shell/arrangement.ts';
import { usePane, useShell } from '../shell/contexts.ts';
import { Row } from './lines.tsx';

/** Its top is drawn apart, with the title in it. */
const FRAME = { borderStyle: 'round', borderTop: false, paddingX: 1, overflowY: 'hidden' } as const;

/** `─ title ─────`, across the pane. */
export function Rule({ title }: { title?: Line }): ReactElement {
  return (
    <Box flexShrink={0}>
      <Row line={rule(usePane().width, title)} />
    </Box>
  );
}

/** `╭─ title ─────╮` */
function frameTop(title: Line, width: number, tone: Tone): Line {
  const start = clip(line(span('╭─ ', tone), title), width - 2);
  return line(start, span(` ${'─'.repeat(Math.max(0, width - widthOf(start) - 2))}╮`, tone));
}

interface PanelProps {
  /** Named in the title, before the facts. */
  session?: Session;
  /** Empty ones are left out. */
  subtitle?: (string | false | undefined)[];
  children?: ReactNode;
}

/** A pane's title, and its parts from top to bottom. Beside other panes it has a frame, which shows the focus. */
export function Panel({ session, subtitle = [], children }: PanelProps): ReactElement {
  const { title, width, isFocused, isFramed } = usePane();
  const { palette } = useShell().terminal;
  const name = useTitleOf(session);
  const facts = line(...subtitle.map((fact) => (fact ? faint(` · ${fact}`) : undefined)));
  const start = line(span(title, isFocused ? 'focus' : 'plain'), session && faint(' · '));
  const room = width - 3 - widthOf(start) - widthOf(facts);
  const heading = line(start, session && sessionName({ key: session.key, title: name }, 0, Math.max(12, room)), facts);
  const border = { borderColor: isFocused && palette === 'colour' ? 'cyan' : undefined, borderDimColor: !isFocused };
  return (
    <Box flexDirection="column" flexShrink={0} width={isFramed ? width + FRAME_WIDTH : width}>
      <Box flexShrink={0}>
        {isFramed ? (
          <Row
            line={frameTop(heading, width + FRAME_WIDTH, isFocused ? 'accent' : 'faint')}
            width={width + FRAME_WIDTH}
          />
        ) : (
          <Row line={rule(width, heading)} />
        )}
      </Box>
      <Box flexDirection="column" flexGrow={1} {...(isFramed && { ...FRAME, ...border })}>
        {children}
      </Box>
    </Box>
  );
}
