import { setImmediate as nextTurn } from 'node:timers/promises';
import { useInput, usePaste, useStdin } from 'ink';
import { useEffect, useEffectEvent, useRef } from 'react';
import { sumOf } from '../../model/numbers.ts';
import { useShell } from '../shell/contexts.ts';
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
    if (key.wheel) {
      const notches = sumOf(
        takeWhile(({ wheel }) => wheel?.column === key.wheel?.column),
        ({ wheel }) => wheel?.direction ?? 0,
      );
      for (const { onWheel } of layers) onWheel?.(notches, key.wheel.column);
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
  const onWheel = useEffectEvent(
    (direction: number, column: number) => void receive([{ name: 'wheel', wheel: { direction, column } }]),
  );
  useEffect(() => {
    const listener = (direction: number, column: number): void => onWheel(direction, column);
    stdin.on('wheel', listener);
    return () => void stdin.off('wheel', listener);
  }, [stdin]);
}
