import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson } from '../support/cli.ts';
import { KEY, reply, sessionWith, TWO_LOGS, user } from '../support/history.ts';
import { modelServer } from '../support/model-server.ts';
import { copyFixture, fingerprint, open, scratch, transcriptFile, write } from '../support/state.ts';

const newSandbox = () => path.join(scratch(), 'sandbox');
const fork = (state, sandbox, ...words) => cliJson(state, ['session', 'fork', 'main', sandbox, ...words]);

async function historyOf(state) {
  const { messages } = await cliJson(state, ['session', 'history', 'main', '--limit', '1000']);
  return messages.map(({ id, role, text }) => ({ id, role, text }));
}
const textsOf = async (state) => (await historyOf(state)).map(({ text }) => text);

test.each(['2026.3.13', '2026.7.35', '2026.9.6'])('a fork of %s is native, with the same history', async (release) => {
  const [state, sandbox] = [copyFixture(`states/${release}`), newSandbox()];
  const before = fingerprint(state);
  expect(await fork(state, sandbox, '--read-only')).toMatchObject({ code: 0, sessionKey: KEY });
  expect(fingerprint(state)).toEqual(before);
  expect(await historyOf(sandbox)).toEqual(await historyOf(state));
  const { profile, config } = await open(sandbox);
  expect([profile.name, config.problems]).toEqual(['native', []]);
  const [original, copy] = [await cliJson(state, ['context', 'main']), await cliJson(sandbox, ['context', 'main'])];
  expect(copy).toMatchObject({
    model: original.model,
    policy: { ttl: original.policy.ttl },
    before: { chars: original.before.chars },
  });
});

test('a SQLite session, which nothing may write, is continued and compacted in its sandbox', async () => {
  const server = await modelServer([{ text: 'Carrying on.' }]);
  const [state, sandbox] = [copyFixture('states/2026.9.6'), newSandbox()];
  const { keyVariable } = await fork(state, sandbox, '--set', `models.providers.anthropic.baseUrl="${server.url}"`);
  const env = { [keyVariable]: 'key-of-the-test' };
  const preview = await cliJson(sandbox, ['context', 'main', '--request', '--message', 'Go on']);
  expect(await cliJson(sandbox, ['session', 'send', 'main', 'Go on'], { env })).toMatchObject({
    reply: 'Carrying on.',
  });
  expect(preview.messages.length).toBeGreaterThan(10);
  expect(server.requests[0].body.messages).toEqual(preview.messages);
  expect((await cliJson(sandbox, ['session', 'compact', 'main'], { env })).code).toBe(0);
  expect((await cliJson(sandbox, ['session', 'show', 'main'])).session.compactionCount).toBe(2);
});

test('a fork at a past turn ends there', async () => {
  const sandbox = newSandbox();
  await fork(sessionWith([user('One'), reply('Two'), user('Three')]), sandbox, '--turn', 'e1');
  expect(await textsOf(sandbox)).toEqual(['One', 'Two']);
});

test('history that the model no longer gets is not joined up again', async () => {
  const sandbox = newSandbox();
  await fork(sessionWith([user('Lost'), { type: 'message', parentId: 'gone', message: user('Kept') }]), sandbox);
  expect(await textsOf(sandbox)).toEqual(['Kept']);
});

test('no credential and no chat route is copied, and the copy does not expire overnight', async () => {
  const anthropic = { apiKey: 'private-key-value', baseUrl: 'https://me:private-word@proxy.test/v1?key=private' };
  const state = sessionWith(TWO_LOGS, { models: { providers: { anthropic } } }, { lastTo: 'private-chat' });
  const sandbox = newSandbox();
  await fork(state, sandbox);
  const everything = Object.keys(fingerprint(sandbox)).map((name) => fs.readFileSync(path.join(sandbox, name), 'utf8'));
  expect(everything.join()).toContain('https://proxy.test/v1');
  expect(everything.join()).not.toContain('private');
  expect((await cliJson(sandbox, ['session', 'show', 'main', '--at', '+30d'])).reset.stale).toBe(false);
});

test('a directory that is in use, or inside the state directory, is refused and left as it was', async () => {
  const [state, used] = [sessionWith(TWO_LOGS), scratch()];
  const mine = write(path.join(used, 'notes.txt'), 'mine');
  const before = [fingerprint(state), fingerprint(used)];
  for (const directory of [used, mine, state, path.join(state, 'sandbox')]) {
    expect(await fork(state, directory)).toMatchObject({ code: 3, error: { code: 'bad-sandbox' } });
  }
  expect([fingerprint(state), fingerprint(used)]).toEqual(before);
});

test('a fork that fails leaves nothing behind', async () => {
  const [state, sandbox] = [sessionWith(undefined), newSandbox()];
  write(path.join(state, 'agents/main/sessions/session-0.jsonl/a-directory'), '');
  expect((await fork(state, sandbox)).code).toBe(1);
  expect(fs.existsSync(sandbox)).toBe(false);
});

test('a fork says what it could not copy', async () => {
  const state = sessionWith([user('Lost'), { type: 'message', parentId: 'gone', message: user('Kept') }]);
  fs.appendFileSync(transcriptFile(state, KEY), 'torn\n');
  const { stdout } = await cli(state, ['session', 'fork', 'main', newSandbox()]);
  expect(stdout).toMatch(/Copied 1 message.*Left out: .* is not valid JSON.*Left out: everything before/s);
});
