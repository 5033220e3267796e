import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { documentedAdapter } from '../support/adapter.js';
import { cliJson, EXECUTABLE } from '../support/cli.ts';
import { modelServer } from '../support/model-server.ts';
import { isolatedEnv, scratch, stateWith } from '../support/state.ts';
import { eventually, stored } from './support.ts';

const waiting = async (state) => (await cliJson(state, ['outbox'])).replies;

test("the manual's adapter, killed in mid-turn, delivers each reply once it is back", {
  timeout: 120_000,
}, async () => {
  const server = await modelServer([
    { text: 'For Ines' },
    { text: 'Half a reply', breaks: 'stall' },
    { text: 'For Bob' },
  ]);
  const state = stateWith({ ...server.configFor(), session: { dmScope: 'per-peer' } });
  const adapter = await documentedAdapter(scratch(), isolatedEnv({ OPENCLAW_STATE_DIR: state }));
  onTestFinished(adapter.close);
  adapter.start();
  await adapter.post({ id: 1, from: '7', name: 'Ines', text: 'hello' });
  await eventually(async () => expect(await waiting(state)).toEqual([]));
  const interrupted = adapter.post({ id: 1, from: '8', name: 'Bob', text: 'me too' });
  await eventually(() => expect(server.requests).toHaveLength(2));
  await adapter.kill();
  adapter.start();
  expect(await interrupted).toEqual([]);
  await eventually(async () => expect(await waiting(state)).toEqual([]));
  expect(adapter.delivered).toMatchObject([
    { to: '7', text: 'For Ines' },
    { to: '8', text: 'For Bob' },
  ]);
  expect(stored(state).turns('agent:main:dm:8')).toEqual([['me too']]);
});

test('inbound finishes its turns when nobody reads its output', async () => {
  const server = await modelServer([{ text: 'One' }, { text: 'Two', pings: 3 }]);
  const state = stateWith({ ...server.configFor(), messages: { queue: { mode: 'followup', debounceMs: 0 } } });
  const child = spawn(process.execPath, [EXECUTABLE, 'inbound', '-', '--json', '--state-dir', state], {
    env: isolatedEnv(),
  });
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  child.stdin.end('{"channel":"x","peer":"1","text":"hi","odd":1}\n'.repeat(3));
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect((await waiting(state)).map(({ text }) => text)).toEqual(['One', 'Two', 'Fine.']);
});

test("the manual's adapter acknowledges only what the service accepted", async () => {
  const state = stateWith((await modelServer()).configFor());
  const adapter = await documentedAdapter(scratch(), isolatedEnv({ OPENCLAW_STATE_DIR: state }));
  onTestFinished(adapter.close);
  adapter.refused.add('7');
  adapter.start();
  for (const from of ['7', '8']) await adapter.post({ id: 1, from, text: 'hello' });
  await eventually(() => expect(adapter.delivered).toMatchObject([{ to: '8' }]));
  await eventually(async () => expect(await waiting(state)).toMatchObject([{ peer: '7' }]));
  adapter.refused.clear();
  await eventually(async () => expect(await waiting(state)).toEqual([]));
  expect(adapter.delivered).toMatchObject([{ to: '8' }, { to: '7' }]);
});
