import fs from 'node:fs';
import path from 'node:path';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { copyFixture, fingerprint, readJson, stateWith, storeFile, write } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

const AT = '2026-03-16T10:00:00Z';
const minutesAgo = (minutes) => Date.parse(AT) - minutes * 60_000;
const threeSessions = () =>
  stateWith(
    {},
    {
      'agent:main:dm:ann': { updatedAt: minutesAgo(1), totalTokens: 20_000, contextTokens: 200_000 },
      'agent:main:telegram:group:7': {
        updatedAt: minutesAgo(5),
        totalTokens: 150_000,
        contextTokens: 200_000,
        label: '运维群 👍',
      },
      'cron:nightly': { updatedAt: minutesAgo(90), totalTokens: 900 },
    },
  );
const selectedRow = (app) => /^> .*/m.exec(app.screen())[0];

function swapStore(state, change) {
  write(`${storeFile(state)}.tmp`, { ...readJson(storeFile(state)), ...change });
  fs.renameSync(`${storeFile(state)}.tmp`, storeFile(state));
}

test('the list shows context, state, next reset and age, aligned around wide characters', async () => {
  const app = await launch(threeSessions(), { at: AT });
  expect(selectedRow(app)).toMatch(/dm:ann .* 10% idle +1m/);
  await app.press('+');
  expect(selectedRow(app)).toMatch(/dm:ann .* 10% idle +in 18h +1m/);
  expect(app.screen()).toMatch(/cron:nightly .* dormant +each run +1h/);
  const rows = app
    .screen()
    .split('\n')
    .filter((row) => /\d[mh]$/.test(row));
  expect(rows.map((row) => stringWidth(row))).toEqual([80, 80, 80]);
});

test('filter and sort', async () => {
  const app = await launch(threeSessions(), { at: AT });
  expect(await app.press('s')).toMatch(/group:7[\s\S]*dm:ann[\s\S]*cron:nightly/);
  expect(await app.press('/', '运维', 'enter')).toContain('1 of 3 match');
  expect(selectedRow(app)).toContain('group:7');
  expect(await app.press('/', 'zzz', 'enter')).toContain('No session matches');
  expect(await app.press('esc')).toContain('cron:nightly');
});

test('the selection stays on its session while the store is swapped and the list reorders', async () => {
  const state = threeSessions();
  const app = await launch(state, { at: AT });
  await app.press('j');
  swapStore(state, { 'agent:main:dm:zed': { sessionId: 'zed', updatedAt: minutesAgo(0) } });
  await app.sees(/dm:zed/);
  expect(selectedRow(app)).toContain('group:7');
});

test('a new agent and a config edit appear by themselves', async () => {
  const state = threeSessions();
  const app = await launch(state, { at: AT });
  write(storeFile(state, 'ops'), { 'agent:ops:main': { sessionId: 'ops', updatedAt: minutesAgo(2) } });
  await app.sees(/ops\/main/);
  await app.press('+');
  write(path.join(state, 'openclaw.json'), { session: { reset: { mode: 'idle', idleMinutes: 31 } } });
  await app.sees(/dm:ann.*in 30m/);
  write(path.join(state, 'openclaw.json'), '{\n session: {{');
  await app.sees(/openclaw\.json:2 The config does not parse[\s\S]*dm:ann/);
});

test('a state directory that vanishes says so, and comes back', async () => {
  const state = copyFixture('states/2026.3.13');
  const app = await launch(state);
  fs.renameSync(state, `${state}.away`);
  await app.sees(/has been removed/);
  expect(app.screen()).not.toContain('nothing wrong');
  fs.renameSync(`${state}.away`, state);
  await app.sees(/Sessions · 21/);
});

test('raw JSON, copy and status', async () => {
  const app = await launch(threeSessions(), { at: AT });
  expect(await app.press('y')).toContain('"totalTokens": 20000');
  await app.press('esc', 'c');
  expect(app.copied).toEqual(['agent:main:dm:ann']);
  expect(await app.run('status')).toMatch(/│ main +│ jsonl +│ +3 /);
});

test.each([
  [80, 24],
  [130, 35],
  [200, 50],
  [20, 5],
])('every pane fills %ix%i exactly, and looking changes nothing', async (columns, rows) => {
  const state = copyFixture('states/2026.3.13');
  const before = fingerprint(state);
  const app = await launch(state, { columns, rows, session: 'agent:main:direct:alice' });
  for (const key of ['1', '2', '3', 'p', '4', '5', '6', '7', 'd', '?']) {
    const screen = (await app.press(key)).split('\n');
    expect(screen).toHaveLength(rows);
    expect(screen.filter((row) => stringWidth(row) > columns)).toEqual([]);
    expect(screen.join('\n')).not.toContain('CLAWSCOPE_DEBUG');
  }
  expect(fingerprint(state)).toEqual(before);
});

test('wide terminals show the list, History and Context together, and + zooms', async () => {
  const app = await launch(threeSessions(), { columns: 200, rows: 50 });
  expect(app.screen()).toMatch(/╭─ Sessions.*╭─ History.*╭─ Context/);
  expect(await app.press('2', '+')).not.toContain('─ Sessions');
});
