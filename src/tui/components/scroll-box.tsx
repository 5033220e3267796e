import { Box, type DOMElement, useBoxMetrics } from 'ink';
import { type PropsWithChildren, type ReactElement, useRef, useState } from 'react';
import { move, settle } from './scroll.ts';
import { useMotions } from './use-motions.ts';

/** Scrolls a short stack of components. All of them are laid out, so a long body belongs in a `ScrollList`. */
export function ScrollBox({ children }: PropsWithChildren): ReactElement {
  const [outer, inner] = [useRef<DOMElement>(null), useRef<DOMElement>(null)];
  const geometry = {
    style: 'none' as const,
    height: useBoxMetrics(outer).height,
    count: useBoxMetrics(inner).height,
    heightOf: () => 1,
  };
  const [stored, store] = useState({ cursor: 0, top: { index: 0, offset: 0 }, isFollowing: false });
  const state = settle(stored, geometry);
  useMotions((motion) => store(move(state, motion, geometry, false)));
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
