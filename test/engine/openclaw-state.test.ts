import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { Refusal } from '../../src/model/errors.ts';
import { cliJson } from '../support/cli.ts';
import { modelServer } from '../support/model-server.ts';
import { copyFixture, fingerprint, readJson, sessionsDir, stateWith, storeFile, write } from '../support/state.ts';
import { engineOn, MAIN, stored } from './support.ts';

const ALICE = 'agent:main:direct:alice';

async function recorded(release, { hasModel = true, ...options } = {}) {
  const [state, server] = [copyFixture(`states/${release}`), await modelServer()];
  write(path.join(state, 'openclaw.json'), hasModel ? server.configFor() : {});
  const engine = await engineOn(state, { script: null, ...options });
  engine.clock.now = engine.row(ALICE).updatedAt + 1000;
  return engine;
}

describe.each(['2026.3.13', '2026.7.35'])('in the files of OpenClaw %s', (release) => {
  test('a send hangs from the tip, and keeps every other row and unknown field', async () => {
    const engine = await recorded(release);
    const [{ [ALICE]: row, ...others }, tip] = [readJson(storeFile(engine.state)), engine.entries(ALICE).at(-1)];
    expect(await engine.send('hello', ALICE)).toMatchObject({
      reply: 'Fine.',
      note: expect.stringContaining('not delivered'),
    });
    const { sessionId, skillsSnapshot, origin, deliveryContext } = row;
    expect(readJson(storeFile(engine.state))).toEqual({
      ...others,
      [ALICE]: expect.objectContaining({ sessionId, skillsSnapshot, origin, deliveryContext }),
    });
    const [user, assistant] = engine.entries(ALICE).slice(-2);
    expect([user.parentId, assistant.parentId]).toEqual([tip.id, user.id]);
    expect(fs.existsSync(path.join(engine.state, 'clawscope.json'))).toBe(false);
  });

  test('/compact runs no flush, as in that release', async () => {
    const engine = await recorded(release);
    await engine.act('compact', ALICE);
    expect(engine.entries(ALICE).at(-1)).toMatchObject({ type: 'compaction', summary: 'Fine.' });
    expect(engine.row(ALICE)).not.toHaveProperty('memoryFlushAt');
  });
});

test('scripted replies are refused, whichever rules are asked for', async () => {
  const engine = await engineOn(copyFixture('states/2026.7.35'), { rules: 'native' });
  const before = fingerprint(engine.state);
  await expect(engine.send('hello')).rejects.toMatchObject({ code: 'scripted-model' });
  await expect(engine.act('compact')).rejects.toMatchObject({ code: 'scripted-model' });
  expect([engine.calls, fingerprint(engine.state)]).toEqual([[], before]);
});

test('with no model, a summary is extractive only when asked for', async () => {
  const engine = await recorded('2026.7.35', { hasModel: false });
  await expect(engine.act('compact', ALICE)).rejects.toMatchObject({ hint: expect.stringContaining('--extractive') });
  await expect(engine.send('hi', ALICE)).rejects.toMatchObject({ hint: expect.stringContaining('auth-profiles.json') });
  expect((await engine.act('compact', ALICE, { extractive: true })).status).toBe('done');
});

test('a transcript that a living process has locked is left alone', async () => {
  const engine = await recorded('2026.3.13');
  write(`${engine.file(ALICE)}.lock`, { pid: process.ppid, createdAt: new Date().toISOString() });
  await expect(engine.send('hello', ALICE)).rejects.toThrow(`locked by process ${process.ppid}`);
});

test("a message waits for OpenClaw's lock on the store, and one that gives up is not run later", async () => {
  const engine = await recorded('2026.3.13');
  const lock = write(`${storeFile(engine.state)}.lock`, { pid: process.ppid, createdAt: new Date().toISOString() });
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 1000));
  const refused = engine.send('refused', ALICE).finally(() => clock.mockRestore());
  await expect(refused).rejects.toThrow(`locked by process ${process.ppid}`);
  setTimeout(fs.rmSync, 100, lock);
  await engine.send('patient', ALICE);
  expect(engine.said(ALICE).filter((text) => ['refused', 'patient'].includes(text))).toEqual(['patient']);
});

test('once a gateway has started, not another byte goes into its sessions', async () => {
  let [checks, atTakeover] = [0];
  const assertNoGateway = () => {
    if (++checks < 4) return;
    atTakeover ??= fingerprint(sessionsDir(engine.state));
    throw new Refusal('state-owned', 'A gateway has taken over.', '');
  };
  const engine = await recorded('2026.7.35', { assertNoGateway });
  await expect(engine.send('hello', ALICE)).rejects.toMatchObject({ code: 'state-owned', exitCode: 3 });
  expect([engine.said(ALICE).at(-1), fingerprint(sessionsDir(engine.state))]).toEqual(['hello', atTakeover]);
});

test('a damaged store is rebuilt only where the marker says that the directory is native', async () => {
  const state = stateWith({}, { [MAIN]: { entries: [{ role: 'user', content: 'hi' }] } });
  write(storeFile(state), '{"agent:main:ma');
  const before = fingerprint(state);
  expect((await cliJson(state, ['session', 'new', 'main'])).error.code).toBe('corrupt-store');
  expect(fingerprint(state)).toEqual(before);
});

test('the command line asks before it writes there', async () => {
  const state = copyFixture('states/2026.7.35');
  expect(await cliJson(state, ['session', 'reset', ALICE])).toMatchObject({
    code: 3,
    error: { hint: expect.stringContaining("OpenClaw's files") },
  });
  const { sessionId } = await cliJson(state, ['session', 'reset', ALICE, '--yes']);
  expect(stored(state).row(ALICE).usageFamilySessionIds.at(-1)).toBe(sessionId);
});
