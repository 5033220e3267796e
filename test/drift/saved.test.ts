import fs from 'node:fs';
import path from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { stateFrom } from '../support/recorded.ts';
import { FIXTURES } from '../support/state.ts';
import { compare } from './compare.js';
import { requestIn, withSession } from './preview.js';

const SAVED = path.join(FIXTURES, 'drift');

test.each(fs.readdirSync(SAVED))('the preview is what the gateway sent in %s', async (name) => {
  const { files, key, sent, ...when } = JSON.parse(brotliDecompressSync(fs.readFileSync(path.join(SAVED, name))));
  const request = await withSession(stateFrom(files), key, (installation, session) =>
    requestIn(installation, session, when),
  );
  expect(compare(sent, request.anthropic()).difference).toBeUndefined();
});

const said = (role, ...texts) => ({ role, content: texts.map((text) => ({ type: 'text', text })) });
const thought = (signature) => ({ role: 'assistant', content: [{ type: 'thinking', thinking: 'Hm', signature }] });

test.each([
  ['a boundary', [said('user', 'a', 'b')], [said('user', 'a'), said('user', 'b')]],
  ['a time stamp', [said('user', '[Mon 2026-03-16 09:00 UTC] a')], [said('user', '[Mon 2026-03-16 09:02 UTC] a')]],
  ['a signature', [thought('one')], [thought('two')]],
  ['a message too many', [said('user', 'a')], [said('user', 'a'), said('assistant', 'b')]],
  ["a heartbeat's label, once it is history", [said('user', 'a')], [said('user', '[OpenClaw heartbeat poll]')]],
])('%s is a difference', (_, messages, previewed) => {
  expect(compare({ messages }, previewed).difference).toMatch(/^message \d/);
});
