import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { performBatch, proposeBatch } from '../../src/control/batch.ts';
import { targetFor } from '../../src/model/session.ts';
import { target } from '../engine/support.ts';
import { cli, cliJson } from '../support/cli.ts';
import { controlOn } from '../support/control.ts';
import { fingerprint, scratch, stateWith } from '../support/state.ts';

const entries = [{ role: 'user', content: 'hello' }];
const room = (name) => `agent:main:slack:group:${name}`;
const rooms = () =>
  stateWith(
    {},
    {
      'agent:main:main': { entries, updatedAt: 4, totalTokens: 1, contextTokens: 10 },
      ...Object.fromEntries(
        ['a', 'b', 'c'].map((name, at) => [
          room(name),
          { entries, updatedAt: 3 - at, totalTokens: 2 + at, contextTokens: 10 },
        ]),
      ),
    },
  );

test('one question lists every session, and nothing is done without an answer', async () => {
  const state = rooms();
  const before = fingerprint(state);
  const { code, stderr } = await cli(state, ['session', 'end', '--where', 'kind:group']);
  expect([code, stderr.match(/agent:\S+/g)]).toEqual([3, ['a', 'b', 'c'].map(room)]);
  for (const words of [['main', '--where', 'kind:group'], []])
    expect((await cli(state, ['session', 'end', ...words, '--yes'])).code).toBe(2);
  expect((await cli(state, ['session', 'end', '--where', 'kind:group', '--yes', '--read-only'])).code).toBe(3);
  expect(fingerprint(state)).toEqual(before);
  const { results } = await cliJson(state, ['session', 'end', '--where', 'kind:group', '--yes']);
  expect(results.map(({ sessionKey, status }) => [sessionKey, status])).toEqual(
    ['a', 'b', 'c'].map((name) => [room(name), 'done']),
  );
});

test('a session that changed after the question is refused, and stops no other', async () => {
  const { controller, look, act } = await controlOn(rooms());
  const writes = (await look()).sessions.slice(1).map((session) => ({ action: 'reset', target: targetFor(session) }));
  const planned = await proposeBatch(controller, writes);
  await act('send', { text: 'still here', wait: true }, room('b'));
  const progress = [];
  const attempts = await performBatch(controller, planned, { onProgress: (done) => progress.push(done) });
  expect(attempts.map(({ result, failure }) => result?.status ?? failure.code)).toEqual([
    'done',
    'session-changed',
    'done',
  ]);
  expect(progress).toEqual([1, 2, 3]);
});

test('the list is selected, then sorted, then cut', async () => {
  const { sessions } = await cliJson(rooms(), [
    'session',
    'list',
    '--where',
    'context<35',
    '--sort',
    'context',
    '--limit',
    '2',
  ]);
  expect(sessions.map(({ key }) => key)).toEqual([room('b'), room('a')]);
});

test('closing waits for a batch that was confirmed', async () => {
  const { controller, look, archives } = await controlOn(rooms());
  const writes = (await look()).sessions.map((session) => ({ action: 'reset', target: targetFor(session) }));
  void performBatch(controller, await proposeBatch(controller, writes));
  await controller.close('abort');
  expect(archives()).toHaveLength(4);
});

test('a state directory that was swapped under an open question is not written', async () => {
  const state = rooms();
  const { controller, propose } = await controlOn(state);
  const proposal = await propose({ action: 'reset', target: target() });
  const away = path.join(scratch(), 'away');
  fs.renameSync(state, away);
  fs.cpSync(away, state, { recursive: true });
  await expect(controller.perform(proposal)).rejects.toMatchObject({ code: 'session-changed' });
  expect(fingerprint(state)).toEqual(fingerprint(away));
});
