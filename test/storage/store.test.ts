import fs from 'node:fs';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/model/limits.ts';
import { cli, cliJson } from '../support/cli.ts';
import { copyFixture, fingerprint, open, readJson, stateWith, storeFile, write } from '../support/state.ts';

const keysIn = async (state) => (await cliJson(state, ['session', 'list'])).sessions.map(({ key }) => key);

test.each(['2026.3.13', '2026.7.35'])(
  'every row that OpenClaw %s wrote is listed, and nothing is changed',
  async (release) => {
    const state = copyFixture(`states/${release}`);
    const before = fingerprint(state);
    const { sessions } = await cliJson(state, ['session', 'list', '--agent', 'main']);
    expect(sessions.map(({ key }) => key).sort()).toEqual(Object.keys(readJson(storeFile(state))).sort());
    const times = sessions.map(({ updatedAt }) => updatedAt);
    expect(times).toEqual(times.toSorted((a, b) => b - a));
    for (const { key } of sessions) expect((await cli(state, ['session', 'history', key])).code).toBe(0);
    expect(fingerprint(state)).toEqual(before);
  },
);

test('the search for a full row stops once nobody waits for it', async () => {
  const row = (index) => [`agent:main:direct:${index}`, { sessionId: `s${index}`, label: 'x'.repeat(1000) }];
  const state = stateWith({}, Object.fromEntries(Array.from({ length: 300 }, (_, index) => row(index))));
  const [source] = (await open(state)).sources;
  expect(await source.fullRow(row(299)[0])).toEqual(row(299)[1]);
  await expect(source.fullRow(row(299)[0], AbortSignal.abort())).rejects.toMatchObject({ name: 'AbortError' });
});

test('a store of many blocks reads the same however it is saved, and bulky fields stay whole in the full row', async () => {
  const bulk = { prompt: `${'skill '.repeat(500)}\n  },\n    }`, skills: [{ name: 'a' }] };
  const rows = Object.fromEntries(
    Array.from({ length: 900 }, (_, index) => [
      `agent:main:direct:人${index}`,
      { sessionId: `s${index}`, skillsSnapshot: bulk, updatedAt: 1000 - index, systemPromptReport: {} },
    ]),
  );
  const indented = JSON.stringify(rows, null, 2);
  const savings = [
    indented,
    `\ufeff${indented.replaceAll('\n', '\r\n')}\r\n\r\n`,
    indented.replaceAll('\n', '\n\n'),
    JSON.stringify(rows),
    JSON.stringify(rows, null, 4),
    JSON.stringify(rows, null, '\t'),
  ];
  for (const text of savings) {
    const state = stateWith();
    write(storeFile(state), text);
    const { sessions, problems, sources } = await open(state);
    expect(problems).toEqual([]);
    expect(sessions.map(({ key }) => key)).toEqual(Object.keys(rows));
    expect(await sources[0].fullRow('agent:main:direct:人700')).toEqual(rows['agent:main:direct:人700']);
  }
});

test('a bad row or field hides no other', async () => {
  const state = stateWith();
  write(storeFile(state), { 'agent:main:a': null, 'agent:main:b': { updatedAt: 'soon', label: 7, sessionId: 'b' } });
  const { sessions, problems } = await cliJson(state, ['session', 'list']);
  expect(sessions).toMatchObject([{ key: 'agent:main:b', sessionId: 'b', updatedAt: null, label: null }]);
  expect(problems).toMatchObject([
    { code: 'corrupt-row', sessionKey: 'agent:main:a' },
    { code: 'mistyped-field', sessionKey: 'agent:main:b' },
  ]);
});

test.each([
  ['', /sessions\.json is empty/],
  ['{\n  "a": {\n    "sessionId": oops\n  }\n}', /sessions\.json:3 is not valid JSON/],
  ['\0\0\0\0', /NUL bytes/],
  ['[]', /not an object of sessions/],
])('the store %j is named with its cause, and other agents still list', async (text, cause) => {
  const state = stateWith({}, { 'agent:ops:main': {} });
  write(storeFile(state), text);
  const { stdout, stderr } = await cli(state, ['session', 'list']);
  expect(stdout).toContain('agent:ops:main');
  expect(stderr.replace(/\s+/g, ' ')).toMatch(cause);
});

test('a store that cannot be opened, or is past the limit, hides no other agent', async () => {
  const state = stateWith({}, { 'agent:ops:main': {} });
  fs.mkdirSync(storeFile(state), { recursive: true });
  fs.truncateSync(write(storeFile(state, 'huge'), ''), LIMITS.storeBytes + 1);
  expect(await keysIn(state)).toEqual(['agent:ops:main']);
  const messages = (await open(state)).problems.map(({ message }) => message).join('\n');
  expect(messages).toMatch(/main.sessions.sessions\.json.*(directory|regular file)/);
  expect(messages).toMatch(/huge.sessions.sessions\.json is over the limit/);
});

test('an empty list says why', async () => {
  const why = async (state, ...words) => (await cli(state, ['session', 'list', ...words])).stdout;
  const busy = stateWith({}, { 'agent:main:main': { updatedAt: 1 } });
  expect(await why(undefined)).toMatch(/No state found\. Looked in .*\.openclaw/);
  expect(await why(stateWith())).toMatch(/No sessions yet in .*sessions\.json/);
  expect(await why(busy, '--agent', 'ops')).toMatch(/Agent "ops" has no sessions\. These have: main/);
  const lost = stateWith({}, { 'agent:main:main': { entries: [] } });
  fs.rmSync(storeFile(lost));
  expect(await why(lost)).toMatch(/sessions\.json is missing, though there are transcripts/);
  expect(await why(busy, '--kind', 'cron')).toMatch(/No session passes the filters/);
});
