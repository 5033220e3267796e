import { setImmediate as nextTurn } from 'node:timers/promises';
import { useInput, usePaste, useStdin } from 'ink';
import { useEffect, useEffectEvent, useRef } from 'react';
import { sumOf } from '../../model/numbers.ts';
import { useShell } from '../shell/contexts.ts';
import type { Mouse } from './key.ts';
import { commandName, type Key, keysOf } from './key.ts';

/** Takes Ink's input and gives each key to the dialog or the action that it is for. */
export function useKeyboard(): void {
  const shell = useShell();
  const { keymap, loads } = shell;
  const { stdin } = useStdin();
  const waiting = useRef<Key[]>([]);

  /** Takes the first key, and with it those after it that can be handled at once. */
  function pressNext(keys: Key[], key: Key): void {
    const { dialog, actions, layers } = keymap;
    const name = commandName(key);
    const action = dialog
      ? actions.find(({ keyInDialogs }) => keyInDialogs === name)
      : actions.find((one) => one.keys.includes(name));
    const takeWhile = (isAlike: (other: Key) => boolean): Key[] => {
      const end = keys.findIndex((other) => !isAlike(other));
      return keys.splice(0, end < 0 ? keys.length : end);
    };
    shell.dismissNotice();
    if (key.mouse?.notches) {
      const { column, row } = key.mouse;
      const turns = takeWhile(({ mouse }) => mouse?.column === column && mouse.row === row && mouse.notches !== 0);
      const notches = sumOf(turns, ({ mouse }) => mouse?.notches ?? 0);
      if (notches !== 0) for (const { onMouse } of layers) onMouse?.({ column, row, notches });
    } else if (key.mouse) {
      keys.shift();
      // A dialog's target is what was selected when it opened.
      if (!dialog) for (const { onMouse } of layers) onMouse?.(key.mouse);
    } else if (dialog?.takesText && key.text !== undefined) {
      dialog.press({
        name: 'text',
        text: takeWhile(({ text }) => text !== undefined)
          .map(({ text }) => text)
          .join(''),
      });
    } else if (action?.repeat) action.repeat(undefined, takeWhile((other) => other.name === key.name).length);
    else {
      keys.shift();
      if (!dialog?.press(key)) shell.perform(action);
    }
  }

  /** A key may change who gets the next one, so each waits for React's commit. Only the last is painted. */
  async function receive(keys: Key[]): Promise<void> {
    for (const key of keys) waiting.current.push(key);
    if (loads.hasKeysWaiting) return;
    loads.hasKeysWaiting = true;
    for (let [key] = waiting.current; key; [key] = waiting.current) {
      pressNext(waiting.current, key);
      await shell.committed();
      // What the commit's effects set gets a commit of its own. React counts those that follow without a pause.
      await nextTurn();
    }
    loads.hasKeysWaiting = false;
  }

  useInput((input, flags) => void receive(keysOf(input, flags)));
  usePaste((text) => void receive(text ? [{ name: 'paste', text: text.replace(/\r\n?/g, '\n') }] : []));
  const onMouse = useEffectEvent((mouse: Mouse) => void receive([{ name: 'mouse', mouse }]));
  useEffect(() => {
    const listener = (mouse: Mouse): void => onMouse(mouse);
    stdin.on('mouse', listener);
    return () => void stdin.off('mouse', listener);
  }, [stdin]);
}
