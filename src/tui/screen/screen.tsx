import { Box, Transform } from 'ink';
import type { ReactElement } from 'react';

/**
 * Rows that already fit. Each goes in through a Transform and not as a Text, which Ink would measure and then keep
 * in a cache that is never emptied.
 */
export function Screen({ rows, width }: { rows: readonly string[]; width: number }): ReactElement {
  return (
    <Box flexDirection="column" width={width}>
      {rows.map((text, row) => (
        <Transform key={row} transform={() => text}>
          {' '}
        </Transform>
      ))}
    </Box>
  );
}
