import fs from 'node:fs';
import { expect, test } from 'vitest';
import { HOUR } from '../../../src/model/time.ts';
import { cli, cliJson } from '../../support/cli.ts';
import { contentsOf, controlOn, filesLost } from '../../support/control.ts';
import { findingsIn, MARCH, reply, START } from '../../support/doctor.ts';
import {
  copyFixture,
  fingerprint,
  sessionsDir,
  stateWith,
  transcriptFile,
  transcriptText,
  write,
} from '../../support/state.ts';

const ANN = 'agent:main:direct:ann';
const BOB = 'agent:main:direct:bob';
const ARCHIVED = '.reset.2026-03-16T09-00-00.000Z';
const chat = (text) => [{ role: 'user', content: text }, reply(`Re: ${text}`)];
const run = (state, ...words) => cliJson(state, [...words, '--yes']);

test('after a bulk reset, each undo brings back that session and no other', async () => {
  const state = copyFixture('states/2026.3.13');
  const keys = (await run(state, 'session', 'list', '--agent', 'main')).sessions.map(({ key }) => key);
  const said = ({ id, text }) => ({ id, text });
  const histories = () =>
    Promise.all(keys.map(async (key) => (await run(state, 'session', 'history', key)).messages.map(said)));
  const before = await histories();
  await run(state, 'session', 'reset', '--where', 'agent:main');
  expect((await histories()).flat()).toEqual([]);
  for (const key of keys) await run(state, 'session', 'undo', key);
  expect(await histories()).toEqual(before);
});

test('an archive that only its time ties to a session is shown as inferred, and never brought back', async () => {
  const state = stateWith(MARCH, { [ANN]: { entries: chat('today'), updatedAt: START } });
  write(`${sessionsDir(state)}/older.jsonl${ARCHIVED}`, transcriptText(chat('whose?'), START - HOUR));
  const before = fingerprint(state);
  expect((await cli(state, ['search', 'whose'])).stdout).toMatch(/direct:ann.*inferred/);
  expect((await run(state, 'session', 'undo', ANN)).error.code).toBe('lineage-inferred');
  expect(fingerprint(state)).toEqual(before);
});

test("an archive on another row's record is not guessed to be this one's", async () => {
  const state = stateWith(MARCH, {
    [ANN]: { entries: chat('today'), updatedAt: START },
    [BOB]: { entries: chat('today'), updatedAt: START, usageFamilySessionIds: ['older'] },
  });
  write(`${sessionsDir(state)}/older.jsonl${ARCHIVED}`, transcriptText(chat('private'), START - HOUR));
  expect((await run(state, 'session', 'undo', ANN)).error.code).toBe('nothing-to-undo');
  expect((await run(state, 'session', 'undo', BOB)).sessionId).toBe('older');
});

test('an undo never takes the place of a file that a backup has put back', async () => {
  const control = await controlOn(stateWith());
  await control.send('one');
  const [file, backup] = [control.file(), fs.readFileSync(control.file())];
  await control.send('two');
  await control.act('reset');
  write(file, backup);
  const before = contentsOf(sessionsDir(control.state));
  await control.act('undo');
  expect(filesLost(before, sessionsDir(control.state))).toEqual([]);
});

test('a copy counts once in usage, search and the replay, for the session that made it', async () => {
  const entries = chat('NEEDLE');
  const state = stateWith({}, { [BOB]: { entries: [], updatedAt: 2 }, [ANN]: { entries, updatedAt: 1 } });
  const fork = transcriptText(
    [...entries, ...chat('more')].map((one, at) => ({
      ...one,
      timestamp: START + (at < 2 ? at * 1000 : 2 * HOUR + at),
    })),
  );
  write(transcriptFile(state, BOB), fork.replace('09:00:00', '10:00:00'));

  expect((await cliJson(state, ['usage'])).total.calls).toBe(2);
  expect((await cliJson(state, ['search', 'NEEDLE'])).matches.map(({ sessionKey }) => sessionKey)).toEqual([ANN, ANN]);
  expect((await cliJson(state, ['context', '--replay'])).calls).toBe(2);
  fs.rmSync(transcriptFile(state, ANN));
  expect((await cliJson(state, ['search', 'NEEDLE'])).matches.map(({ sessionKey }) => sessionKey)).toEqual([BOB, BOB]);
});

test('rewinds and undos move no count of the replay', async () => {
  const control = await controlOn(stateWith());
  await control.send('one', 'two', 'three');
  const calls = async () => (await cliJson(control.state, ['context', 'main', '--replay'])).calls;
  await control.act('rewind', { to: control.entries().find(({ message }) => message?.role === 'assistant').id });
  expect(await calls()).toBe(3);
  await control.act('undo');
  expect(await calls()).toBe(3);
});

test('a row that names a file which is gone has the transcript of its id', async () => {
  const state = stateWith(MARCH, {
    [ANN]: { entries: chat('still here'), sessionFile: '/old/0b5c1f0e-8f0a-4c57-9d0e-3a1f6f1c2b7d.jsonl' },
  });
  expect((await cliJson(state, ['session', 'history', ANN])).messages).toHaveLength(2);
  expect((await findingsIn(state)).filter(({ severity }) => severity !== 'info')).toEqual([]);
});
