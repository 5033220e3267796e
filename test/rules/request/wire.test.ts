import fs from 'node:fs';
import path from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { compare } from '../../drift/compare.js';
import { cliJson } from '../../support/cli.ts';
import { stateFrom } from '../../support/recorded.ts';
import { FIXTURES } from '../../support/state.ts';

/** By name: the state directory before a turn, and the messages that a real gateway then sent. */
const RECORDINGS = JSON.parse(brotliDecompressSync(fs.readFileSync(path.join(FIXTURES, 'wire.json.br'))).toString());

const contextOf = (recording, ...words) => {
  const { sessionKey, userMessage, now, release } = recording;
  const when = ['--at', now, '--rules', release];
  return cliJson(stateFrom(recording.files), ['context', sessionKey, `--message=${userMessage}`, ...when, ...words]);
};

test.each(Object.keys(RECORDINGS))('the preview is what the gateway sent in %s', async (name) => {
  const { historyMessages, userMessage, messages } = RECORDINGS[name];
  const preview = (await contextOf(RECORDINGS[name], '--request')).messages;
  expect(preview.at(-1).content.at(-1).text.endsWith(userMessage)).toBe(true);
  // The new message has a sender that no transcript holds yet.
  const history = historyMessages ?? messages.findLastIndex((one) => JSON.stringify(one).includes(userMessage));
  const sent = { messages: messages.slice(0, history), isChat: name.endsWith('openai-compatible') };
  expect(compare(sent, preview.slice(0, -1))).toEqual({ unstored: [], difference: undefined });
});

test('2026.8 sends whole results again after a round, where 2026.9 keeps them pruned', async () => {
  const actions = async (name) => (await contextOf(RECORDINGS[name])).messages.map(({ action }) => action);
  expect(await actions('2026.8.2-after-pruned-turn')).not.toContain('trimmed');
  expect(await actions('2026.9.2-after-pruned-turn')).toContain('trimmed');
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
  expect(new Set(withIt.map(({ reason }) => reason))).toEqual(new Set(['by earlier pruning']));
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
