import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { DAY } from '../../src/model/time.ts';
import { cliJson } from '../support/cli.ts';
import { KEY, reply, START, sessionWith, user } from '../support/history.ts';
import { scratch, stateWith, transcriptFile, transcriptText, write } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

test('enter jumps to the match, even in an archive, and ^f opens the box again, over the others', async () => {
  const filler = Array.from({ length: 80 }, (_, at) => reply(`later ${at}`));
  const state = stateWith(
    {},
    {
      [KEY]: { updatedAt: 2, entries: [user('Hello')] },
      'agent:main:zoo': { updatedAt: 1, entries: [user('the zebra escaped'), ...filler] },
    },
  );
  write(`${transcriptFile(state, KEY)}.reset.2026-03-01T00-00-00.000Z`, transcriptText([user('an old zebra')]));
  const app = await launch(state);
  expect(await app.press('^f', 'ZEBRA', 'enter')).toMatch(/2 matches[\s\S]*zoo[\s\S]*main · before a reset/);
  expect(await app.press('enter')).toMatch(/History · zoo[\s\S]*▌.*the zebra escaped/);
  expect(await app.press('^f', 'esc', 'j', 'enter')).toMatch(/Archive[\s\S]*▌.*an old zebra/);
  expect(await app.press('^f', '/zebra es+/', 'enter')).toContain('1 match');
  expect(await app.press('/', 'okapi', 'enter')).toContain('No transcript, archive or memory file holds that.');
});

test('esc stops a runaway pattern while the keys keep working', async () => {
  const app = await launch(sessionWith([user(`${'a'.repeat(60)}!`)]));
  await app.press('^f', '/(a+)+$/');
  app.stdin.write('\r');
  await app.sees(/esc stops/);
  expect(await app.press('esc')).toContain('0 matches · stopped');
});

test("s regroups, and enter opens the costliest session's context", async () => {
  const tokens = { input: 400, output: 1000, cacheRead: 600 };
  const call = (day, total) => reply('Done', { timestamp: START + day * DAY, usage: { ...tokens, cost: { total } } });
  const rows = {
    [KEY]: { updatedAt: 2, entries: [call(0, 0.5), call(2)] },
    'agent:ops:main': { updatedAt: 1, entries: [call(0, 0.5), call(2, 0.5), call(2, 0.5)] },
  };
  const app = await launch(stateWith({}, rows));
  expect(await app.press('U')).toMatch(/│ \$2\.02 │ +60% │ +10k │[\s\S]*> ops\/main/);
  expect(await app.press('s')).toMatch(/> 2026-03-18/);
  expect(await app.press('s', 's')).toMatch(/by agent[\s\S]*> ops /);
  expect(await app.press('s', 's', 's', 'enter')).toContain('Context · ops/main');
});

test('the TUI exports the selected session', async () => {
  const file = path.join(scratch(), 'shared.md');
  const app = await launch(sessionWith([user('My password: hunter2222')]));
  expect(await app.press(':', 'export', 'enter', '^u', file, 'enter')).toContain('Wrote');
  expect(fs.readFileSync(file, 'utf8')).toContain('> My password: [redacted]');
});

test('the palette forks at the turn that was picked in History', async () => {
  const sandbox = path.join(scratch(), 'sandbox');
  const app = await launch(sessionWith([user('One'), reply('Two'), user('Three')]));
  await app.press('2', 'k', 'T');
  expect(await app.run('fork')).toContain('fork main at the picked turn into');
  expect(await app.press('^u', sandbox, 'enter')).toContain('Copied 2 messages');
  const { messages } = await cliJson(sandbox, ['session', 'history', 'main']);
  expect(messages.map(({ text }) => text)).toEqual(['One', 'Two']);
});
