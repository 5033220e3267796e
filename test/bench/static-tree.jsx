// The reference for key to frame: clawscope's tree of Boxes, drawn from ready-made rows. Each key shows the next screen.
import fs from 'node:fs';
import { Box, render, Text, useInput } from 'ink';
import { useState } from 'react';

const screens = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
const DIVIDER = {
  borderStyle: 'single',
  borderTop: false,
  borderRight: false,
  borderBottom: false,
  borderDimColor: true,
  marginLeft: 1,
  paddingLeft: 1,
};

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
        {columns.map(({ width, rows }, index) => (
          <Box key={index} flexShrink={0} width={width + (index > 0 ? 2 : 0)} {...(index > 0 && DIVIDER)}>
            <Rows rows={rows} />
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
