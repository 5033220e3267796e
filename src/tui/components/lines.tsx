import { Box, type BoxProps, Text } from 'ink';
import { memo, type ReactElement } from 'react';
import { clip, wrap } from '../../view/layout.ts';
import { type Line, span, type Tone } from '../../view/line.ts';
import { paint } from '../../view/paint.ts';
import { usePane, useShell } from '../shell/contexts.ts';

// Ink measures a text again whenever it renders, so one that is the same does not.
const Painted = memo(({ text }: { text: string }): ReactElement => <Text wrap="truncate">{text || ' '}</Text>);

/** One line, cut to `width` or to the pane. It takes a `Line` and no string, so nothing unmasked can be drawn. */
export function Row({ line, width }: { line: Line; width?: number }): ReactElement {
  const pane = usePane();
  return <Painted text={paint(clip(line, width ?? pane.width), useShell().terminal.palette)} />;
}

/** A few lines. They keep their height unless `flexShrink` lets the last ones go. For many, use a `ScrollList`. */
export function Lines({ lines, ...box }: { lines: readonly Line[] } & BoxProps): ReactElement {
  const { rows } = usePane();
  return (
    <Box flexDirection="column" flexShrink={0} overflowY="hidden" {...box}>
      <Box flexDirection="column" flexShrink={0}>
        {lines.slice(0, rows).map((one, row) => (
          <Row key={row} line={one} />
        ))}
      </Box>
    </Box>
  );
}

export function Paragraph({ text, tone }: { text: string; tone?: Tone }): ReactElement {
  return <Lines lines={wrap([span(text, tone)], usePane().width)} />;
}
