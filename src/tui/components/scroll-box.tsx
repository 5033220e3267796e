import { Box } from 'ink';
import { type PropsWithChildren, type ReactElement, useState } from 'react';
import { move, settle } from './scroll.ts';
import { useHeight } from './use-height.ts';
import { useMotions } from './use-motions.ts';

/** Scrolls a short stack of components. All of them are laid out, so a long body belongs in a `ScrollList`. */
export function ScrollBox({ children }: PropsWithChildren): ReactElement {
  const [height, setHeight] = useState(0);
  const [count, setCount] = useState(0);
  const [outer, inner] = [useHeight(setHeight), useHeight(setCount)];
  const geometry = { style: 'none' as const, height, count, heightOf: () => 1 };
  const [stored, store] = useState({ cursor: 0, top: { index: 0, offset: 0 }, isFollowing: false });
  const state = settle(stored, geometry);
  useMotions((motion, times = 1) => store(move(state, motion, times, geometry, false)), outer);
  return (
    <Box
      ref={outer}
      flexDirection="column"
      flexGrow={1}
      flexBasis={0}
      overflowY="hidden"
      contentOffsetY={state.top.index}
    >
      <Box ref={inner} flexDirection="column" flexShrink={0}>
        {children}
      </Box>
    </Box>
  );
}
