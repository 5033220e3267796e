import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cli, cliJson, EXECUTABLE, spawnCli } from '../support/cli.ts';
import {
  copyFixture,
  isolatedEnv,
  sessionsDir,
  stateWith,
  transcriptFile,
  transcriptText,
  write,
} from '../support/state.ts';

const MAIN = 'agent:main:main';
const user = (content) => ({ role: 'user', content });
const withEntries = (entries, row = {}) => stateWith({}, { [MAIN]: { entries, ...row } });
const history = (state, ...words) => cliJson(state, ['session', 'history', 'main', ...words]);
const textsIn = async (state, ...words) => (await history(state, ...words)).messages.map(({ text }) => text);

test('only the active branch is shown', async () => {
  const retry = { type: 'message', parentId: 'e0', message: user('second try') };
  const state = withEntries([user('question'), user('abandoned'), retry, user('after')]);
  expect(await textsIn(state)).toEqual(['question', 'second try', 'after']);
  expect(await textsIn(state, '--limit', '2')).toEqual(['second try', 'after']);
});

test('history reads past a compaction, and marks it', async () => {
  const compaction = { type: 'compaction', summary: 'in short', firstKeptEntryId: 'e0', tokensBefore: 9000 };
  const { messages } = await history(withEntries([user('old'), compaction, user('new')]));
  expect(messages.map(({ type, text }) => `${type} ${text}`)).toEqual([
    'message old',
    'compaction in short',
    'message new',
  ]);
});

test('a torn line is shown in place, and what lies before it still reads', async () => {
  const state = withEntries([user('one'), user('two'), user('three')]);
  const file = transcriptFile(state, MAIN);
  write(file, fs.readFileSync(file, 'utf8').replace(/"two".*/, '"tw'));
  const { messages, damaged } = await history(state);
  expect(messages).toMatchObject([{ text: 'one', behindGap: true }, { text: 'three' }]);
  expect(damaged).toMatchObject([{ file, cause: 'is not valid JSON' }]);
  expect((await cli(state, ['session', 'history', 'main'])).stdout).toMatch(
    /one[\s\S]*broken chain[\s\S]*not valid JSON[\s\S]*three/,
  );
});

test('an entry nested past the limit is a damaged line, for every command that reads it', async () => {
  const call = { type: 'toolCall', id: 'c', name: 'exec', arguments: 'DEEP' };
  const state = withEntries([user('one'), { role: 'assistant', content: [call] }, user('three')]);
  const file = transcriptFile(state, MAIN);
  write(file, fs.readFileSync(file, 'utf8').replace('"DEEP"', '['.repeat(9000) + ']'.repeat(9000)));
  expect((await history(state)).damaged).toMatchObject([{ cause: 'nests over 1000 levels deep' }]);
  for (const command of ['session export main', 'context main', 'search three']) {
    expect(await cli(state, command.split(' ')), command).toMatchObject({ code: 0 });
  }
});

test('a parent loop ends', async () => {
  const state = withEntries([{ type: 'message', parentId: 'e1', message: user('one') }, user('two')]);
  expect(await textsIn(state)).toEqual(['one', 'two']);
});

test.each([
  ['a BOM', (text) => `\ufeff${text}`],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['blank lines', (text) => `\n${text.replaceAll('\n', '\n \n')}`],
  ['no final newline', (text) => text.trimEnd()],
])('a transcript saved with %s reads the same', async (_, save) => {
  const state = withEntries([user('你好'), user('two')]);
  const clean = await history(state);
  const file = transcriptFile(state, MAIN);
  write(file, save(fs.readFileSync(file, 'utf8')));
  expect(await history(state)).toEqual(clean);
});

test('a sessionFile from another machine is found beside the store', async () => {
  const state = withEntries([user('moved')], {
    sessionFile: '/home/other/.openclaw/agents/main/sessions/session-0.jsonl',
  });
  expect(await textsIn(state)).toEqual(['moved']);
});

test('an archived session id can be read', async () => {
  const state = withEntries([user('current')]);
  write(
    path.join(sessionsDir(state), 'older-id.jsonl.reset.2026-03-15T04-00-00.000Z'),
    transcriptText([user('before')]),
  );
  expect((await cliJson(state, ['session', 'history', 'older-id'])).messages).toMatchObject([{ text: 'before' }]);
});

test('recorded turns lose their envelope and keep their sender', async () => {
  const { messages } = await cliJson(copyFixture('states/2026.3.13'), [
    'session',
    'history',
    'agent:main:direct:alice',
  ]);
  const turns = messages.filter(({ sender }) => sender);
  expect(new Set(turns.map(({ sender }) => sender.channel))).toEqual(new Set(['telegram', 'whatsapp']));
  expect(turns.filter(({ text }) => text.includes('untrusted metadata'))).toEqual([]);
});

test('a name that fits two sessions lists both, and one that fits none exits with 4', async () => {
  const state = stateWith(
    {},
    { 'agent:main:dm:ann': {}, 'agent:main:dm:anne': {}, 'agent:main:dm:bo': { label: 'Billing' } },
  );
  const lookUp = (name) => cliJson(state, ['session', 'history', name]);
  expect(await lookUp('an')).toMatchObject({
    code: 2,
    error: { message: expect.stringMatching(/dm:ann and .*dm:anne/) },
  });
  expect(await lookUp('billing')).toMatchObject({ code: 0, sessionKey: 'agent:main:dm:bo' });
  expect(await lookUp('agent:main:dm:b')).toMatchObject({ code: 4, error: { code: 'session-not-found' } });
});

test('terminal escapes stay text, for people and in JSON', async () => {
  const hostile = '\u001b]2;title\u0007\u009b2J\u202e';
  const state = withEntries([user(hostile)], { label: hostile });
  for (const words of [
    ['session', 'history', 'main'],
    ['session', 'list'],
  ]) {
    expect((await cli(state, words)).stdout).toContain('␛]2;title␇�2J�');
    expect((await cli(state, [...words, '--json'])).stdout.trimEnd()).not.toMatch(/\p{Cc}/u);
  }
  expect(await textsIn(state)).toEqual([hostile]);
});

test('--follow prints what is appended, once', async () => {
  const state = withEntries([user('first')]);
  const running = spawnCli(state, ['session', 'history', 'main', '--follow', '--json']);
  onTestFinished(() => void running.child.kill());
  let printed = '';
  running.child.stdout.on('data', (chunk) => {
    printed += chunk;
  });
  const prints = (text) => vi.waitFor(() => expect(printed).toContain(text), { timeout: 30_000 });
  await prints('first');
  fs.appendFileSync(transcriptFile(state, MAIN), `${transcriptText([user('first'), user('second')]).split('\n')[2]}\n`);
  await prints('second');
  expect(
    printed
      .trim()
      .split('\n')
      .map((one) => JSON.parse(one).text),
  ).toEqual(['first', 'second']);
});

test.runIf(fs.existsSync('/dev/full'))('output that does not fit on the disk is an error', () => {
  const words = [EXECUTABLE, 'session', 'export', 'main', '--state-dir', withEntries([user('one')])];
  const full = fs.openSync('/dev/full', 'w');
  onTestFinished(() => fs.closeSync(full));
  const result = spawnSync(process.execPath, words, {
    env: isolatedEnv(),
    stdio: ['ignore', full, 'pipe'],
    encoding: 'utf8',
  });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('the disk is full') });
});

test('a reader that closes the pipe ends the command quietly', async () => {
  const state = withEntries(Array.from({ length: 3000 }, () => user('word '.repeat(100))));
  const running = spawnCli(state, ['session', 'history', 'main', '--limit', '3000']);
  running.child.stdout.once('data', () => running.child.stdout.destroy());
  expect(await running).toMatchObject({ code: 0, stderr: '' });
});

test('--follow does not start over when a branch leaves from further back than it printed', async () => {
  const entries = [user('first'), user('second'), user('third')];
  const state = withEntries(entries);
  const running = spawnCli(state, ['session', 'history', 'main', '--follow', '--limit', '1']);
  onTestFinished(() => void running.child.kill());
  let printed = '';
  running.child.stdout.on('data', (chunk) => {
    printed += chunk;
  });
  await vi.waitFor(() => expect(printed).toContain('third'), { timeout: 30_000 });
  const retry = { type: 'message', parentId: 'e0', message: user('retry'), timestamp: Date.UTC(2026, 2, 17) };
  fs.appendFileSync(transcriptFile(state, MAIN), `${transcriptText([...entries, retry]).split('\n')[4]}\n`);
  await vi.waitFor(() => expect(printed).toMatch(/2026-03-17.*retry/s), { timeout: 30_000 });
  expect(printed).not.toContain('first');
});

test('a message of megabytes is cut short for people, and whole for scripts', async () => {
  const state = withEntries([user('word\n'.repeat(400_000))]);
  expect((await cli(state, ['session', 'history', 'main'])).stdout).toContain('1,950,000 more characters');
  expect((await textsIn(state))[0].length).toBeGreaterThan(1_999_000);
});

test('the date is given after a damaged first line too', async () => {
  const state = withEntries([]);
  fs.writeFileSync(
    transcriptFile(state, MAIN),
    `torn\n${JSON.stringify({ type: 'message', timestamp: 0, message: user('hi') })}\n`,
  );
  expect((await cli(state, ['session', 'history', 'main'])).stdout).toMatch(/not valid JSON.*1970-01-01.*hi/s);
});

test('a session is found as lists write it, and an unclear archive id lists the candidates', async () => {
  const state = stateWith({}, { [MAIN]: {}, 'agent:ops:main': {} });
  for (const id of ['abcd1', 'abcd12'])
    write(path.join(sessionsDir(state), `${id}.jsonl.reset.2026-03-16T09-00-00Z`), '');
  const lookUp = (name) => cliJson(state, ['session', 'history', name]);
  expect(await lookUp('ops/main')).toMatchObject({ sessionKey: 'agent:ops:main' });
  expect(await lookUp('abcd1')).toMatchObject({ sessionId: 'abcd1' });
  expect(await lookUp('abcd')).toMatchObject({ code: 2, error: { message: expect.stringContaining('abcd12') } });
});

test("a provider's error is one sentence until it is unfolded", async () => {
  const errorMessage = '529 {"type":"error","error":{"message":"Overloaded"},"request_id":"req_1"}';
  const state = withEntries([{ role: 'assistant', content: [], stopReason: 'error', errorMessage }]);
  expect((await cli(state, ['session', 'history', 'main'])).stdout).toMatch(/✗ 529 Overloaded\n$/);
  expect((await cli(state, ['session', 'history', 'main', '--full'])).stdout).toContain(errorMessage);
});
