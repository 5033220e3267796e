import { expect, test } from 'vitest';
import { LogReader } from '../../src/inspect/logs/reader.ts';
import { MAIN, target } from '../engine/support.ts';
import { controlWithServer } from '../support/control.ts';
import { fingerprint } from '../support/state.ts';

test.each([
  ['native state', {}, true],
  ["OpenClaw's state", { meta: { lastTouchedVersion: '2026.7.35' } }, false],
])('every write to %s is in the log, without its text', async (_, config, isInside) => {
  const control = await controlWithServer(config);
  await control.send('a private word', '/reset');
  const stale = await control.propose({ action: 'undo', target: target() });
  await control.act('undo');
  await control.controller.perform(stale).catch(() => {});
  const events = await new LogReader(await control.look(), { limit: 100, containing: '"write.' }).read();
  expect(events.map(({ event, route, sessionKey, outcome }) => [event, route, sessionKey, outcome])).toEqual([
    ['write.send', 'engine', MAIN, 'done'],
    ['write.send', 'engine', MAIN, 'done'],
    ['write.undo', 'engine', MAIN, 'done'],
    ['write.undo', 'engine', MAIN, 'refused'],
  ]);
  expect(JSON.stringify(events)).not.toContain('private');
  expect('logs/writes.log' in fingerprint(control.state)).toBe(isInside);
});
