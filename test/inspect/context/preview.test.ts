import path from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson } from '../../support/cli.ts';
import { sessionWith } from '../../support/history.ts';
import { pricedConfig, pricedTurns } from '../../support/priced-history.ts';
import { write } from '../../support/state.ts';

const TURNS = { count: 6, gap: 1, chars: 12_000 };
const preview = (state, ...words) => cliJson(state, ['context', 'main', '--rules', '2026.9', ...words]);

test.each([4, 2.8])(
  'the preview of the last call is set beside its count, at %d chars a token',
  async (charsPerToken) => {
    const { lastCall, notes } = await preview(sessionWith(pricedTurns({ ...TURNS, charsPerToken }), pricedConfig()));
    expect(Math.abs(lastCall.error)).toBeLessThan(0.01);
    expect(notes.join()).not.toContain('last call');
  },
);

test('it says so when the two part', async () => {
  const entries = pricedTurns(TURNS);
  entries.at(-1).usage = { input: 9000 };
  const { lastCall, notes } = await preview(sessionWith(entries, pricedConfig()));
  expect(lastCall).toMatchObject({ tokens: 9000, differs: true });
  expect(notes.join()).toMatch(/The preview of the last call has 23,\d+ tokens, 15\d% over the 9,000/);
});

test('a call is never checked against itself', async () => {
  const { lastCall } = await preview(sessionWith(pricedTurns(TURNS).slice(0, 2), pricedConfig()));
  expect([lastCall.tokens, lastCall.previewed]).toEqual([5000, undefined]);
});

test('a session that another program runs gets no invented preview', async () => {
  const state = sessionWith(pricedTurns(TURNS), pricedConfig(), { agentHarnessId: 'codex' });
  expect(await preview(state)).toMatchObject({ fidelity: 'foreign', foreign: 'Codex', gates: [], messages: [] });
  expect(await preview(state, '--request')).toMatchObject({ fidelity: 'foreign', messages: [] });
  const { stdout } = await cli(state, ['context', 'main']);
  expect(stdout).toContain("Codex builds this session's requests");
  expect(stdout).not.toMatch(/compaction in|stored/);
});

test('Anthropic is taken to clear results only when that frees enough', async () => {
  const config = pricedConfig({ contextPruning: { mode: 'cache-ttl' } });
  config.models.providers.anthropic.apiKey = 'key';
  const cleared = async (chars) => {
    const entries = pricedTurns({ ...TURNS, chars: (turn) => (turn < 3 ? chars : 60_000), said: 'u'.repeat(12_000) });
    return (await preview(sessionWith(entries, config))).messages.filter(({ action }) => action === 'cleared').length;
  };
  expect([await cleared(16_000), await cleared(17_000)]).toEqual([0, 3]);
});

test('in native state the request has the system prompt with its memory, and the tools', async () => {
  const state = sessionWith(pricedTurns({ count: 1 }));
  write(path.join(state, 'workspace/MEMORY.md'), 'The boat is called Marigold.');
  const { system, tools } = await cliJson(state, ['context', 'main', '--request']);
  expect(system).toContain('## MEMORY.md\n\nThe boat is called Marigold.');
  expect(tools).toContainEqual(expect.objectContaining({ name: 'read', input_schema: expect.any(Object) }));
  expect((await cli(state, ['context', 'main'])).stdout).toMatch(/Largest in the fixed prompt\n +tool /);
  expect((await cli(state, ['context', 'main', '--system'])).stdout).toMatch(/MEMORY\.md +file[\s\S]*Marigold/);
});
