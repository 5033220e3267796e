import { once } from 'node:events';
import { expect, test } from 'vitest';
import { arrange, nameWidth } from '../../src/tui/shell/arrangement.ts';
import { stateWith } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

const LONG = `slack:channel:${'abcdefghij'.repeat(8)}`;

test('a wider terminal never shows less of a key', async () => {
  const app = await launch(stateWith({}, { [`agent:main:${LONG}`]: { updatedAt: 1 } }));
  const shown = [];
  for (const columns of [40, 60, 80, 100, 119, 120, 130, 159, 160, 200, 300]) {
    shown.push(/^> . (slack\S+)/m.exec(await app.resize(columns, 24))[1].length);
    expect(arrange('sessions', columns, false).get('sessions').width).toBeGreaterThan(nameWidth(columns));
  }
  expect(shown).toEqual(shown.toSorted((a, b) => a - b));
  expect(shown.at(-1)).toBeGreaterThan(shown[0]);
});

test('a resize lays the screen out again, and a hidden pane keeps its place', async () => {
  const entries = Array.from({ length: 50 }, (_, at) => ({ role: 'user', content: `message ${at}.` }));
  const app = await launch(stateWith({}, { 'agent:main:main': { entries } }));
  await app.press('2', 'k', 'k', '6');
  const wide = await app.resize(200, 50);
  expect([wide.split('\n').length, /─ Sessions.*─ Doctor/.test(wide)]).toEqual([50, true]);
  expect(await app.press('2')).toMatch(/▌.*message 47\./);
});

test('a page closes when its session is no longer selected, and the help does not', async () => {
  const app = await launch(
    stateWith({}, { 'agent:main:main': { updatedAt: 2 }, 'agent:main:dm:ann': { updatedAt: 1 } }),
    { columns: 130 },
  );
  expect(await app.press('y')).toContain('Row of agent:main:main');
  expect(await app.wheel(1, 5)).toMatch(/History · dm:ann/);
  await app.press('?');
  expect(await app.wheel(-1, 5)).toMatch(/─ Help[\s\S]*> . main/);
});

test('a message shows at once as pending, and a silent turn as thinking', async () => {
  const silent = async ({ signal }) => {
    await once(signal, 'abort');
    throw signal.reason;
  };
  const app = await launch(stateWith({}, { 'agent:main:main': { updatedAt: Date.now() } }), { script: silent });
  await app.press('i', 'first', 'enter');
  await app.sees(/operator +first\n.*assistant +thinking…/);
  expect(await app.press('second', 'enter')).toMatch(/thinking….*\n.*operator +second \(pending\)/);
});

test.each([
  ['one key', 'j'],
  ['keys that take turns', 'jkj'],
])('a flood of %s ends on the right row', async (_, keys) => {
  const rows = Array.from({ length: 40 }, (_, at) => [
    `agent:main:dm:p${at}`,
    { updatedAt: 100 - at, entries: [{ role: 'user', content: `said ${at}.` }] },
  ]);
  const app = await launch(stateWith({}, Object.fromEntries(rows)), { columns: 200, rows: 12 });
  await app.press(keys.repeat(30));
  expect(await app.press('2')).toMatch(/History · dm:p30[\s\S]*said 30\./);
});
