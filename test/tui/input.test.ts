import { expect, test, vi } from 'vitest';
import { GLOBAL_GROUPS, PANES } from '../../src/tui/registry.ts';
import { stateWith } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

test('no two actions of one table share a key', () => {
  for (const actions of [GLOBAL_GROUPS.flatMap((group) => group.actions), ...PANES.map((pane) => pane.actions)]) {
    const keys = actions.flatMap((action) => action.keys);
    expect(keys).toEqual([...new Set(keys)]);
  }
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

const ESC = '\u001b';

async function composing(text = '') {
  const app = await launch(stateWith({}, { 'agent:main:main': {} }));
  await app.press('i', text);
  return app;
}

const typedIn = (screen) => /^› (.*)$/m.exec(screen)?.[1].trim();

test('no key that the box has no use for leaves it', async () => {
  const app = await composing('draft');
  const printable = Array.from({ length: 95 }, (_, at) => String.fromCharCode(32 + at)).filter(
    (one) => !'[Obdf'.includes(one),
  );
  const others = [
    '[15~',
    '[1;3A',
    '[1;9Z',
    '[27;3;127~',
    '[I',
    '[?1;2c',
    'OP',
    `${ESC}[5~`,
    '\t',
    '\u0003',
    '[<0;3;3M',
  ];
  await app.press([...printable, ...others].map((rest) => ESC + rest).join(''), `${ESC}${ESC} `, 'backspace');
  await app.press('^n', '^x', '^g');
  expect(typedIn(await app.press(' Xy'))).toBe('draft Xy');
});

test.each([
  ['left', ['ac', 'left', 'b'], 'abc'],
  ['right', ['ac', '^a', 'right', 'b'], 'abc'],
  ['backspace over an emoji', ['好👨‍👩‍👧', 'backspace'], '好'],
  ['Alt+Backspace', ['hello wrld', `${ESC}\u007f`, 'Xavier says'], 'hello Xavier says'],
  ['Alt+Backspace in Chinese', ['你好世界', `${ESC}\u007f`], '你好'],
  ['Alt+B', ['one three', `${ESC}b`, 'two '], 'one two three'],
  ['Alt+F', ['one three', '^a', `${ESC}f`, ' two'], 'one two three'],
  ['full-width characters', ['？：ｙ'], '？：ｙ'],
])('%s edits the text', async (_, keys, expected) => {
  expect(typedIn(await (await composing()).press(...keys))).toBe(expected);
});

test('keys that arrive together each reach the part that is open by then, and full-width ones count', async () => {
  const app = await launch(stateWith({}, { 'agent:main:main': {}, 'agent:main:dm:ann': {} }));
  expect(await app.press('/ann\r\r')).toContain('History · dm:ann');
  expect(await app.press('？')).toContain('─ Help');
  expect(await app.press('：')).toContain('─ command');
});

test('the palette picks nothing destructive for the operator', async () => {
  const app = await launch(stateWith({}, { 'agent:main:main': {} }));
  expect(await app.press(':')).toMatch(/^> status/m);
  expect(await app.press('res')).not.toMatch(/^> reset/m);
  expect(await app.press('enter')).toContain('Nothing was run');
  expect(await app.press(':', 'res', 'tab', 'enter')).toContain('Reset agent:main:main?');
});

test('a write says that it is checking, and a y before it asks cancels it', async () => {
  const app = await launch(stateWith({}, { 'agent:main:main': {} }));
  const { controller } = app.stores;
  const [propose, perform] = [controller.propose.bind(controller), vi.spyOn(controller, 'perform')];
  let release = () => {};
  const released = new Promise((resolve) => (release = resolve));
  controller.propose = (write) => released.then(() => propose(write));
  app.stdin.write('X');
  await app.sees(/checking…/);
  app.stdin.write('y');
  await vi.waitUntil(() => !app.stores.loads.hasKeysWaiting);
  release();
  await app.sees(/Cancelled/);
  await app.idle();
  expect(perform).not.toHaveBeenCalled();
});
