import { expect, test } from 'vitest';
import { DAY } from '../../../src/model/time.ts';
import { cli, cliJson } from '../../support/cli.ts';
import { KEY, MODEL, minute, reply, sessionWith, toolRound, user } from '../../support/history.ts';
import { sessionsDir, stateWith, transcriptFile, transcriptText, write } from '../../support/state.ts';

/** With a time of its own, so that no release adds one. */
const SAID = '[Mon 2026-03-16 09:00 UTC] '.padEnd(40, 'u');

const turn = (at, fields = {}) => [
  user(SAID, { timestamp: minute(at) }),
  reply('a'.repeat(40), { timestamp: minute(at), ...fields }),
];

/*
 * In tokens of four characters: each text is 10, the call's arguments 10, and the result 10,000.
 *
 *   call  minute  prompt   the cache holds
 *    1      0         10   nothing
 *    2      0     10,020   call 1
 *    3     10     10,040   nothing: it lives for 5 minutes
 *    4     11     10,060   call 3
 *
 * A round before call 3 clears the result to a placeholder of 10, and so takes 9,990 off a prompt.
 */
const HISTORY = [
  user(SAID, { timestamp: minute(0) }),
  ...toolRound('call1', 'read', { path: 'p'.repeat(29) }, 'r'.repeat(40_000), { timestamp: minute(0) }),
  reply('a'.repeat(40), { timestamp: minute(0) }),
  ...turn(10),
  ...turn(11),
];

const POLICY = {
  ttl: '5m',
  keepLastAssistants: 1,
  softTrimRatio: 0.04,
  hardClearRatio: 0.001,
  minPrunableToolChars: 0,
  hardClear: { placeholder: 'c'.repeat(40) },
};

const PRICED = {
  id: MODEL.model,
  contextWindow: 200_000,
  cost: { input: 3, output: 15, cacheWrite: 4, cacheRead: 0.5 },
};

const UNPRICED = { ...PRICED, cost: undefined };

const configWith = (policy, models = [PRICED]) => ({
  agents: { defaults: { contextPruning: { ...POLICY, ...policy } } },
  models: { providers: { anthropic: { models } } },
});

async function replayed(state, rules = 'native') {
  const words = ['context', '--replay', '--rules', rules];
  const report = await cliJson(state, words);
  const own = report.with.find(({ ttl }) => ttl === report.ttl);
  return { ...report, own, text: (await cli(state, words)).stdout };
}

const WITHOUT = { cacheWrite: 10 + 10_010 + 10_040 + 20, cacheRead: 10 + 10_040 };

test('a pruned view that holds pays off, by the amount worked out on paper', async () => {
  const { without, own, text } = await replayed(sessionWith(HISTORY, configWith({})));
  expect(without).toMatchObject({ ...WITHOUT, cost: expect.closeTo((20_080 * 4 + 10_050 * 0.5) / 1e6, 9) });
  expect(own).toMatchObject({ rounds: 1, cacheWrite: 10 + 10_010 + 50 + 20, cacheRead: 10 + 50 });
  expect(own.cost).toBeCloseTo((10_090 * 4 + 60 * 0.5) / 1e6, 9);
  expect(text).toContain('With ttl 5m pruning would have fired 1 time and saved $0.0450');
});

test.each(['2026.3', '2026.7'])('in %s the next request writes the whole result again', async (release) => {
  const { without, own } = await replayed(sessionWith(HISTORY, configWith({})), release);
  expect(without).toMatchObject(WITHOUT);
  expect(own).toMatchObject({ rounds: 1, cacheWrite: 10 + 10_010 + 50 + 10_060, cacheRead: 10 });
});

test('the report says so when pruning would have cost more', async () => {
  // Trimmed to 3,087 characters instead of cleared, call 3 is 812 tokens that call 4 cannot use.
  const state = sessionWith(
    HISTORY,
    configWith({ hardClear: { enabled: false } }, [{ ...PRICED, cost: { input: 3, cacheWrite: 4, cacheRead: 0.1 } }]),
  );
  const { own, without, text } = await replayed(state, '2026.3');
  expect(own.cacheWrite - without.cacheWrite).toBe(812);
  expect(text).toContain('cost $0.0022 more');
});

test("2026.3's guard on the total size removes the result even with pruning off", async () => {
  // Counted twice, two results are over three times this window. A note of 48 characters stands in for the first.
  const second = toolRound('call2', 'read', { path: 'p'.repeat(29) }, 'r'.repeat(40_000), { timestamp: minute(0) });
  const history = [...HISTORY.slice(0, 3), ...second, HISTORY[3]];
  const state = sessionWith(history, configWith({}, [{ ...PRICED, contextWindow: 45_000 }]));
  expect((await replayed(state, '2026.3')).without).toMatchObject({
    cacheWrite: 10 + 10_010 + (32 + 10_010 - 10),
    cacheRead: 10 + 10,
    guarded: 1,
  });
});

test('a TTL shorter than the life of the cache fires more often', async () => {
  const report = await replayed(sessionWith(HISTORY, configWith({})));
  expect(report.with.map(({ ttl, rounds }) => [ttl, rounds])).toEqual([
    ['1m', 2],
    ['5m', 1],
    ['15m', 0],
    ['1h', 0],
  ]);
});

test.each([
  [{ ttl: '1h' }, 'no gap in 3 turns reached the 1h TTL'],
  [{ softTrimRatio: 0.9 }, 'always under 90% of the window'],
  [{ tools: { deny: ['read'] } }, 'no old tool result'],
])('with %j it names the gate that never opened', async (policy, gate) => {
  const { text } = await replayed(sessionWith(HISTORY, configWith(policy)));
  expect(text).toContain('Pruning would never have fired');
  expect(text).toContain(gate);
});

test('calls to a provider that is never pruned are named as the reason', async () => {
  const entries = turn(0, { provider: 'openai', model: 'gpt-5.2', api: 'openai-responses' });
  expect((await replayed(sessionWith(entries))).own.whyNever).toBe('pruning never runs for openai');
});

test('prices come from the config, the recorded cost or the table, and without any only tokens are shown', async () => {
  const unpriced = configWith({}, [UNPRICED]);
  const unknown = HISTORY.map((message) => (message.model ? { ...message, model: 'claude-next' } : message));
  const guessed = await replayed(sessionWith(unknown, unpriced));
  expect(guessed.without).toMatchObject({ ...WITHOUT, cost: null });
  expect(guessed.text).not.toContain('$');
  expect(guessed.text).toContain('200k window guessed, prices guessed');

  const listed = await replayed(sessionWith(HISTORY, unpriced));
  expect(listed.without.cost).toBeCloseTo((20_080 * 3.75 + 10_050 * 0.3) / 1e6, 9);
  expect(listed.text).toContain('prices from genai-prices');

  const usage = { cacheWrite: 1000, cacheRead: 1000, cost: { cacheWrite: 0.004, cacheRead: 0.0005 } };
  const recorded = await replayed(sessionWith([...HISTORY.slice(0, -2), ...turn(11, { usage })], unpriced));
  expect(recorded.without.cost).toBeCloseTo((20_080 * 4 + 10_050 * 0.5) / 1e6, 9);
});

test.each([
  ['long', { cacheWrite: 10_060, cacheRead: 20_070, cost: (10_060 * 6 + 20_070 * 0.5) / 1e6 }],
  ['none', { cacheWrite: 30_130, cacheRead: 0, cost: (30_130 * 3) / 1e6 }],
])('cache retention %s has its own life and price', async (cacheRetention, expected) => {
  const config = configWith({});
  config.agents.defaults.params = { cacheRetention };
  const { without } = await replayed(sessionWith(HISTORY, config));
  expect(without).toMatchObject({ ...expected, cost: expect.closeTo(expected.cost, 9) });
});

test('the headline names a better TTL than the configured one, but none that is shorter than the cache lives', async () => {
  const { text } = await replayed(sessionWith(HISTORY, configWith({ ttl: '1h' })));
  expect(text).toMatch(/With ttl 5m .* saved.*That\sis\sthe\sbetter\sTTL/s);
});

test('calls that another program made are left out', async () => {
  const report = await replayed(sessionWith(HISTORY, configWith({}), { agentHarnessId: 'codex' }));
  expect(report).toMatchObject({ calls: 0, leftOut: { foreign: 4 } });
});

test('calls that an unpruned context would not have fitted are left out, and so inflate no saving', async () => {
  const rounds = [1, 2, 3, 4].flatMap((at) => [
    ...toolRound(`call${at}`, 'read', {}, 'r'.repeat(9000), { timestamp: minute(at * 10) }),
    ...toolRound(`more${at}`, 'read', {}, 'r'.repeat(9000), { timestamp: minute(at * 10) }),
  ]);
  const state = sessionWith([HISTORY[0], ...rounds], configWith({}, [{ ...PRICED, contextWindow: 10_000 }]));
  expect(await replayed(state)).toMatchObject({ calls: 5, leftOut: { overflowing: 3 } });
});

test("the transcripts that a session's resets archived are replayed too", async () => {
  const state = sessionWith(HISTORY, configWith({}), { usageFamilySessionIds: ['older'] });
  write(
    `${sessionsDir(state)}/older.jsonl.reset.2026-03-15T04-00-00.000Z`,
    transcriptText(
      HISTORY.map((one) => ({ ...one, timestamp: one.timestamp - DAY })),
      Date.UTC(2026, 2, 14),
    ),
  );
  expect(await replayed(state)).toMatchObject({ sessions: 1, calls: 8, own: { rounds: 2 } });
});

test.each([
  [
    'a provider that never caches',
    { provider: 'local', api: 'openai-completions', model: 'qwen' },
    [{ input: 5010 }, { input: 5030 }],
  ],
  [
    'a fixed part that another session kept cached',
    {},
    [
      { cacheRead: 5000, cacheWrite: 10 },
      { cacheRead: 5010, cacheWrite: 20 },
    ],
  ],
])('%s is no error of the replay', async (_, model, usages) => {
  const entries = usages.flatMap((usage, at) => turn(at, { ...model, usage }));
  const config = { models: { providers: { local: { models: [{ ...PRICED, id: 'qwen' }] } } } };
  expect((await replayed(sessionWith(entries, config))).check.error).toBeCloseTo(0, 6);
});

test('after a compaction only the summary and what it kept are sent', async () => {
  const compaction = { type: 'compaction', summary: '', firstKeptEntryId: 'e3', timestamp: minute(1) };
  const { without, own } = await replayed(sessionWith(HISTORY.toSpliced(4, 0, compaction), configWith({})));
  expect(without.cacheWrite).toBeLessThan(10_020 + 100);
  expect(own.rounds).toBe(0);
});

test('all sessions add up, and one that cannot be read hides none of the others', async () => {
  const row = { entries: HISTORY };
  const state = stateWith(configWith({}), { [KEY]: row, 'agent:ops:main': row, 'agent:main:broken': {} });
  write(`${transcriptFile(state, 'agent:main:broken')}/a-directory`, '');
  const { without, own, skipped } = await replayed(state);
  expect([without.cacheWrite, own.rounds]).toEqual([2 * WITHOUT.cacheWrite, 2]);
  expect(skipped).toEqual([expect.stringContaining('is a directory')]);
});
