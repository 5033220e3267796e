import fs from 'node:fs';
import path from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { cliJson } from '../../support/cli.ts';
import { FIXTURES, scratch, write } from '../../support/state.ts';

/** By name: the state directory before a turn, and the messages that a real gateway then sent. */
const RECORDINGS = JSON.parse(brotliDecompressSync(fs.readFileSync(path.join(FIXTURES, 'wire.json.br'))).toString());

function stateOf({ files }) {
  const state = scratch();
  for (const [name, bytes] of Object.entries(files)) write(path.join(state, name), Buffer.from(bytes, 'latin1'));
  return state;
}

const partsOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);

/** Every block with its role, less what clawscope words itself: the sentence in front of a summary. */
function comparable(messages) {
  const bare = ({ type, text, id, name, input, thinking, tool_use_id, content = [], source }) => ({
    ...{ type, id, name, input, thinking, tool_use_id, image: source?.data },
    text: text?.replace(/^.*?(?=<summary>\n)/s, ''),
    result: partsOf(content).map((part) => part.text ?? part.source.data),
  });
  return messages.flatMap(({ role, content }) => partsOf(content).map((block) => ({ role, ...bare(block) })));
}

/** 2026.9 adds a closing message, and a sender to the new one, that no transcript holds. */
function onlyStored(blocks, userMessage) {
  return blocks
    .filter(({ text }) => !text?.startsWith('<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>'))
    .map((block, at, all) =>
      at === all.length - 1 ? { ...block, text: block.text.slice(-userMessage.length) } : block,
    );
}

const contextOf = (recording, ...words) => {
  const { sessionKey, userMessage, now, release } = recording;
  const when = ['--at', now, '--rules', release];
  return cliJson(stateOf(recording), ['context', sessionKey, `--message=${userMessage}`, ...when, ...words]);
};

test.each(Object.keys(RECORDINGS))('the preview is what the gateway sent in %s', async (name) => {
  const { historyMessages, userMessage, messages: sent } = RECORDINGS[name];
  const preview = comparable((await contextOf(RECORDINGS[name], '--request')).messages);
  expect(preview.at(-1).text.endsWith(userMessage)).toBe(true);
  if (historyMessages === undefined) {
    expect(onlyStored(preview, userMessage)).toEqual(onlyStored(comparable(sent), userMessage));
  } else {
    expect(preview.slice(0, -1)).toEqual(comparable(sent.slice(0, historyMessages)));
  }
});

test('a cut by a size guard is not put down to pruning', async () => {
  const { messages } = await contextOf(RECORDINGS['2026.3.13-size-guard']);
  const steps = messages.filter(({ action }) => action === 'cut').map(({ step }) => step);
  expect(steps).toContain('window-guard');
  expect(messages.filter(({ step }) => step === 'pruning')).toEqual([]);
});

test('2026.9 sends a stored projection again even with pruning off', async () => {
  const pruned = ({ messages }) => messages.filter(({ step }) => step === 'pruning');
  const withIt = pruned(await contextOf(RECORDINGS['2026.9.6-replay-hard']));
  const without = pruned(await contextOf(RECORDINGS['2026.9.6-replay-hard'], '--pruning', 'off'));
  expect(withIt.map(({ action }) => action)).toEqual(expect.arrayContaining(['cleared', 'trimmed']));
  expect(new Set(withIt.map(({ reason }) => reason))).toEqual(new Set(['by an earlier round']));
  expect(without).toEqual(withIt);
});

test('2026.9 keeps its fixed thresholds, and says that a setting for one does not count', async () => {
  const recording = RECORDINGS['2026.9.6-soft'];
  const preview = await contextOf(recording, '--set', 'agents.defaults.contextPruning.softTrimRatio=0.9');
  expect(preview.policy.softTrimRatio).toBe(0.3);
  expect(preview.notes.join()).toContain('softTrimRatio');
  expect(preview.messages.some(({ action }) => action === 'trimmed')).toBe(true);
});

test("with an API key for Anthropic's own endpoint, 2026.9 leaves the clearing to it and the preview is an estimate", async () => {
  const direct = ['--set', 'models.providers.anthropic.baseUrl="https://api.anthropic.com"'];
  const preview = await contextOf(RECORDINGS['2026.9.6-soft-hard'], ...direct);
  const results = preview.messages.filter(({ role }) => role === 'toolResult');
  expect(preview.fidelity).toBe('estimated');
  expect(results.slice(-3).map(({ action }) => action)).toEqual(['kept', 'kept', 'kept']);
  expect(new Set(results.slice(0, -3).map(({ step }) => step))).toEqual(new Set(['provider']));
  const request = await contextOf(RECORDINGS['2026.9.6-soft-hard'], ...direct, '--request');
  expect(JSON.stringify(request.messages)).not.toMatch(/Tool result trimmed|content cleared/);
});
