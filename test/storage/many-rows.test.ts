import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readRow, updateRow } from '../../src/storage/write/store.ts';
import { cliJson } from '../support/cli.ts';
import { reply, user } from '../support/history.ts';
import { sqliteState } from '../support/sqlite.ts';
import { readJson, stateWith, storeFile, transcriptFile } from '../support/state.ts';

const KEYS = Array.from({ length: 12 }, (_, at) => `agent:main:dm:${at}`);
const many = (row = {}) => stateWith({}, Object.fromEntries(KEYS.map((key) => [key, row])));

function spyOnRenames() {
  const rename = vi.spyOn(fs.promises, 'rename');
  onTestFinished(() => rename.mockRestore());
  return rename;
}

test('updates that wait together are written together, each in its order, and one that fails stops no other', async () => {
  const store = storeFile(many());
  const rename = spyOnRenames();
  const count = (key) => updateRow(store, key, ({ totalTokens = 0 }) => ({ totalTokens: totalTokens + 1 }));
  const refused = () => updateRow(store, KEYS[0], () => JSON.parse('{'));
  const results = await Promise.allSettled([...KEYS.map(count), refused(), count(KEYS[0]), count('agent:main:new')]);
  expect(results.map(({ status }) => status).lastIndexOf('rejected')).toBe(KEYS.length);
  expect(Object.values(readJson(store)).map(({ totalTokens }) => totalTokens)).toEqual([2, ...Array(12).fill(1)]);
  expect(rename.mock.calls.length).toBeLessThanOrEqual(3);
});

test('a write that fails, fails every update in it and changes none', async () => {
  const store = storeFile(many());
  const before = fs.readFileSync(store, 'utf8');
  spyOnRenames().mockRejectedValue(new Error('disk full'));
  const results = await Promise.allSettled(KEYS.map((key) => updateRow(store, key, () => ({ label: 'x' }))));
  expect([results.every(({ status }) => status === 'rejected'), fs.readFileSync(store, 'utf8')]).toEqual([
    true,
    before,
  ]);
});

test('a row is read as it is now, however often the store was asked before', async () => {
  const store = storeFile(many());
  for (const key of KEYS) await readRow(store, key);
  await updateRow(store, KEYS[0], () => ({ label: 'moves all the others' }));
  for (const [at, key] of KEYS.entries()) expect((await readRow(store, key)).sessionId).toBe(`session-${at}`);
});

test('many transcripts are repaired side by side, each into its own session', async () => {
  const state = stateWith({}, Object.fromEntries(KEYS.map((key) => [key, { entries: [user(key), reply('Yes.')] }])));
  for (const key of KEYS) {
    const file = transcriptFile(state, key);
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('\n', '\n{"torn\n'));
  }
  const { fixes, remaining } = await cliJson(state, ['fix', '--code', 'corrupt-line', '--yes']);
  expect([fixes.filter(({ done }) => done).length, remaining.filter(({ code }) => code === 'corrupt-line')]).toEqual([
    12,
    [],
  ]);
  for (const key of KEYS) expect((await cliJson(state, ['session', 'history', key])).messages[0].text).toBe(key);
});

test("a database's newest rows are the start of its whole list", async () => {
  const state = sqliteState();
  const list = async (...words) =>
    (await cliJson(state, ['session', 'list', '--at', '2026-12-26T12:00Z', ...words])).sessions;
  const all = await list();
  for (const limit of [1, 4, 9, 40]) expect(await list('--limit', `${limit}`)).toEqual(all.slice(0, limit));
});
