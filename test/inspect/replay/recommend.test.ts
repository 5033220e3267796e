import fs from 'node:fs';
import path from 'node:path';
import JSON5 from 'json5';
import { expect, test } from 'vitest';
import { cli, cliJson } from '../../support/cli.ts';
import { sessionWith } from '../../support/history.ts';
import { pricedConfig, pricedTurns } from '../../support/priced-history.ts';
import { fingerprint, stateWith } from '../../support/state.ts';

const stateOf = (turns, defaults = {}, row = {}) => sessionWith(pricedTurns(turns), pricedConfig(defaults), row);
const advice = (state, ...words) => cliJson(state, ['context', '--recommend', ...words]);

test('where pruning pays it gives the saving, its rounds, the losses and the check', async () => {
  const state = stateOf({});
  const { recommendation, check } = await advice(state);
  expect(recommendation).toMatchObject({ pruning: 'on', losses: [{ tool: 'read' }] });
  expect(Math.abs(check.error)).toBeLessThan(0.01);
  const replayed = await cliJson(sessionWith(pricedTurns({}), { ...pricedConfig(), ...recommendation.config }), [
    'context',
    '--replay',
  ]);
  const own = replayed.with.find(({ ttl }) => ttl === replayed.ttl);
  expect([own.rounds, 1 - own.cost / replayed.without.cost]).toEqual([
    recommendation.rounds,
    expect.closeTo(recommendation.saving, 9),
  ]);
  const { stdout } = await cli(state, ['context', '--recommend']);
  expect(stdout).toMatch(/Prune, with ttl 1h\..*\nFollowing this saves \d+% .*\nCheck: /);
});

test.each(['2026.3', '2026.7', '2026.9'])('under %s it writes only what the release accepts', async (release) => {
  const { recommendation } = await advice(stateOf({ chars: (turn) => (turn < 5 ? 50_000 : 0) }), '--rules', release);
  expect(recommendation.pruning).toBe('on');
  const { findings } = await cliJson(stateWith(recommendation.config, {}), ['doctor', '--rules', release]);
  expect(findings.filter(({ code }) => /config/.test(code))).toEqual([]);
});

test('of TTLs that save the same it takes the longest, and it spares a tool that saves next to nothing', async () => {
  const isRare = (turn) => turn === 20;
  const turns = {
    chars: (turn) => (isRare(turn) ? 6000 : 9000),
    toolOf: (turn) => (isRare(turn) ? 'memory_get' : 'read'),
  };
  const { recommendation } = await advice(stateOf({ ...turns, count: 40 }), '--rules', '2026.9');
  expect(recommendation.config.agents.defaults.contextPruning).toEqual({
    mode: 'cache-ttl',
    ttl: '1h',
    tools: { deny: ['memory_get'] },
  });
});

test('where a longer cache does better than pruning, it advises that', async () => {
  const { recommendation } = await advice(stateOf({ gap: 10 }));
  expect(recommendation).toMatchObject({ pruning: 'off', losses: [] });
  expect(recommendation.config).toEqual({ agents: { defaults: { params: { cacheRetention: 'long' } } } });
});

test('no TTL below the life of the cache is advised, however much it would save', async () => {
  const state = stateOf({ gap: 2 }, { contextPruning: { mode: 'off', ttl: '1m' } });
  expect((await advice(state)).recommendation).toMatchObject({ pruning: 'off', changes: [] });
});

test("a model's own way of counting tokens is learned, and is no error", async () => {
  const { check } = await advice(stateOf({ chars: 12_000, charsPerToken: 2.8 }));
  expect(Math.abs(check.error)).toBeLessThan(0.01);
});

test.each([
  ['the replay cannot reproduce the bill', () => stateOf({ gap: 1, isCached: false }), /misses the recorded usage/],
  ['it rests on a round or two', () => stateOf({ count: 4, chars: 190_000 }), /only \d run/],
  ['another program runs the session', () => stateOf({}, {}, { agentHarnessId: 'codex' }), /Another program/],
  ['the window is a guess', () => stateOf({ model: 'claude-next' }), /window of anthropic\/claude-next/],
  [
    'no usage was reported',
    () => sessionWith(pricedTurns({}).map((message) => ({ ...message, usage: undefined }))),
    /Too few calls/,
  ],
])('it is undecided when %s', async (_, make, reason) => {
  const { recommendation } = await advice(make());
  expect(recommendation).toMatchObject({ pruning: 'undecided', reason: expect.stringMatching(reason) });
  expect(recommendation.config).toBeUndefined();
});

test("Anthropic's own clearing leaves it undecided only where prompts were large enough for that", async () => {
  const config = pricedConfig();
  config.models.providers.anthropic.apiKey = 'key';
  const verdict = async (chars) =>
    (await advice(sessionWith(pricedTurns({ chars, gap: 10 }), config), '--rules', '2026.9')).recommendation;
  expect(await verdict(20_000)).toMatchObject({ pruning: 'undecided', reason: expect.stringContaining('clears') });
  expect(await verdict(2000)).toMatchObject({ pruning: 'off', cacheRetention: 'long' });
});

test('a gain that is smaller than the error is no advice', async () => {
  // Every prompt is a fifth larger than the transcript explains, and pruning comes too late to save that much.
  const inflated = pricedTurns({ count: 17, chars: 9000 }).map((message, at) =>
    message.usage && at > 1 ? { ...message, usage: { ...message.usage, input: 3000 } } : message,
  );
  const { recommendation, check } = await advice(
    sessionWith(inflated, pricedConfig()),
    '--window',
    '110000',
    '--rules',
    '2026.3',
  );
  expect(check.error).toBeLessThan(-0.1);
  expect(recommendation).toMatchObject({ pruning: 'undecided', reason: expect.stringMatching(/may be .* off/) });
});

test('the check is of what was in force, whatever is supposed', async () => {
  const state = stateOf({ gap: 10 });
  const supposed = await advice(state, '--set', 'agents.defaults.params.cacheRetention=long', '--window', '90000');
  expect(supposed.check).toEqual((await advice(state)).check);
});

test('--apply asks, writes the recommendation, and then has nothing left to write', async () => {
  const state = stateOf({});
  const saved = () => JSON5.parse(fs.readFileSync(path.join(state, 'openclaw.json'), 'utf8'));
  expect((await cli(state, ['context', '--apply'])).code).toBe(3);
  expect(saved()).toEqual(pricedConfig());
  const { recommendation } = await advice(state, '--apply', '--yes');
  expect(saved()).toEqual({ ...pricedConfig(), ...recommendation.config });
  expect(await advice(state, '--apply', '--yes')).toMatchObject({ applied: null, recommendation: { pruning: 'on' } });
});

test("--apply writes the operator's own policy where one is given, and nothing without a yes", async () => {
  const state = sessionWith(pricedTurns({ count: 1 }), pricedConfig());
  const own = ['context', '--apply', '--set', 'session.pruning.mode=cache-ttl', '--set', 'session.pruning.ttl=17m'];
  const before = fingerprint(state);
  expect((await cli(state, own)).code).toBe(3);

  expect((await cli(state, [...own, '--set', 'session.pruning.softTrimRatio=much', '--yes'])).code).not.toBe(0);
  expect(fingerprint(state)).toEqual(before);
  expect((await cli(state, [...own, '--set', 'session.dmScope=main', '--yes'])).stdout).not.toContain('dmScope');
  expect((await cliJson(state, ['context', 'main'])).policy).toMatchObject({ enabled: true, ttl: '17m' });
});
