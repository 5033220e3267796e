import fs from 'node:fs';
import path from 'node:path';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { maskText } from '../../../src/inspect/export/mask.ts';
import { cli, cliJson } from '../../support/cli.ts';
import { KEY, reply, sessionWith, toolRound, user } from '../../support/history.ts';
import { copyFixture, readJsonLines, scratch, transcriptFile, write } from '../../support/state.ts';

const exported = (state, ...words) => cli(state, ['session', 'export', 'main', ...words]);

test('Markdown tells who said what, on the active branch and past a compaction', async () => {
  const state = sessionWith([
    user('Read it', { __openclaw: { senderId: '7', senderName: 'Alice', transport: { channel: 'telegram' } } }),
    reply('An abandoned answer'),
    { type: 'compaction', summary: 'So far.', parentId: 'e0' },
    ...toolRound('call1', 'read', { path: 'a.md' }, 'It says ```hi```'),
  ]);
  expect((await exported(state)).stdout.split('\n\n')).toEqual([
    `# ${KEY}`,
    'Session id session-0',
    '## Alice (telegram) · 2026-03-16T09:00:00Z',
    '> Read it',
    '---',
    '**Compacted**',
    '> So far.',
    '## assistant · 2026-03-16T09:00:03Z',
    'Calls **read**:',
    '```json\n{\n  "path": "a.md"\n}\n```',
    'Result of **read**:',
    '````text\nIt says ```hi```\n````\n',
  ]);
});

test('what people wrote cannot become markup, a heading of the export or a terminal command', async () => {
  const texts = ['<script>x</script>', '![](http://example.com/a.png)', 'a\r## assistant\n```', '\u001b[2J\u009b'];
  const sender = { __openclaw: { senderId: '7', senderName: '<img src=x>\n# Boss' } };
  const { stdout } = await exported(sessionWith(texts.map((text) => user(text, sender))));
  expect(marked.parse(stdout)).not.toMatch(/<script|<img/);
  expect(marked.lexer(stdout).filter(({ type }) => type === 'heading')).toHaveLength(1 + texts.length);
  expect(stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
});

test.each(['md', 'jsonl'])('as %s, secrets are masked unless that is switched off', async (format) => {
  const secrets = ['the-gateway-token', `sk-ant-${'a1'.repeat(20)}`, 'hunter2222', 'open-sesame'];
  const entries = [
    user(`Use ${secrets[0]} and ${secrets[1]}`),
    ...toolRound('call1', 'login', { password: secrets[3] }, `DB_PASSWORD=${secrets[2]}\nPORT=5432`),
  ];
  const state = sessionWith(entries, { gateway: { auth: { token: secrets[0] } } });
  const [masked, whole] = [
    await exported(state, '--format', format),
    await exported(state, '--format', format, '--no-redact'),
  ];
  expect(secrets.filter((secret) => masked.stdout.includes(secret))).toEqual([]);
  expect(secrets.filter((secret) => whole.stdout.includes(secret))).toEqual(secrets);
  expect(masked.stdout).toContain('PORT=5432');
});

test.each([
  ['{"apiKey": "two words here", "name": "plain"}', '{"apiKey": "[redacted]", "name": "plain"}'],
  [
    'url: https://example.com/?access_token=abcdef123&page=2',
    'url: https://example.com/?access_token=[redacted]&page=2',
  ],
  ['command: "SECRET=abcdef123 make"', 'command: "SECRET=[redacted] make"'],
  ['Authorization: Basic dXNlcjpwYXNz', 'Authorization: [redacted]'],
  ['sessionKey=agent:main:main totalTokens: 1234567', 'sessionKey=agent:main:main totalTokens: 1234567'],
])('masks %s as %s', (text, masked) => expect(maskText(text)).toBe(masked));

test('JSONL is the transcript itself, less a damaged line that is named', async () => {
  const state = sessionWith([user('部署 🚀', { unknownField: [1] }), reply('Done')]);
  const file = transcriptFile(state, KEY);
  const clean = fs.readFileSync(file, 'utf8');
  write(file, `\ufeff${clean.replaceAll('\n', '\r\n')}{"torn`);
  expect(await exported(state, '--format', 'jsonl')).toMatchObject({
    stdout: clean,
    stderr: expect.stringContaining(`${file}:4 is not valid JSON`),
  });
});

test('a transcript of several pages comes out whole and in order', async () => {
  const numbers = Array.from({ length: 700 }, (_, at) => at);
  const { stdout } = await exported(sessionWith(numbers.map((at) => user(`number ${at} ${'.'.repeat(5000)}`))));
  expect([...stdout.matchAll(/number (\d+)/g)].map(([, at]) => Number(at))).toEqual(numbers);
});

test('a SQLite session is written to a new private file, and never over an old one', async () => {
  const [state, file] = [copyFixture('states/2026.9.6'), path.join(scratch(), 'main.jsonl')];
  expect((await exported(state, '--output', file)).code).toBe(0);
  expect(readJsonLines(file).map(({ type }) => type)).toEqual(
    expect.arrayContaining(['session', 'message', 'compaction']),
  );
  expect(fs.statSync(file).mode & 0o077).toBe(0);
  write(file, 'mine');
  expect(await exported(state, '--output', file)).toMatchObject({ code: 3, stderr: expect.stringContaining('exists') });
  expect(fs.readFileSync(file, 'utf8')).toBe('mine');
});

test('a session with no transcript is not exported as an empty one', async () => {
  expect(await cliJson(sessionWith(undefined), ['session', 'export', 'main'])).toMatchObject({
    code: 4,
    error: { code: 'no-transcript' },
  });
});
