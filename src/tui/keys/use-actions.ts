import { type DOMElement, measureElement } from 'ink';
import { type RefObject, useId, useLayoutEffect, useRef } from 'react';
import { t } from '../../model/language.ts';
import { usePane, useShell } from '../shell/contexts.ts';
import type { Mouse } from './key.ts';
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

/** The mouse's place within a box, if it is there. */
export function within(box: DOMElement | null, mouse: Mouse): Mouse | undefined {
  const { x = 0, y = 0, width = 0, height = 0 } = box ? measureElement(box) : {};
  const column = mouse.column - x;
  const row = mouse.row - y;
  return column >= 0 && column < width && row >= 0 && row < height ? { ...mouse, column, row } : undefined;
}

/** A ref for a Box that can be clicked. */
export function useClick(onClick: (place: Mouse) => void): RefObject<DOMElement | null> {
  const box = useRef<DOMElement>(null);
  useKeyLayer({
    onMouse(mouse) {
      const place = mouse.notches === 0 && within(box.current, mouse);
      if (place) onClick(place);
    },
  });
  return box;
}

export const BACK = { id: 'back', keys: ['escape'], label: t`Back out` };

/** Gives Esc something to undo inside the pane, before it leaves the pane. */
export function useBack(stepOut: (() => void) | false | undefined): void {
  useActions(stepOut ? [{ ...BACK, run: stepOut }] : [], undefined);
}
