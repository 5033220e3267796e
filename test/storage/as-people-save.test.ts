import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { redact, rememberSecret } from '../../src/model/secrets.ts';
import { updateRow } from '../../src/storage/write/store.ts';
import { cli, cliJson } from '../support/cli.ts';
import { stateWith, storeFile, transcriptFile, write } from '../support/state.ts';

const MAIN = 'agent:main:main';
const TIME = Date.UTC(2026, 2, 16, 9);
const said = (...texts) => texts.map((content) => ({ role: 'user', content }));

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const ENCODINGS = {
  'UTF-16': utf16,
  'UTF-16 without its mark': (text) => Buffer.from(text, 'utf16le'),
  'UTF-16, big end first': (text) => utf16(text).swap16(),
  GBK: (text) => Buffer.from(text.replaceAll('王', '\xcd\xf5'), 'latin1'),
};
const resave = (file, change) => write(file, change(fs.readFileSync(file, 'utf8')));
const findingsAbout = async (state, file) =>
  (await cliJson(state, ['doctor'])).findings.filter((finding) => finding.file === file && finding.severity !== 'info');

describe.each(Object.entries(ENCODINGS))('saved as %s', (_, encode) => {
  test.each([
    ['the config', (state) => write(path.join(state, 'openclaw.json'), '{\n  ui: { name: "王" }\n}\n')],
    ['.env', (state) => write(path.join(state, '.env'), 'A=1\nNAME=王\n')],
    ['a transcript', (state) => transcriptFile(state, MAIN)],
    ['the store', (state) => storeFile(state)],
  ])('%s is named, with how to convert it', async (_, fileIn) => {
    const state = stateWith({}, { [MAIN]: { label: '王', entries: said('王') } });
    const findings = await findingsAbout(state, resave(fileIn(state), encode));
    expect(findings).toMatchObject([
      { message: expect.stringContaining('is not UTF-8'), fix: expect.stringContaining('iconv') },
    ]);
  });

  test('the secrets of a .env are still masked', async (context) => {
    const secret = `plain-words-${context.task.id}`;
    const state = stateWith({}, { [MAIN]: { entries: said(`it is ${secret}`) } });
    write(path.join(state, '.env'), encode(`# 王\r\nBOT_TOKEN=${secret}\r\n`));
    expect((await cli(state, ['session', 'export', 'main'])).stdout).toContain('it is [redacted]');
  });
});

test('one line in GBK is marked, keeps its place in the chain, and a search says what it may miss', async () => {
  const state = stateWith({}, { [MAIN]: { entries: said('before', 'from 王', 'a real \ufffd') } });
  const file = transcriptFile(state, MAIN);
  const [head, tail] = fs.readFileSync(file, 'utf8').split('王');
  write(file, Buffer.concat([Buffer.from(head), ENCODINGS.GBK('王'), Buffer.from(tail)]));
  const { messages, damaged } = await cliJson(state, ['session', 'history', 'main']);
  expect(messages.map(({ text }) => text)).toEqual(['before', 'from \ufffd\ufffd', 'a real \ufffd']);
  expect(damaged).toMatchObject([{ file, cause: 'is not UTF-8 text' }]);
  expect((await cli(state, ['session', 'history', 'main'])).stdout).toMatch(/from .*\n.*not UTF-8/);
  expect(await findingsAbout(state, file)).toMatchObject([{ code: 'not-utf8', line: 3 }]);
  expect((await cli(state, ['search', '王'])).stderr).toContain('not UTF-8');
});

test('a write never turns the names of a store in GBK into marks', async () => {
  const store = resave(storeFile(stateWith({}, { [MAIN]: { label: '王' } })), ENCODINGS.GBK);
  const before = fs.readFileSync(store);
  await expect(updateRow(store, MAIN, () => ({ updatedAt: 1 }))).rejects.toThrow('is not UTF-8');
  expect(fs.readFileSync(store)).toEqual(before);
});

test.each([
  ['a comma after the last row', (text) => text.replace(/\n\}$/, ',\n}')],
  ['a comma after a field', (text) => text.replace('"one"', '"one",')],
  ['a comment at the top', (text) => `// mine\n${text}`],
  ['a comment in a row', (text) => text.replace('"one"', '"one" /* mine */')],
])('a store with %s lists its rows, with the finding', async (_, edit) => {
  const state = stateWith({}, { [MAIN]: { label: 'one', entries: said('hello') }, 'agent:main:other': {} });
  const file = resave(storeFile(state), edit);
  expect(await cliJson(state, ['session', 'list'])).toMatchObject({
    sessions: [{ key: MAIN }, { key: 'agent:main:other' }],
    problems: [{ code: 'corrupt-store', file, line: expect.any(Number), fix: expect.stringContaining('comments') }],
  });
  expect((await cli(state, ['context', 'main'])).code).toBe(0);
});

test.each([TIME / 1000, `${TIME}`, `${TIME / 1000}`, '2026-03-16T17:00:00+08:00'])(
  'the time %j is read, in a row and in a message',
  async (time) => {
    const state = stateWith({}, { [MAIN]: { updatedAt: time, totalTokens: ' 1200', entries: said('hello') } });
    resave(transcriptFile(state, MAIN), (text) => text.replace(`${TIME}`, JSON.stringify(time)));
    expect(await cliJson(state, ['session', 'list'])).toMatchObject({
      sessions: [{ updatedAt: TIME, totalTokens: 1200 }],
      problems: [{ code: 'mistyped-field', message: expect.stringContaining(`read as ${TIME}`) }],
    });
    expect((await cliJson(state, ['session', 'history', 'main'])).messages).toMatchObject([{ timestamp: TIME }]);
  },
);

test('a number that could mean two things is named, not guessed', async () => {
  const state = stateWith({}, { [MAIN]: { totalTokens: '1,200' }, 'agent:main:other': { updatedAt: '03/04/2026' } });
  expect(await cliJson(state, ['session', 'list'])).toMatchObject({
    sessions: [{ totalTokens: null }, { updatedAt: null }],
    problems: [{ message: expect.stringMatching(/totalTokens is "1,200", which is ignored.* 1 more row/) }],
  });
});

test.each([
  'p%40ss%2Fw%C3%B6rd%20one!%2B%3D',
  'p%40ss%2fw%c3%b6rd%20one!%2b%3d',
  'p%40ss%2Fw%C3%B6rd+one%21%2B%3D',
  'p%40ss/w%C3%B6rd%20one%21%2B%3D',
])('a known secret is masked in a URL as %s', (encoded) => {
  rememberSecret('p@ss/wörd one!+=');
  expect(redact(`https://example.com/?q=${encoded}&x=1`)).toBe('https://example.com/?q=[redacted]&x=1');
});
