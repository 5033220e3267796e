import { expect, test } from 'vitest';
import { DAY } from '../../src/model/time.ts';
import { cli, cliJson } from '../support/cli.ts';
import { KEY, START, sessionWith } from '../support/history.ts';
import { pricedTurns } from '../support/priced-history.ts';
import { stateWith } from '../support/state.ts';

const day = (index, options = {}) =>
  pricedTurns({ count: 8, gap: 2, chars: 4000, from: START + index * DAY, ...options });
const week = (...last) => [day(0), day(1), day(2), ...last].flat();

test.each([
  [
    /^a dearer model, anthropic\/claude-opus-5 in place of anthropic\/claude-sonnet/,
    [day(3, { model: 'claude-opus-5', priceFactor: 5 })],
  ],
  [/^more calls, 32 against the usual 16/, [day(3), day(3.1)]],
  [/^lost cache hits, 0% against the usual 9\d%/, [day(3, { isCached: false })]],
  [/^a larger context/, [day(3, { chars: 40_000 })]],
  [/^heartbeats: more calls, 16 against the usual 0/, [day(3), day(3.1, { said: '[OpenClaw heartbeat poll]' })]],
  [/^fewer calls/, [day(3, { count: 1 })]],
])('the session that moved the cost comes first, with the reason %s', async (reason, last) => {
  const state = stateWith({}, { [KEY]: { entries: week(day(3)) }, 'agent:main:direct:bo': { entries: week(...last) } });
  const { day: explained, causes, amount, usual } = await cliJson(state, ['usage', '--why']);
  expect(explained).toBe('2026-03-19');
  expect(causes).toMatchObject([{ sessionKey: 'agent:main:direct:bo', change: expect.closeTo(amount - usual, 9) }]);
  expect(causes[0].reasons[0]).toMatch(reason);
});

test('the runs of a cron job are one cause', async () => {
  const runs = [3, 3.1].map((at) => [`agent:main:cron:digest:run:${at}`, { entries: day(at) }]);
  const state = stateWith({}, { [KEY]: { entries: week(day(3)) }, ...Object.fromEntries(runs) });
  const { stdout } = await cli(state, ['usage', '--why', '2026-03-19']);
  expect(stdout).toMatch(/\+\$\S+ +cron:digest .*\n +cron: more calls, 32 against the usual 0\n/);
});

test('a first day, an empty state and a day that is none each say so', async () => {
  const state = sessionWith(week());
  expect((await cli(state, ['usage', '--why', '2026-03-16'])).stdout).toContain('Nothing was spent before it');
  expect((await cli(sessionWith([]), ['usage', '--why'])).stdout).toContain('No model call is recorded');
  expect(await cli(state, ['usage', '--why', '2026-02-30'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not a day'),
  });
});

test('a day that cost double draws a bar twice as long', async () => {
  const { stdout } = await cli(sessionWith([...day(0), ...day(1, { priceFactor: 2 })]), ['usage', '--by', 'day']);
  expect(stdout.match(/█+/g).map(({ length }) => length)).toEqual([40, 20]);
});

test('a successful call with zero usage is a call whose usage was not reported', async () => {
  const unreported = day(0, { count: 1 }).map((message) =>
    message.usage ? { ...message, usage: { input: 0, output: 0 } } : message,
  );
  const state = sessionWith([...unreported, { ...unreported[1], stopReason: 'error' }]);
  expect((await cliJson(state, ['usage'])).total).toMatchObject({ calls: 2, unreportedCalls: 2, cost: null });
  expect((await cli(state, ['usage'])).stdout).toContain('reported no usage for 2 calls');
});

test('a call without a cost takes the list price, at the price of an hour where it says so', async () => {
  const [question, call] = day(0);
  const state = sessionWith([question, { ...call, usage: { cacheWrite: 1_000_000, cacheWrite1h: 400_000 } }]);
  expect((await cliJson(state, ['usage'])).total).toMatchObject({
    cost: expect.closeTo(0.6 * 3.75 + 0.4 * 6, 9),
    listPricedCalls: 1,
  });
});
