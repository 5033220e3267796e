import fs from 'node:fs';
import { expect, test } from 'vitest';
import { stateWith, transcriptFile, transcriptText, write } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

const MAIN = 'agent:main:main';
const user = (content) => ({ role: 'user', content });
const numbered = (count) => Array.from({ length: count }, (_, index) => user(`message ${index}.`));
const lastLineOf = (entries) => Buffer.from(`${transcriptText(entries).trimEnd().split('\n').at(-1)}\n`);

async function reading(entries, options) {
  const state = stateWith({}, { [MAIN]: { entries, updatedAt: 1 } });
  const app = await launch(state, options);
  await app.press('2');
  return { app, file: transcriptFile(state, MAIN) };
}

test('tool calls, results and thinking are folded until Enter, and errors show', async () => {
  const call = { type: 'toolCall', id: 'c', name: 'exec', arguments: { command: 'npm test' } };
  const { app } = await reading([
    { role: 'assistant', content: [{ type: 'thinking', thinking: 'hmm' }, call] },
    { role: 'toolResult', toolName: 'exec', toolCallId: 'c', content: `${'ok '.repeat(60)}\nLAST LINE` },
    { role: 'assistant', content: [], stopReason: 'error', errorMessage: '529 overloaded' },
  ]);
  expect(app.screen()).toMatch(/▸ thinking[\s\S]*▸ exec npm test +✓ 190 chars[\s\S]*✗ 529 overloaded/);
  expect(app.screen()).not.toContain('LAST LINE');
  expect(await app.press('k', 'enter')).toContain('LAST LINE');
});

test('a line written in two halves appears once it is whole, and is never called damaged', async () => {
  const { app, file } = await reading([user('first')]);
  const bytes = lastLineOf([user('first'), user('新消息')]);
  const cut = bytes.indexOf('消') + 1;
  fs.appendFileSync(file, bytes.subarray(0, cut));
  await app.stores.live.catchUp();
  expect(await app.press('G')).not.toContain('✗');
  fs.appendFileSync(file, bytes.subarray(cut));
  await app.sees(/新消息/);
});

test('a transcript that is replaced, shrunk or removed is read again', async () => {
  const { app, file } = await reading(numbered(5));
  fs.renameSync(write(`${file}.new`, transcriptText([user('replaced'), user('tail')])), file);
  await app.sees(/replaced/);
  expect(app.screen()).not.toContain('message 4.');
  fs.truncateSync(file, transcriptText([user('replaced')]).length);
  await app.sees(/^(?![\s\S]*tail)[\s\S]*replaced/);
  fs.renameSync(file, `${file}.reset.2026-03-16T04-00-00.000Z`);
  await app.sees(/No messages/);
});

test('scrolling up pauses, and G follows again', async () => {
  const { app, file } = await reading(numbered(100));
  expect(await app.press('^u', '^u', '^u')).toContain('paused');
  fs.appendFileSync(file, lastLineOf(numbered(101)));
  await app.stores.live.catchUp();
  expect(await app.press('j')).not.toContain('message 100.');
  expect(await app.press('G')).toContain('message 100.');
  expect(await app.wheel(-1, 5)).not.toContain('message 100.');
});

test('find and g reach past what is loaded, and the way back works', async () => {
  const { app } = await reading(numbered(4000));
  expect(await app.press('/', 'MESSAGE 77.', 'enter')).toContain('message 77.');
  expect(await app.press('n')).toContain('No older match');
  expect(await app.press('g')).toContain('message 0.');
  expect(await app.press('/', 'message 3000.', 'enter', 'N')).toContain('message 3000.');
  expect(await app.press('G')).toContain('message 3999.');
});

test('after /new the earlier transcript is one key away', async () => {
  const { app } = await reading([user('before the reset')]);
  expect(await app.press('^n')).toMatch(/Start a new transcript for agent:main:main\?[\s\S]*built-in engine/);
  expect(await app.press('esc')).toContain('before the reset');
  await app.press('^n', 'y');
  await app.sees(/1 earlier transcript/);
  expect(app.screen()).not.toContain('before the reset');
  expect(await app.press('[')).toMatch(/Archive[\s\S]*before the reset/);
});

test('under --read-only a write says why it is off', async () => {
  const { app } = await reading([user('hello')], { readOnly: true });
  expect(app.screen()).toContain('read-only ○');
  expect(await app.press('X')).toContain('--read-only is set');
});
