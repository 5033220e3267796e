import { useInput, usePaste, useStdin } from 'ink';
import { useEffect, useEffectEvent, useRef } from 'react';
import { useShell } from '../shell/contexts.ts';
import { commandName, type Key, keysOf } from './key.ts';

/** Takes Ink's input and gives each key to the dialog or the action that it is for. */
export function useKeyboard(): void {
  const shell = useShell();
  const { keymap, pacer } = shell;
  const { stdin } = useStdin();
  const waiting = useRef<Key[]>([]);

  function press(key: Key): void {
    const { dialog, actions, layers } = keymap;
    const name = commandName(key);
    shell.dismissNotice();
    if (key.wheel) for (const { onWheel } of layers) onWheel?.(key.wheel.direction, key.wheel.column);
    else if (!dialog) shell.perform(actions.find(({ keys }) => keys.includes(name)));
    else if (!dialog.press(key)) shell.perform(actions.find(({ keyInDialogs }) => keyInDialogs === name));
  }

  /** A text box takes a run of characters at once. */
  function nextKey(keys: Key[]): Key | undefined {
    const untyped = keymap.dialog?.takesText ? keys.findIndex(({ text }) => text === undefined) : 0;
    if (untyped === 0 || keys.length === 0) return keys.shift();
    const run = keys.splice(0, untyped < 0 ? keys.length : untyped);
    return { name: 'text', text: run.map(({ text }) => text).join('') };
  }

  /** A key may change who gets the next one, so each waits for React's commit. Only the last is painted. */
  async function receive(keys: Key[]): Promise<void> {
    for (const key of keys) waiting.current.push(key);
    if (pacer.hasKeysWaiting) return;
    pacer.hasKeysWaiting = true;
    for (let key = nextKey(waiting.current); key; key = nextKey(waiting.current)) {
      pacer.hurry();
      press(key);
      await shell.committed();
    }
    pacer.hasKeysWaiting = false;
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
