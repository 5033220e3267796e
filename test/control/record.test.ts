import path from 'node:path';
import { expect, test } from 'vitest';
import { LogReader } from '../../src/inspect/logs/reader.ts';
import { MAIN, target } from '../engine/support.ts';
import { cliJson } from '../support/cli.ts';
import { controlWithServer } from '../support/control.ts';
import { fingerprint, readJsonLines, scratch, stateWith } from '../support/state.ts';

test.each([
  ['native state', {}, true],
  ["OpenClaw's state", { meta: { lastTouchedVersion: '2026.7.35' } }, false],
])('every write to %s is in the log, without its text', async (_, config, isInside) => {
  const control = await controlWithServer(config);
  await control.send('a private word', '/reset');
  const stale = await control.propose({ action: 'undo', target: target() });
  await control.act('undo');
  await control.controller.perform(stale).catch(() => {});
  const events = await new LogReader(await control.look(), { limit: 100, matching: /"write\./ }).read();
  expect(events.map(({ event, route, sessionKey, outcome }) => [event, route, sessionKey, outcome])).toEqual([
    ['write.send', 'engine', MAIN, 'done'],
    ['write.send', 'engine', MAIN, 'done'],
    ['write.undo', 'engine', MAIN, 'done'],
    ['write.undo', 'engine', MAIN, 'refused'],
  ]);
  expect(JSON.stringify(events)).not.toContain('private');
  expect('logs/writes.log' in fingerprint(control.state)).toBe(isInside);
});

test('a new state directory and a sandbox each start their record with how they came to be', async () => {
  const [state, sandbox] = ['state', 'sandbox'].map((name) => path.join(scratch(), name));
  const events = (directory) => readJsonLines(path.join(directory, 'logs/writes.log')).map(({ event }) => event);
  await cliJson(state, ['init']);
  expect(events(state)).toEqual(['write.init']);
  const original = stateWith({}, { 'agent:main:main': { entries: [{ role: 'user', content: 'hello' }] } });
  await cliJson(original, ['session', 'fork', 'main', sandbox]);
  expect(events(sandbox)).toEqual(['write.fork']);
});
