import { once } from 'node:events';
import { expect, test } from 'vitest';
import { KEY_GROUPS } from '../../src/tui/registry.ts';
import { stateWith } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

const NAMED = { label: 'Wilhelmina Featherstone', updatedAt: 1, totalTokens: 79_000, contextTokens: 100_000 };

test('no width hides a name or how full its context is, and the footer always has the four writes', async () => {
  const app = await launch(stateWith({}, { 'agent:main:slack:channel:c0123456789': NAMED }));
  for (const columns of [60, 80, 100, 119, 120, 130, 160, 199, 200, 300]) {
    const screen = await app.resize(columns, 24);
    expect(screen).toMatch(/Wilhelmina Featherstone[^│\n]*█[^│\n]* \d+%/);
    expect(screen.split('\n').at(-1)).toMatch(/^i send {2}\^n new {2}X reset {2}C compact .*\? help/);
  }
});

test('the list is as narrow as its names allow', async () => {
  const widthFor = async (key, row) =>
    (await launch(stateWith({}, { [key]: row }), { columns: 140 })).screen().match(/╭─ Sessions.*?╮/)[0].length;
  expect(await widthFor('agent:main:main', { updatedAt: 1 })).toBeLessThan(await widthFor('agent:main:dm:a', NAMED));
});

test('the tabs show the page that is open, and a click opens a tab or selects a row', async () => {
  const state = stateWith({}, { 'agent:main:main': { updatedAt: 2 }, 'agent:main:dm:ann': { updatedAt: 1 } });
  const app = await launch(state, { columns: 130, rows: 30 });
  expect(await app.press('U')).toMatch(/^ 1 Sessions .*\[Usage\]/m);
  expect(await app.click('4 Queue')).toContain('[4 Queue]');
  expect(await app.click('dm:ann')).toMatch(/\[4 Queue\][\s\S]*dm:ann \(selected\)/);
  await app.press('X');
  expect(await app.click('2 History')).toMatch(/\[4 Queue\][\s\S]*Reset agent:main:dm:ann\?/);
});

test('a letter has one meaning, and one that writes belongs to one action', () => {
  const actions = KEY_GROUPS.flatMap((group) => group.actions);
  const idsOf = (key) => [...new Set(actions.filter(({ keys }) => keys.includes(key)).map(({ id }) => id))].sort();
  const letters = [...new Set(actions.flatMap(({ keys }) => keys))].filter((key) => /^[a-z]$/i.test(key));
  const shared = Object.fromEntries(letters.map((key) => [key, idsOf(key)]).filter(([, ids]) => ids.length > 1));
  expect(shared).toEqual({
    a: ['all-events', 'all-routes', 'results', 'scope'],
    c: ['copy', 'copy-fix'],
    e: ['policy', 'what-if'],
    s: ['group', 'sort'],
    t: ['clock', 'simulate'],
    x: ['acknowledge', 'dismiss'],
    y: ['raw', 'raw-entry', 'raw-event', 'request'],
  });
  const writing = actions.filter(({ isDestructive }) => isDestructive).flatMap(({ keys }) => keys);
  const harmless = actions.filter(({ isDestructive }) => !isDestructive).flatMap(({ keys }) => keys);
  expect(writing.filter((key) => harmless.includes(key))).toEqual([]);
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
