import { expect, test } from 'vitest';
import { KeyDecoder } from '../../src/tui/input/keys.ts';
import { TextInput } from '../../src/tui/input/text-input.ts';
import { GLOBAL_GROUPS, PANES } from '../../src/tui/registry.ts';
import { stateWith } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

test('keys that arrive together are told apart, and a paste that arrives in pieces is one key', () => {
  const decoder = new KeyDecoder();
  expect(decoder.push('hi\r\u001b[A\u001b[').map(({ name }) => name)).toEqual(['h', 'i', 'enter', 'up']);
  expect(decoder.push('200~q\r\n')).toEqual([]);
  expect(decoder.push('X\u001b[201~')).toEqual([{ name: 'paste', text: 'q\nX' }]);
});

test('backspace takes a whole emoji', () => {
  const input = new TextInput();
  input.insert('好👨‍👩‍👧');
  input.press({ name: 'backspace' });
  expect(input.value).toBe('好');
});

test('no two actions of one table share a key', () => {
  for (const actions of [GLOBAL_GROUPS.flatMap((group) => group.actions), ...PANES.map((pane) => pane.actions)]) {
    const keys = actions.flatMap((action) => action.keys);
    expect(keys).toEqual([...new Set(keys)]);
  }
});

test('a question that comes up while the operator types is asked once that text is sent', async () => {
  const app = await launch(stateWith({}, { 'agent:main:main': {} }));
  await app.press('i', '/status');
  const answer = app.tui.workbench.options.controller.ask('May the agent send?');
  expect(await app.press(' ')).not.toContain('May the agent send?');
  expect(await app.press('enter')).toContain('May the agent send?');
  await app.press('y');
  expect(await answer).toBe(true);
});

test('the palette runs actions by name, and a paste outside a prompt runs none', async () => {
  const app = await launch(stateWith({}, { 'agent:main:main': {} }));
  expect(await app.run('queue')).toContain('[4 Queue]');
  expect(await app.run('nonsense')).toContain('There is no command "nonsense"');
  await app.press('\u001b[200~Xyq\u001b[201~');
  expect(app.exited).toBe(false);
  await app.press('q');
  expect(app.exited).toBe(true);
});
