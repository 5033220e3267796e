import fs from 'node:fs';
import { expect, test } from 'vitest';
import { cli, cliJson } from '../support/cli.ts';
import { iso, KEY, minute, reply, sessionWith, TWO_LOGS, user } from '../support/history.ts';
import { copyFixture, fingerprint, transcriptFile } from '../support/state.ts';

const PRUNING = { session: { pruning: { mode: 'cache-ttl' } } };

const context = (state, at, ...words) => cliJson(state, ['context', 'main', '--at', iso(minute(at)), ...words]);
const actions = ({ messages }) => messages.filter(({ role }) => role === 'toolResult').map(({ action }) => action);
const firstClosed = ({ gates }) => gates.find(({ passed }) => !passed);

test('the first closed gate says why nothing is pruned', async () => {
  const state = sessionWith(TWO_LOGS);
  expect(firstClosed(await context(state, 10))).toMatchObject({ name: 'mode', detail: 'pruning is not configured' });
  expect(firstClosed(await context(state, 3, '--pruning', 'on')).detail).toBe('idle 2m < ttl 5m');
  expect(firstClosed(await context(state, 10, '--pruning', 'on', '--window', '200000')).detail).toContain('5% < 30%');
  const openai = ['--set', 'agents.defaults.model.primary=openai/gpt-5.2'];
  expect(firstClosed(await context(state, 10, '--pruning', 'on', ...openai)).detail).toBe('openai is never pruned');
});

test('a what-if shows the trims, and leaves the state directory untouched', async () => {
  const state = sessionWith(TWO_LOGS);
  const before = fingerprint(state);
  const preview = await context(state, 10, '--pruning', 'on');
  expect(preview).toMatchObject({ whatIf: true, fidelity: 'exact', lastCall: { tokens: 12_000 } });
  expect(preview.messages[2]).toMatchObject({
    action: 'trimmed',
    step: 'pruning',
    charsBefore: 20_000,
    charsAfter: 3087,
  });
  expect(preview.before.chars - preview.after.chars).toBe(2 * (20_000 - 3087));
  expect(fingerprint(state)).toEqual(before);
});

test('OpenClaw prunes nothing without a marker, but a what-if runs the TTL from the last reply', async () => {
  const configured = sessionWith(TWO_LOGS, { agents: { defaults: { contextPruning: { mode: 'cache-ttl' } } } });
  const real = await context(configured, 10, '--rules', '2026.3');
  expect(firstClosed(real).detail).toBe('no recent cache use on record');
  const supposed = await context(sessionWith(TWO_LOGS), 10, '--rules', '2026.3', '--pruning', 'on');
  expect(actions(supposed)).toEqual(['trimmed', 'trimmed']);
});

test('a past turn is shown as it was sent, at its own time, beside what it really cost', async () => {
  const later = [
    user('Back again', { timestamp: minute(20) }),
    reply('Hello.', { timestamp: minute(20), usage: { input: 3500 } }),
  ];
  const state = sessionWith([...TWO_LOGS, ...later], PRUNING);
  const turn = (id) => cliJson(state, ['context', 'main', '--turn', id]);
  const [early, late] = [await turn('e5'), await turn('e11')];
  expect(early.messages.map(({ id }) => id)).toEqual(['e0', 'e1', 'e2', 'e3', 'e4']);
  expect([actions(early), actions(late)]).toEqual([
    ['kept', 'kept'],
    ['trimmed', 'trimmed'],
  ]);
  expect((await cli(state, ['context', 'main', '--turn', 'e11'])).stdout).toContain('that call 3.5k tokens');
  expect(await turn('nowhere')).toMatchObject({ code: 4, error: { code: 'turn-not-found' } });
});

test('a turn from before a compaction has the messages that it later replaced', async () => {
  const state = sessionWith([...TWO_LOGS, { type: 'compaction', summary: 'Logs.', firstKeptEntryId: 'e8' }]);
  expect((await context(state, 1)).messages.map(({ role }) => role)).toEqual([
    'compactionSummary',
    'user',
    'assistant',
  ]);
  expect(actions(await context(state, 1, '--turn', 'e9'))).toHaveLength(2);
});

test("the system prompt is sized from OpenClaw's report, and the room left counts it", async () => {
  const systemPromptReport = { systemPrompt: { chars: 6000 }, tools: { schemaChars: 2000 } };
  const state = sessionWith(TWO_LOGS, {}, { systemPromptReport, contextTokens: 50_000 });
  const preview = await context(state, 1);
  expect(preview).toMatchObject({
    fidelity: 'reconstructed',
    overhead: { tokens: 2000, source: 'systemPromptReport' },
  });
  expect(preview.byTool.map(({ name, tokensAfter }) => [name, tokensAfter])).toEqual([
    ['read', 5000],
    ['exec', 5000],
  ]);
  expect((await cli(state, ['context', 'main'])).stdout).toContain(
    'estimate 12k tokens with system · last call 12k tokens, 12k previewed · memory note-taking in 14k tokens\ncompaction in 18k tokens',
  );
});

test('a real count outweighs a report that leaves part of the system prompt out', async () => {
  const systemPromptReport = { systemPrompt: { chars: 600 }, tools: { schemaChars: 200 } };
  const state = sessionWith([user('Hi'), reply('Hello', { usage: { input: 9001 } })], {}, { systemPromptReport });
  const { overhead } = await context(state, 1);
  expect(overhead).toEqual({ tokens: expect.closeTo(9000, -2), source: 'lastCall' });
});

test('2026.7 compacts where the flush is due, and a flush happens once between compactions', async () => {
  const state = sessionWith(
    TWO_LOGS,
    {},
    { contextTokens: 200_000, compactionCount: 1, memoryFlushCompactionCount: 1 },
  );
  const budget = async (rules) => (await cli(state, ['context', 'main', '--rules', rules])).stdout;
  expect(await budget('2026.3')).toContain('memory notes saved · compaction in 168k');
  expect(await budget('2026.7')).toContain('memory notes saved · compaction in 164k');
});

test('a line that breaks the chain is named as the reason for a short context', async () => {
  const state = sessionWith(TWO_LOGS);
  const file = transcriptFile(state, KEY);
  fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('"They differ."', '"They'));
  const preview = await context(state, 1);
  expect(preview.messages.map(({ id }) => id)).toEqual(['e6', 'e7', 'e8', 'e9']);
  expect(preview.notes.join()).toContain('cannot be read');
});

test('a session that has had no turn has an empty context', async () => {
  expect(await context(sessionWith(undefined), 1)).toMatchObject({ code: 0, messages: [], after: { tokens: 0 } });
});

test.each(['2026.3.13', '2026.7.35', '2026.9.6'])('every session of %s has a preview and a replay', async (release) => {
  const state = copyFixture(`states/${release}`);
  const { sessions } = await cliJson(state, ['session', 'list']);
  for (const { key } of sessions) expect((await cli(state, ['context', key])).stdout).toContain('reconstructed');
  const replay = await cliJson(state, ['context', '--replay']);
  expect(replay.calls).toBeGreaterThan(30);
  expect(replay.skipped).toEqual([]);
});

test.each([
  ['{"role": "user"}', 'is not an array'],
  ['[{"role": "user"}, {}]', 'has no "role" in item 2'],
  ['[{', 'is not JSON'],
])('prune refuses %s and says why', async (input, cause) => {
  const { code, error } = await cliJson(sessionWith([]), ['prune', '-', '--window', '1000'], { input });
  expect([code, error.message]).toEqual([2, expect.stringContaining(cause)]);
});

test('a marker on an abandoned branch restarts the TTL, unless it came after the turn in question', async () => {
  const marker = (at) => ({
    type: 'custom',
    customType: 'openclaw.cache-ttl',
    data: { timestamp: minute(at), provider: 'anthropic', modelId: 'claude-sonnet-4-6' },
  });
  const entries = [...TWO_LOGS, marker(1), user('More'), marker(9), { type: 'leaf', targetId: 'e10' }];
  const state = sessionWith(entries, { agents: { defaults: { contextPruning: { mode: 'cache-ttl' } } } });
  expect(firstClosed(await context(state, 10, '--rules', '2026.7')).detail).toBe('idle 1m < ttl 5m');
  expect(actions(await context(state, 10, '--rules', '2026.7', '--turn', 'e11'))).toEqual(['trimmed', 'trimmed']);
});

test.each([[['context', 'main']], [['context', '--replay']], [['prune', '-', '--window', '9']]])(
  '%j says which settings have no effect',
  async (words) => {
    const sets = ['--set', 'session.pruning.ttl=soon', '--set', 'session.dmScope=everyone'];
    const { notes } = await cliJson(sessionWith(TWO_LOGS), [...words, ...sets], { input: '[]' });
    expect(notes.join()).toMatch(/dmScope.*"soon" is not a duration/);
  },
);

test('a preview says that it leaves damaged lines out', async () => {
  const state = sessionWith(TWO_LOGS);
  fs.appendFileSync(transcriptFile(state, KEY), 'torn\n');
  expect((await context(state, 1)).notes).toEqual([expect.stringContaining('1 line that cannot be read')]);
});
