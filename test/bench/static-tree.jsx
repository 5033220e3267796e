// The reference for key to frame: clawscope's tree of Boxes, drawn from ready-made rows. Each key shows the next screen.
import fs from 'node:fs';
import { Box, render, Text, useInput } from 'ink';
import { useState } from 'react';

const screens = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
const FRAME = { borderStyle: 'round', borderTop: false, borderDimColor: true, paddingX: 1, overflowY: 'hidden' };

const Rows = ({ rows }) => (
  <Box flexDirection="column" flexShrink={0}>
    {rows.map((text, place) => (
      <Text key={place} wrap="truncate">
        {text || ' '}
      </Text>
    ))}
  </Box>
);

function Screen() {
  const [shown, setShown] = useState(0);
  useInput(() => setShown(shown + 1));
  const { top, columns, bottom } = screens[shown % screens.length];
  return (
    <Box flexDirection="column" width={process.stdout.columns} height={process.stdout.rows} overflowY="hidden">
      <Rows rows={top} />
      <Box flexGrow={1} flexBasis={0} overflowY="hidden">
        {columns.map(({ width, frames }, index) => (
          <Box key={index} flexDirection="column" flexShrink={0} width={width}>
            {frames.map(({ title, rows }, at) => (
              <Box key={at} flexDirection="column" flexShrink={0}>
                <Rows rows={[title]} />
                <Box {...FRAME}>
                  <Rows rows={rows} />
                </Box>
              </Box>
            ))}
          </Box>
        ))}
      </Box>
      <Rows rows={bottom} />
    </Box>
  );
}

render(<Screen />, {
  interactive: true,
  alternateScreen: true,
  incrementalRendering: true,
  maxFps: 1000,
  patchConsole: false,
});
