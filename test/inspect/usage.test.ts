import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sideCallEntry } from '../../src/model/side-call.ts';
import { DAY } from '../../src/model/time.ts';
import { cli, cliJson } from '../support/cli.ts';
import { iso, KEY, MODEL, reply, START, sessionWith, user } from '../support/history.ts';
import { copyFixture, stateWith, transcriptFile } from '../support/state.ts';

const TOKENS = { input: 100, output: 1000, cacheRead: 600, cacheWrite: 300 };
const call = (day, fields = {}) =>
  reply('Done', { timestamp: START + day * DAY, usage: { ...TOKENS, cost: { total: 0.5 } }, ...fields });

const GPT = { provider: 'openai', model: 'unlisted', usage: TOKENS };
const twoSessions = (config = {}) =>
  stateWith(config, {
    [KEY]: { updatedAt: 2, entries: [user('"usage": 5'), call(0), call(2, GPT)] },
    'agent:ops:main': { updatedAt: 1, entries: [call(0), call(2), call(2), call(2, { provider: 'openclaw' })] },
  });

const usage = (state, ...words) => cliJson(state, ['usage', ...words]);
const brief = ({ rows }) => rows.map(({ name, calls, cost }) => [name, calls, cost]);

test('calls add up by session, day and model, without what no model wrote', async () => {
  const state = twoSessions();
  const bySession = await usage(state);
  expect(bySession.total).toMatchObject({
    calls: 5,
    output: 5000,
    totalTokens: 10_000,
    cacheHitRate: 0.6,
    cost: 2,
    unpricedCalls: 1,
  });
  expect(brief(bySession)).toEqual([
    ['agent:ops:main', 3, 1.5],
    [KEY, 2, 0.5],
  ]);
  expect(brief(await usage(state, '--by', 'day'))).toEqual([
    ['2026-03-18', 3, 1],
    ['2026-03-16', 2, 1],
  ]);
  expect(brief(await usage(state, '--by', 'model'))).toEqual([
    [`anthropic/${MODEL.model}`, 4, 2],
    ['openai/unlisted', 1, null],
  ]);
  expect((await usage(state, '--days', '2', '--at', iso(START + 2 * DAY))).total.calls).toBe(3);
});

test("a call with no recorded cost takes the config's prices", async () => {
  const cost = { input: 1, output: 10, cacheRead: 0.5, cacheWrite: 2 };
  const state = twoSessions({ models: { providers: { openai: { models: [{ id: 'unlisted', cost }] } } } });
  expect((await usage(state, '--by', 'model')).rows[1].cost).toBeCloseTo((100 + 10_000 + 300 + 600) / 1e6, 9);
});

test('the table has a sparkline, and marks a cost that is not the whole', async () => {
  const { stdout } = await cli(twoSessions(), ['usage']);
  expect(stdout).toMatch(/ops\/main .* 60% +\$1\.50 +·+▄·█\n/);
  expect(stdout).toMatch(/\nmain .*≥\$0\.50/);
  expect(stdout).toContain('No price is known for 1 call to openai/unlisted.');
});

test('days are those of the local clock', async () => {
  vi.stubEnv('TZ', 'Pacific/Honolulu');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(brief(await usage(sessionWith([call(0)]), '--by', 'day'))[0][0]).toBe('2026-03-15');
});

test('a backup does not count twice, and a damaged line hides nothing else', async () => {
  const state = sessionWith([call(0), call(1)]);
  const file = transcriptFile(state, KEY);
  fs.copyFileSync(file, `${file}.bak.2026-03-20T00-00-00.000Z`);
  fs.appendFileSync(file, '{"type":"message","message":{"usage":{"inp\n');
  expect(await usage(state)).toMatchObject({
    total: { calls: 2 },
    skipped: [expect.stringContaining('not valid JSON')],
  });
});

test('a forked thread pays only for its own calls', async () => {
  const { rows } = await usage(copyFixture('states/2026.3.13'));
  const slack = rows.filter(({ name }) => name.includes('slack:channel'));
  expect(slack.map(({ calls }) => calls)).toEqual([1, 1]);
});

test('SQLite sessions are counted too', async () => {
  const { rows } = await usage(copyFixture('states/2026.9.6'));
  expect(rows.map(({ name }) => name)).toEqual(
    expect.arrayContaining([KEY, 'agent:ops:main', 'agent:main:last-month']),
  );
});

test('with no calls it says so', async () => {
  expect((await cli(sessionWith([user('Hello')]), ['usage'])).stdout).toBe('No model call is recorded.\n');
});

test('what the engine spent on a summary is counted', async () => {
  const state = sessionWith([call(0), sideCallEntry('summary', call(0))]);
  expect((await usage(state)).total).toMatchObject({ calls: 2, cost: 1 });
});
