import { describe, expect, test } from 'vitest';
import { cli, cliJson } from '../support/cli.ts';
import { findingsIn, followingDoctor, JULY, reply, START, under } from '../support/doctor.ts';
import { open, stateWith, write } from '../support/state.ts';

const MAIN = 'agent:main:main';
const [MINUTE, HOUR] = [60_000, 3_600_000];
const SOON = ['--at', new Date(START + HOUR).toISOString()];

const user = (text, fields) => ({ role: 'user', content: text, ...fields });
const answer = (text, fields) => reply(text, { provider: 'anthropic', model: 'opus', ...fields });
const failure = (errorMessage, fields) => answer('', { stopReason: 'error', errorMessage, usage: {}, ...fields });
const GOOD = [user('hi'), answer('hello')];
const failing = (error, fields) => [user('again'), failure(error, fields)];

const mainWith = (entries, row = {}, config = {}) => stateWith({ ...JULY, ...config }, { [MAIN]: { entries, ...row } });
const found = async (code, state, words) => (await findingsIn(state, words)).filter((one) => one.code === code);

describe('poisoned-session', () => {
  const REFUSED = failing('400 bad image');
  test.each([
    ['two refused turns', [...GOOD, ...REFUSED, ...REFUSED], 1],
    ['an outage between them', [...GOOD, ...REFUSED, ...failing('529 overloaded'), ...REFUSED], 1],
    ['a delivery copy between them', [...REFUSED, answer('sorry', { provider: 'openclaw' }), ...REFUSED], 1],
    ['two refusals in one turn', [...GOOD, ...REFUSED, failure('400 bad image')], 0],
    ['an empty account', [...failing('400 Your Credit balance'), ...failing('400 Your Credit balance')], 0],
    ['a number that only holds 400', [...failing('took 14000 ms'), ...failing('took 14000 ms')], 0],
    ['an answer since', [...REFUSED, ...REFUSED, ...GOOD], 0],
    ['a compaction since', [...REFUSED, ...REFUSED, { type: 'compaction' }], 0],
    ['a reset since', [...REFUSED, ...REFUSED, { type: 'reset' }], 0],
    ['a rewind by a leaf', [...GOOD, ...REFUSED, ...REFUSED, { type: 'leaf', targetId: 'e1' }], 0],
    ['one of them on an abandoned branch', [...GOOD, ...REFUSED, under('e1', user('other')), failure('400 x')], 0],
    [
      'a long rewind back to them',
      [...REFUSED, ...REFUSED, ...Array(20).fill(GOOD).flat(), { type: 'leaf', targetId: 'e3' }],
      1,
    ],
    [
      'a very long branch beside them',
      [...REFUSED, ...Array(600).fill(GOOD).flat(), under('e1', user('other')), failure('400 x')],
      1,
    ],
    ['an answer that was abandoned', [...REFUSED, ...GOOD, under('e1', user('other')), failure('400 x')], 1],
  ])('%s', async (_, entries, count) => {
    expect(await found('poisoned-session', mainWith(entries))).toHaveLength(count);
  });

  test('quotes the error without its secret, and offers the model that last worked', async () => {
    const refused = failing(`422 no: sk-ant-api03-${'a1B2'.repeat(12)}`, { model: 'other' });
    const [finding] = await found('poisoned-session', mainWith([...GOOD, ...refused, ...refused]));
    expect(finding).toMatchObject({ entryId: 'e2', fix: expect.stringContaining('/model anthropic/opus') });
    expect(finding.message).toContain('422 no');
    expect(finding.message).not.toContain('a1B2a1B2');
  });
});

describe('turn-failed', () => {
  test.each([
    ['an error', failing('401 no key'), {}, '401 no key'],
    ['a time-out', failing('Request timed out', { stopReason: 'aborted' }), {}, 'timed out'],
    ['a failure that only the row has', GOOD, { status: 'timeout', lastRunError: 'slow', endedAt: START }, 'slow'],
    ['/stop', failing('This operation was aborted', { stopReason: 'aborted' }), {}, undefined],
    ['a fallback that answered', [...failing('529'), answer('here')], {}, undefined],
    ['a retry that is under way', failing('529'), { status: 'running', startedAt: START }, undefined],
  ])('%s', async (_, entries, row, quoted) => {
    const expected = quoted ? [{ severity: 'warning', message: expect.stringContaining(quoted) }] : [];
    expect(await found('turn-failed', mainWith(entries, row), SOON)).toMatchObject(expected);
  });

  test('becomes a note after a day, though nothing is written', async () => {
    const [installation, doctor] = [await open(mainWith(failing('401'))), followingDoctor()];
    const severityAt = async (now) =>
      (await doctor.examine(installation, now)).findings.find(({ code }) => code === 'turn-failed').severity;
    expect([await severityAt(START + HOUR), await severityAt(START + 25 * HOUR)]).toEqual(['warning', 'info']);
  });

  test("a cron job's failure is reported once, and also where no session shows it", async () => {
    const run = { sessionId: 'one', entries: failing('401') };
    const state = stateWith(JULY, { 'agent:main:cron:a': run, 'agent:main:cron:a:run:one': run });
    const job = (id, fields) => ({
      id,
      state: { lastStatus: 'error', lastError: 'timed out', lastRunAtMs: START },
      ...fields,
    });
    write(`${state}/cron/jobs.json`, { jobs: [job('a'), job('b'), job('c', { enabled: false })] });
    const keys = (await found('turn-failed', state, SOON)).flatMap(({ sessionKeys }) => sessionKeys);
    expect(keys.sort()).toEqual(['agent:main:cron:a', 'agent:main:cron:b']);
  });

  test('the list, the description and the doctor agree', async () => {
    const state = mainWith([user('hi')], { status: 'failed', lastRunError: 'no key', updatedAt: START });
    expect((await cli(state, ['session', 'list'])).stdout).toMatch(/✗ failed.*no key/s);
    expect((await cliJson(state, ['session', 'list'])).sessions[0].lastError).toBe('no key');
    const { lastError, findings } = await cliJson(state, ['session', 'show', 'main']);
    expect(lastError).toMatchObject({ message: 'no key', recovered: false });
    expect(findings).toContainEqual((await found('turn-failed', state))[0]);
  });
});

describe('tool-loop', () => {
  const step = (id, given, text) => [
    answer('', { stopReason: 'toolUse', content: [{ type: 'toolCall', id, name: 'exec', arguments: given }] }),
    { role: 'toolResult', toolCallId: id, content: text },
  ];
  const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
  const same = (index) => step(`c${index}`, index % 2 ? { a: 1, b: 2 } : { b: 2, a: 1 }, 'no');
  test.each([
    ['ten, in any key order', times(10, same), 1],
    ['ten among others', times(10, (index) => [...same(index), ...step('x', { index }, 'ok')]), 1],
    ['nine', times(9, same), 0],
    ['results that change', times(12, (index) => step('c', {}, `${index}%`)), 0],
    ['two turns of five', [...times(5, same), user('more'), ...times(5, same)], 0],
  ])('%s', async (_, entries, count) => {
    expect(await found('tool-loop', mainWith([user('go'), ...entries]))).toHaveLength(count);
  });
});

describe('idle-burn', () => {
  const beats = (count, input = 100_000) =>
    Array.from({ length: count }, () => [
      user('[OpenClaw heartbeat poll]'),
      answer(' HEARTBEAT_OK\n', { usage: { input, cost: { total: 0.5 } } }),
    ]).flat();
  const news = [user('[cron:a job] go'), answer('The disk is full.')];
  test.each([
    ['24 in a row', beats(24), ['$12.00']],
    ['news after them', [...beats(24), ...news], ['$12.00']],
    ['23', beats(23), []],
    ['cheap ones', beats(30, 1000), []],
    ['news among them', [...beats(20), ...news, ...beats(20)], []],
    ['a person after them', [...beats(24), user('hello?')], []],
  ])('%s', async (_, entries, costs) => {
    const findings = await found('idle-burn', mainWith(entries));
    expect(findings.map(({ message }) => /\$[\d.]+\d/.exec(message)[0])).toEqual(costs);
  });
});

describe('cache-miss', () => {
  const calls = (outcomes, gap = MINUTE) =>
    [...outcomes].flatMap((outcome, index) => {
      const usage = outcome === 'h' ? { cacheRead: 20_000 } : { input: 20_000 };
      return [
        user('more', { timestamp: START + index * gap }),
        answer('ok', { usage, timestamp: START + index * gap }),
      ];
    });
  test.each([
    ['eight of ten', calls('hhhhmmmhmmhmmm'), ['09:04']],
    ['seven of ten', calls('hhhhmmhmmhmmhm'), []],
    ['a provider that never cached', calls('m'.repeat(12)), []],
    ['calls too far apart', calls(`h${'m'.repeat(12)}`, 5 * MINUTE), []],
  ])('%s', async (_, entries, began) => {
    const findings = await found('cache-miss', mainWith(entries));
    expect(findings.map(({ message }) => /\d\d:\d\d/.exec(message)[0])).toEqual(began);
  });
});

describe('stuck-fallback', () => {
  const turns = (gap) => [0, 1, 2].flatMap((index) => [user('hi', { timestamp: START + index * gap }), answer('ok')]);
  const ROW = { modelOverrideSource: 'auto', providerOverride: 'anthropic', modelOverride: 'opus' };
  const primary = (model) => ({ agents: { defaults: { model } } });
  test.each([
    ['away from the primary for two hours', turns(HOUR), ROW, 'openai/gpt', 1],
    ['for a few minutes', turns(MINUTE), ROW, 'openai/gpt', 0],
    ['on the primary', turns(HOUR), ROW, 'anthropic/opus', 0],
    ['by choice', turns(HOUR), { ...ROW, modelOverrideSource: 'user' }, 'openai/gpt', 0],
    ['in a sub-agent', turns(HOUR), { ...ROW, spawnedBy: 'x' }, 'openai/gpt', 0],
  ])('%s', async (_, entries, row, model, count) => {
    expect(await found('stuck-fallback', mainWith(entries, row, primary(model)))).toHaveLength(count);
  });
});

test.each([
  ['telegram', { visibleReplies: 'message_tool' }, 'hello', 1],
  ['telegram', { visibleReplies: 'message_tool' }, 'NO_REPLY', 0],
  ['telegram', { groupChat: { visibleReplies: 'message_tool' } }, 'hello', 0],
  ['webchat', { visibleReplies: 'message_tool' }, 'hello', 0],
])('reply-kept-private in a direct chat on %s with %j and the reply %s', async (lastChannel, messages, text, count) => {
  const state = mainWith([...GOOD, user('and?'), answer(text)], { lastChannel }, { messages });
  expect(await found('reply-kept-private', state)).toHaveLength(count);
});

test.each([
  [{ createdAt: START, text: 'hi' }, 1],
  [{ createdAt: START, deliveries: [{ state: 'delivered' }, { state: 'prepared' }] }, 1],
  [{ createdAt: START, deliveries: [{ state: 'delivered' }, { state: 'suppressed' }] }, 0],
  [{ createdAt: START, text: 'NO_REPLY' }, 0],
  [{ createdAt: START + 55 * MINUTE, text: 'hi' }, 0],
])('undelivered-reply with %j', async (pendingFinalDelivery, count) => {
  expect(await found('undelivered-reply', mainWith(GOOD, { pendingFinalDelivery }), SOON)).toHaveLength(count);
});

test.each([
  [{}, 'internal', 1],
  [{ recoveredSessionKey: 'other' }, 'external', 1],
  [{ recoveredSessionKey: 'other' }, 'internal', 0],
])('session-fenced with the tombstone %j and %s delivery', async (tombstone, kind, count) => {
  const state = mainWith(GOOD, { mainRestartRecovery: { tombstone }, delivery: { kind } });
  expect(await found('session-fenced', state)).toHaveLength(count);
});

test.each([
  [185_000, { reserveTokens: 0, reserveTokensFloor: 0, memoryFlush: { softThresholdTokens: 0 } }, 1],
  [170_000, { reserveTokens: 0, reserveTokensFloor: 0, memoryFlush: { softThresholdTokens: 0 } }, 0],
  [185_000, {}, 0],
])('context-nearly-full at %i of 200,000 tokens with the compaction settings %j', async (input, compaction, count) => {
  const row = { totalTokens: input, contextTokens: 200_000, modelProvider: 'local', model: 'small' };
  const state = mainWith([user('hi'), answer('ok', { usage: { input } })], row, {
    agents: { defaults: { compaction } },
  });
  expect(await found('context-nearly-full', state)).toHaveLength(count);
});

test("a cron run that failed before its first call marks its job's row", async () => {
  const state = stateWith(JULY, {
    'agent:main:cron:a': { sessionId: 'one' },
    'agent:main:cron:a:run:one': { sessionId: 'one', status: 'failed', lastRunError: 'no key' },
    'agent:main:cron:a:run:old': { sessionId: 'old', status: 'failed', lastRunError: 'long ago' },
  });
  expect(await found('turn-failed', state)).toMatchObject([{ sessionKey: 'agent:main:cron:a' }]);
  const { session, lastError } = await cliJson(state, ['session', 'show', 'agent:main:cron:a']);
  expect([session.lastError, lastError.message]).toEqual(['no key', 'no key']);
  expect((await cli(state, ['session', 'show', 'agent:main:cron:a'])).stdout).toContain('at each run');
});

test('a row that a reset in place has zeroed is not listed as new', async () => {
  const row = (sessionStartedAt) => ({ createdAt: START, sessionStartedAt, totalTokens: 0, systemSent: false });
  const state = stateWith(JULY, { 'agent:main:a': row(START + HOUR), 'agent:main:b': row(START + 20) });
  const { sessions } = await cliJson(state, ['session', 'list']);
  expect(sessions.map((session) => session.state)).toEqual(['dormant', 'created']);
});

test.each([{ previousSessionId: 'earlier' }, { forkSource: { sessionKey: 'agent:main:main' } }])(
  'a row that a rewind or a fork has left without counts is not listed as new: %j',
  async (row) => {
    const { sessions } = await cliJson(stateWith(JULY, { 'agent:main:a': row }), ['session', 'list']);
    expect(sessions).toMatchObject([{ state: expect.stringMatching(/dormant|active/) }]);
  },
);
