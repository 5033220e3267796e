import path from 'node:path';
import { expect, test } from 'vitest';
import { maskText } from '../../src/inspect/export/mask.ts';
import { redact, redactedEnd, redactedJson, redactedStart, rememberSecret } from '../../src/model/secrets.ts';
import { cli, cliJson } from '../support/cli.ts';
import { iso, minute, reply, sessionWith, toolRound, user } from '../support/history.ts';
import { write } from '../support/state.ts';

const BODY = 'Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7';
const API_KEY = `sk-ant-${BODY}`;
const pem = (lines) => `-----BEGIN RSA PRIVATE KEY-----\n${`${BODY}\n`.repeat(lines)}-----END RSA PRIVATE KEY-----`;

test.each([
  `\u001b[1;31m${API_KEY}`,
  `?next=key%3D${API_KEY}`,
  `\u0007${API_KEY}`,
  `export AWS_SECRET_ACCESS_KEY=${BODY}`,
  `DB_PASSWORD="${BODY}"`,
  `authorization: Basic ${BODY}`,
  `https://hooks.slack.com/services/T01/B02/${BODY}`,
  `M${BODY.slice(0, 23)}.Zq7Zq7.${BODY}`,
  `https://discord.com/api/webhooks/12/${BODY}`,
  `postgres://bob:${BODY}@db/app`,
  `mysql --password ${BODY}`,
  `deploy --api-key="${BODY}"`,
  `login --bot-token '${BODY}'`,
  `curl -s -u bob:${BODY} localhost`,
  `curl --user "bob:${BODY}" localhost`,
  pem(2).slice(0, -40),
])('%j is masked as text, as a value and as a field name', (text) => {
  expect([redact(text), redactedJson([text]), redactedJson({ [text]: 1 })].join()).not.toContain('Zq7');
});

test.each([
  'API_KEY=$FROM_THE_VAULT',
  'MAX_TOKEN=4096',
  'the bearer responsibilities',
  'task-ant-colony-simulation',
  'Use the --token option.',
  'run --password $FROM_THE_VAULT',
  'docker run -u 1000:1000',
])('%j is no secret', (text) => expect(redact(text)).toBe(text));

test('code that only names a private key stays readable', () => {
  expect(redact('if (text.startsWith("-----BEGIN PRIVATE KEY-----")) load();')).toContain('")) load();');
});

test.each([`mysql --password ${BODY}`, `curl -s -u bob:${BODY} localhost`, `password: ${BODY}`, `数据库密码：${BODY}`])(
  'an export also masks %j',
  (text) => expect(maskText(text)).toBe(text.replace(BODY, '[redacted]')),
);

test.each([
  ['mysql --password hunter', 'mysql --password [redacted]'],
  ['curl -u bob:!hunter22', 'curl -u bob:[redacted]'],
  ['密码：hunter22', '密码：[redacted]'],
])('an export masks %j, whatever the value looks like', (text, masked) => expect(maskText(text)).toBe(masked));

test('the start of a text shows no part of a secret, wherever it ends', () => {
  const text = `${pem(30)} then ${API_KEY} and more`;
  for (let length = 0; length < text.length; length++) expect(redactedStart(text, length)).not.toContain('Zq');
  expect(redactedStart(text, text.length)).toBe('[redacted] then [redacted] and more');
});

test('secrets in headers, in lists and in an overridden .env are known too', async () => {
  const secrets = ['header-value-1', 'header-value-2', 'listed-value-3', 'dotenv-value-4'];
  const headers = { 'X-Proxy-Auth': secrets[0], Authorization: `Bearer ${secrets[1]}`, Accept: 'application/json' };
  const state = sessionWith([user(`${secrets.join(' ')} application/json`)], {
    plugins: { headers, apiKeys: [secrets[2]] },
  });
  write(path.join(state, '.env'), `BOT_TOKEN=${secrets[3]}`);
  const { messages } = await cliJson(state, ['session', 'history', 'main'], { env: { BOT_TOKEN: 'another-one' } });
  expect(messages[0].text).toBe(`${'[redacted] '.repeat(4)}application/json`);
});

test('a trim through a secret shows neither half, and falls where it would', async () => {
  const output = `${'.'.repeat(1488)}${API_KEY}${'.'.repeat(40_000)}${pem(30)}${'.'.repeat(1000)}`;
  const entries = [user('Go'), ...toolRound('call1', 'exec', {}, output), reply('Done.')];
  const state = sessionWith(entries, { session: { pruning: { mode: 'cache-ttl', keepLastAssistants: 1 } } });
  const answers = [
    await cli(state, ['context', 'main', '--request', '--at', iso(minute(10))]),
    await cli(state, ['prune', '-', '--window', '25000', '--json'], { input: JSON.stringify(entries) }),
  ];
  for (const { stdout } of answers) {
    expect(stdout).toContain(`${'.'.repeat(1488)}[redacted]\\n...\\n[redacted]${'.'.repeat(1000)}\\n`);
    expect(stdout).toContain(`of ${output.length} chars`);
  }
});

test('a known secret is masked whole, even where a shape would end inside it or a cut falls in it', () => {
  const secret = 'Tr0ub4dor;TAILSECRET';
  rememberSecret(secret);
  const text = `DB_PASSWORD=${secret} is set`;
  for (let length = 1; length <= text.length; length++)
    expect([redact(text), redactedStart(text, length), redactedEnd(text, length)].join()).not.toMatch(/Tr0|TAIL|RET/);
});
