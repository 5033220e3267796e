import { useId, useLayoutEffect } from 'react';
import { usePane, useShell } from '../shell/contexts.ts';
import type { Action, KeyLayer } from './keymap.ts';

/** Listens for keys while the component is on screen. */
export function useKeyLayer(layer: KeyLayer | undefined): void {
  const { keymap } = useShell();
  const owner = useId();
  useLayoutEffect(() => keymap.set(owner, layer));
  useLayoutEffect(() => () => keymap.set(owner, undefined), [keymap, owner]);
}

/** Binds a table of actions to what they act on, while the pane has the focus. */
export function useActions<Subject>(
  table: readonly Action<Subject>[],
  subject: Subject,
  { isGlobal = false } = {},
): void {
  const actions = table.map((action) => ({
    ...action,
    disabledReason: () => action.disabledReason?.(subject),
    run: () => action.run(subject),
    repeat: action.repeat && ((_: unknown, times: number) => action.repeat?.(subject, times)),
  }));
  useKeyLayer(usePane().isFocused ? { actions, isGlobal } : undefined);
}

export const BACK = { id: 'back', keys: ['escape'], label: 'Back out' };

/** Gives Esc something to undo inside the pane, before it leaves the pane. */
export function useBack(stepOut: (() => void) | false | undefined): void {
  useActions(stepOut ? [{ ...BACK, run: stepOut }] : [], undefined);
}
