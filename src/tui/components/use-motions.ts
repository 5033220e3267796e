import type { DOMElement } from 'ink';
import type { RefObject } from 'react';
import { t } from '../../model/language.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions, useKeyLayer, within } from '../keys/use-actions.ts';
import { LIST, OVERVIEW } from '../shell/arrangement.ts';
import { usePane, useShell } from '../shell/contexts.ts';
import type { Motion } from './scroll.ts';

type Move = (motion: Motion, times?: number) => void;

const WHEEL_LINES = 3;

const motion = (id: string, keys: string[], label: string, how: Motion): Action<Move> => ({
  id,
  keys,
  label,
  run: (move) => move(how),
  repeat: (move, times) => move(how, times),
});

export const MOTIONS: readonly Action<Move>[] = [
  motion('down', ['j', 'down'], t`Down`, { step: 1 }),
  motion('up', ['k', 'up'], t`Up`, { step: -1 }),
  motion('top', ['g', 'home'], t`To the start`, { edge: 'start' }),
  motion('bottom', ['G', 'end'], t`To the end`, { edge: 'end' }),
  motion('half-page-down', ['ctrl+d'], t`Half a page down`, { page: 0.5 }),
  motion('half-page-up', ['ctrl+u'], t`Half a page up`, { page: -0.5 }),
  motion('page-down', ['pagedown'], t`A page down`, { page: 1 }),
  motion('page-up', ['pageup'], t`A page up`, { page: -1 }),
];

/** The keys that move, while the pane has the focus, and the mouse, while it is over `box`. */
export function useMotions(
  move: Move,
  box: RefObject<DOMElement | null>,
  itemAt?: (row: number) => number | undefined,
): void {
  const { focus } = useShell();
  const { id, left, width, isFramed } = usePane();
  useActions(MOTIONS, move, { isGlobal: true });
  useKeyLayer({
    onMouse(mouse) {
      const place = within(box.current, mouse);
      // Only the panes on the left lie above each other.
      const isStacked = isFramed && (id === LIST || id === OVERVIEW);
      const isOverPane = isStacked ? place : mouse.column >= left && mouse.column < left + width;
      if (mouse.notches !== 0) return isOverPane && move({ scroll: mouse.notches * WHEEL_LINES });
      if (!place) return undefined;
      focus(id);
      const index = itemAt?.(place.row);
      return index !== undefined && move({ to: index });
    },
  });
}
