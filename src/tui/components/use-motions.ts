import type { Action } from '../keys/keymap.ts';
import { useActions, useKeyLayer } from '../keys/use-actions.ts';
import { usePane } from '../shell/contexts.ts';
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
  motion('down', ['j', 'down'], 'Down', { step: 1 }),
  motion('up', ['k', 'up'], 'Up', { step: -1 }),
  motion('top', ['g', 'home'], 'To the start', { edge: 'start' }),
  motion('bottom', ['G', 'end'], 'To the end', { edge: 'end' }),
  motion('half-page-down', ['ctrl+d'], 'Half a page down', { page: 0.5 }),
  motion('half-page-up', ['ctrl+u'], 'Half a page up', { page: -0.5 }),
  motion('page-down', ['pagedown'], 'A page down', { page: 1 }),
  motion('page-up', ['pageup'], 'A page up', { page: -1 }),
];

/** The keys that move, while the pane has the focus, and the wheel, while the pointer is over it. */
export function useMotions(move: Move): void {
  const { left, width } = usePane();
  useActions(MOTIONS, move, { isGlobal: true });
  useKeyLayer({
    onWheel: (notches, column) => column >= left && column < left + width && move({ scroll: notches * WHEEL_LINES }),
  });
}
