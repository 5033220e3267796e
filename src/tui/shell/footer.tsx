import { memo, type ReactElement } from 'react';
import { textWidth } from '../../view/line.ts';
import { KeyHints } from '../components/key-hints.tsx';
import { useStore } from '../hooks/use-stores.ts';
import { keyLabel } from '../keys/key.ts';
import type { BoundAction } from '../keys/keymap.ts';
import { usePane, useShell } from './contexts.ts';

const ALWAYS_HINTED = ['palette', 'help', 'quit'];

function hintsThatFit(actions: BoundAction[], width: number): string[][] {
  const ownsKey = (action: BoundAction): boolean =>
    actions.find(({ keys }) => keys.includes(action.keys[0] ?? '')) === action;
  const usable = actions.filter((action) => action.hint && ownsKey(action) && !action.disabledReason?.());
  const hintOf = ({ keys, hint = '' }: BoundAction): string[] => [keyLabel(keys[0] ?? ''), hint];
  const always = usable.filter(({ id }) => ALWAYS_HINTED.includes(id)).map(hintOf);
  const others = usable.filter(({ id }) => !ALWAYS_HINTED.includes(id)).map(hintOf);
  while (others.length > 0 && textWidth([...others, ...always].map((hint) => hint.join(' ')).join('  ')) > width)
    others.pop();
  return [...others, ...always];
}

/** As many of the usable actions as fit. */
export const Footer = memo(function Footer(): ReactElement {
  const { width } = usePane();
  // As text, so that the same hints are the same value.
  const hints = useStore(useShell().keymap, ({ actions }) => JSON.stringify(hintsThatFit(actions, width)));
  return <KeyHints hints={JSON.parse(hints)} />;
});
