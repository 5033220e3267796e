import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { finderFor } from '../../../src/inspect/search/finder.ts';
import { search } from '../../../src/inspect/search/search.ts';
import { cli, cliJson, spawnCli } from '../../support/cli.ts';
import { KEY, reply, sessionWith, toolRound, user } from '../../support/history.ts';
import {
  copyFixture,
  fingerprint,
  open,
  sessionsDir,
  stateWith,
  transcriptFile,
  transcriptText,
  write,
} from '../../support/state.ts';

const found = async (state, ...words) => (await cliJson(state, ['search', ...words])).matches;
const snippets = async (state, ...words) => (await found(state, ...words)).map(({ snippet }) => snippet);

/** As Python and Go write JSON. */
const escapeBeyondLetters = (json) =>
  json.replace(/[^\0-\x7f]|[<>&]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

test('a word is found in any case, in every kind of text, with who said it', async () => {
  const state = sessionWith([
    user('Is the ZEBRA here?'),
    ...toolRound('call1', 'exec', { options: { command: 'grep zebra' } }, 'one Zebra found'),
    reply('', { content: [{ type: 'thinking', thinking: 'a zebra, then' }] }),
    reply('', { stopReason: 'error', errorMessage: 'zebra overloaded' }),
    { type: 'compaction', summary: 'About zebras.' },
    reply('Nothing else.'),
  ]);
  expect((await found(state, 'zebra')).map(({ sessionKey, role, snippet }) => [sessionKey, role, snippet])).toEqual([
    [KEY, 'user', 'Is the ZEBRA here?'],
    [KEY, 'assistant', 'grep zebra'],
    [KEY, 'toolResult', 'one Zebra found'],
    [KEY, 'assistant', 'a zebra, then'],
    [KEY, 'assistant', 'zebra overloaded'],
    [KEY, 'compaction', 'About zebras.'],
  ]);
});

test.each([
  ['我问的是部署问题', '部署'],
  ['say "hi" to C:\\Users', '"HI" to c:\\users'],
  ['ÜBER Привет ΟΔΟΣ', 'über привет οδος'],
  ['a <b> & 🚀 (.*)', '<B> & 🚀 (.*)'],
  ['first\tsecond', 't\ts'],
])('%j is found by %j, however JSON stores it', async (text, sought) => {
  const state = sessionWith([user(text)]);
  expect(await found(state, sought)).toHaveLength(1);
  const file = transcriptFile(state, KEY);
  write(file, `\ufeff${escapeBeyondLetters(fs.readFileSync(file, 'utf8')).replaceAll('\n', '\r\n\r\n').trimEnd()}`);
  expect(await found(state, sought)).toHaveLength(1);
});

test('the byte sieve never loses a match', async () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(...'aZ"\\/\n<éЖ中🙂'), fc.string({ unit: 'grapheme', minLength: 1, maxLength: 1 })),
    minLength: 1,
  });
  const property = fc.asyncProperty(text, text, fc.boolean(), async (sought, around, escapes) => {
    fc.pre(sought.trim() !== '');
    const json = JSON.stringify(around + sought + around);
    const stored = Buffer.from(escapes ? escapeBeyondLetters(json) : json).toString('latin1');
    expect(stored).toMatch((await finderFor(sought, false)).sieve);
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test('field names, ids and image data are not text', async () => {
  const state = sessionWith([user('', { content: [{ type: 'image', data: 'AAAAzebraAAAA' }] }), reply('Hello')]);
  for (const sought of ['timestamp', 'assistant', 'zebra', 'e1']) expect(await found(state, sought)).toEqual([]);
});

test("a room's name does not make each of its messages a match, but a sender's id does", async () => {
  const state = copyFixture('states/2026.3.13');
  expect(await snippets(state, '#deploys')).toEqual([]);
  expect(await found(state, 'U0DAVE')).not.toEqual([]);
});

test('archives, orphans and other agents are searched, and --agent narrows that', async () => {
  const state = stateWith(
    {},
    { [KEY]: { entries: [user('zebra now')] }, 'agent:ops:main': { entries: [user('zebra ops')] } },
  );
  write(`${transcriptFile(state, KEY)}.reset.2026-03-01T00-00-00.000Z`, transcriptText([user('zebra then')]));
  write(path.join(sessionsDir(state), 'lost.jsonl'), transcriptText([user('zebra lost')]));
  write(path.join(sessionsDir(state), 'lost.trajectory.jsonl'), transcriptText([user('zebra trace')]));
  expect((await found(state, 'zebra')).map(({ snippet, sessionKey, status }) => [snippet, sessionKey, status])).toEqual(
    [
      ['zebra now', KEY, 'live'],
      ['zebra ops', 'agent:ops:main', 'live'],
      ['zebra then', KEY, 'reset'],
      ['zebra lost', null, 'live'],
    ],
  );
  expect(await snippets(state, 'zebra', '--agent', 'ops')).toEqual(['zebra ops']);
  expect(await snippets(state, 'zebra', '--limit', '2')).toHaveLength(2);
});

test("2026.3's archives name no key, and are put down to the session that History shows them under", async () => {
  const installation = await open(copyFixture('states/2026.3.13'));
  const [source] = installation.sources;
  const listed = installation.sessions.filter(({ store }) => store === source.location);
  const earlier = (await Promise.all(listed.map((session) => source.earlierTranscripts(session)))).flat();
  const owners = (all) =>
    all
      .flatMap(({ status, file, sessionKey }) => (status === 'reset' && sessionKey ? `${file} ${sessionKey}` : []))
      .sort();
  expect(owners(earlier).length).toBeGreaterThan(1);
  expect(owners(await source.allTranscripts())).toEqual(owners(earlier));
});

test('in SQLite it reads compressed rows, cold storage and deleted sessions, and changes nothing', async () => {
  const state = copyFixture('states/2026.9.6');
  const before = fingerprint(state);
  expect(await found(state, '正在拉取镜像')).toContainEqual(
    expect.objectContaining({ sessionKey: KEY, toolName: 'read' }),
  );
  const everywhere = await found(state, 'e');
  expect(everywhere.map(({ sessionKey }) => sessionKey)).toContain('agent:main:last-month');
  expect(everywhere.map(({ status }) => status)).toContain('deleted');
  expect(fingerprint(state)).toEqual(before);
});

test('a damaged line is searched as it is, and an unreadable transcript is named', async () => {
  const state = stateWith({}, { 'agent:main:broken': {}, [KEY]: { entries: [user('zebra')] } });
  write(`${transcriptFile(state, 'agent:main:broken')}/a-directory`, '');
  fs.appendFileSync(transcriptFile(state, KEY), '{"text":"torn zebra');
  const { matches, skipped } = await cliJson(state, ['search', 'zebra']);
  expect(matches.map(({ role }) => role)).toEqual(['user', 'damaged']);
  expect(skipped).toEqual([expect.stringContaining('is a directory')]);
});

test('a leaked key can be searched for, but no part of it is shown', async () => {
  const key = `sk-ant-${'k3y'.repeat(40)}`;
  const state = sessionWith([user(`${key} was next to the zebra \u001b[2J`)]);
  expect(await snippets(state, 'k3yk3y')).toEqual([expect.stringContaining('[redacted] was next')]);
  const { stdout } = await cli(state, ['search', 'zebra']);
  expect(stdout).toContain('[redacted] was next to the zebra ␛[2J');
  expect(stdout).not.toContain('k3y');
});

test('a regular expression sees the text, not its JSON', async () => {
  const state = sessionWith([user('ok\nstatus=502 "x"'), user('status=200'), user('Ωmega')]);
  expect(await snippets(state, '--regex', '^STATUS=5\\d\\d "x"$')).toEqual(['ok status=502 "x"']);
  expect(await snippets(state, '--regex', '\\p{Script=Greek}')).toEqual(['Ωmega']);
});

test.each([
  [['--regex', '('], 'bad-regex'],
  [[' '], 'empty-search'],
  [['x'.repeat(1001)], 'long-search'],
])('a search that cannot be run is refused (%#)', async (words, code) => {
  const state = sessionWith([user(`${'a'.repeat(60)}!`)]);
  expect(await cliJson(state, ['search', ...words])).toMatchObject({ code: 2, error: { code } });
});

const manyMatches = () => sessionWith(Array.from({ length: 4000 }, (_, at) => user(`zebra ${at} ${'.'.repeat(200)}`)));

test('matches come before the search ends, and it stops when it is told to', async () => {
  const stop = new AbortController();
  const batches = search(await open(manyMatches()), { text: 'zebra' }, { signal: stop.signal, onSkipped: () => {} });
  expect((await batches.next()).value.length).toBeLessThan(4000);
  stop.abort();
  await expect(batches.next()).rejects.toThrow('aborted');
});

test('a reader that closes the pipe ends the search quietly', async () => {
  const running = spawnCli(manyMatches(), ['search', 'zebra']);
  running.child.stdout.once('data', () => running.child.stdout.destroy());
  expect(await running).toMatchObject({ code: 0, stderr: '' });
});
