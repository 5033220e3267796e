import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { cliJson } from '../../support/cli.ts';
import { controlOn } from '../../support/control.ts';
import { stateWith, storeFile, write } from '../../support/state.ts';

const KEYS = ['ann', 'bob', 'cyd'].map((name) => `agent:main:dm:${name}`);
const SETTINGS = {
  sendPolicy: 'deny',
  modelOverride: 'big',
  label: '王 {x}',
  lastTo: 'telegram:1',
  futureField: { deep: [1] },
};

async function damaged(damage) {
  const control = await controlOn(stateWith());
  for (const key of KEYS) await control.act('send', { text: 'hello', wait: true }, key);
  const file = storeFile(control.state);
  const rows = Object.fromEntries(KEYS.map((key) => [key, { ...control.row(key), ...SETTINGS }]));
  write(file, damage(JSON.stringify(rows, undefined, 2)));
  return { ...control, file, rows };
}

describe.each([
  ['fix', ({ state }) => cliJson(state, ['fix', '--yes'])],
  ['the next message', async ({ state }) => (await controlOn(state)).send('hello')],
])('%s keeps whole the rows that can be read of a store', (_, mend) => {
  test.each([
    ['with a trailing comma', (text) => text.replace(/\n}$/, ',\n}'), KEYS],
    ['with a comment', (text) => `// mine\n${text}`, KEYS],
    ['that is cut short', (text) => text.slice(0, -40), KEYS.slice(0, 2)],
    ['that has lost a quote', (text) => text.replace('"deny"', '"deny'), KEYS.slice(1)],
    ['with rubbish behind it', (text) => `${text}\0\0\0\0 }`, KEYS],
  ])('%s', async (_, damage, whole) => {
    const control = await damaged(damage);
    await mend(control);
    for (const key of whole) expect(control.row(key)).toEqual(control.rows[key]);
    for (const key of KEYS) expect(control.row(key).sessionId).toBe(control.rows[key].sessionId);
  });
});

test('a store in another encoding is not rebuilt', async () => {
  const { state, file } = await damaged((text) => Buffer.from(`\ufeff${text}`, 'utf16le'));
  const before = fs.readFileSync(file);
  await expect((await controlOn(state)).send('hello')).rejects.toMatchObject({
    hint: expect.stringContaining('iconv'),
  });
  expect(fs.readFileSync(file)).toEqual(before);
});
