import { describe, expect, test } from 'vitest';
import { cli, cliJson } from '../../support/cli.ts';
import { call, followingDoctor, result } from '../../support/doctor.ts';
import { fingerprint, open, sessionsDir, write } from '../../support/state.ts';
import {
  addToLog,
  answers,
  arrived,
  asks,
  fails,
  gatewayState,
  iso,
  keyOf,
  logged,
  NOW,
  outcomesIn,
  second,
  sendOk,
  traced,
  warningsIn,
} from '../../support/trouble.ts';

const HELLO = [asks(1001, 'hello', 10), answers('hi', 12)];
const at = (time, message) => ({ ...message, timestamp: second(time) });

describe('a stored message', () => {
  test.each([
    ['a reply', HELLO, ['answered'], []],
    ['an error', [HELLO[0], fails('500 boom', 12)], ['failed'], ['turn-failed']],
    [
      'an error, and an answer since',
      [HELLO[0], fails('500 boom', 12), asks(1001, 'again', 20), answers('hi', 22)],
      ['failed', 'answered'],
      [],
    ],
    ['NO_REPLY', [HELLO[0], answers('NO_REPLY', 12)], ['silent'], ['no-reply']],
    [
      'only thinking',
      [HELLO[0], answers('', 12, { content: [{ type: 'thinking', thinking: 'hm' }] })],
      ['silent'],
      ['no-reply'],
    ],
    ['an abort', [HELLO[0], answers('', 12, { stopReason: 'aborted' })], ['failed'], []],
    [
      'an abort that was a time-out',
      [
        HELLO[0],
        answers('', 12, { stopReason: 'aborted' }),
        at(12, { type: 'custom', customType: 'openclaw:prompt-error', data: { error: 'request timed out' } }),
      ],
      ['failed'],
      ['turn-failed'],
    ],
    ['nothing after it', [HELLO[0]], ['unknown'], ['lost-message']],
    [
      'a second one steered in',
      [
        HELLO[0],
        at(11, call('a')),
        at(15, result('a')),
        asks(1001, 'and', 18, { steerTargetRunId: 'r' }),
        answers('both', 19),
      ],
      ['answered', 'answered'],
      [],
    ],
    ['a retry that stored it again', [HELLO[0], fails('500', 11), HELLO[0], answers('hi', 13)], ['answered'], []],
    ['two answers', [...HELLO, ...HELLO], ['answered'], ['repeated-message']],
    [
      'a restart that took it up',
      [
        HELLO[0],
        at(50, {
          role: 'user',
          content: '[System] Your previous turn was interrupted by a restart.',
          provenance: { kind: 'internal_system', sourceTool: 'main_session_restart_recovery' },
        }),
        answers('hi', 52),
      ],
      ['answered'],
      [],
    ],
  ])('with %s', async (_, entries, outcomes, codes) => {
    const state = await gatewayState({ chats: { 1001: entries } });
    expect(await outcomesIn(state)).toEqual(outcomes);
    expect((await warningsIn(state)).map(({ code }) => code)).toEqual(codes);
  });

  test('says where the time went', async () => {
    const entries = [asks(1001, 'hello', 30), at(33, call('a')), at(53, result('a')), answers('done', 55)];
    const state = await gatewayState({
      chats: { 1001: entries },
      tables: { channel_ingress_events: [arrived(1001, 20, { completed_at: second(30) })] },
    });
    expect((await traced(state)).messages).toMatchObject([
      { at: second(20), seconds: 35, spent: { queue: 10, model: 5, tools: 20 } },
    ]);
  });

  test("shows the provider's refusals while its turn retries", async () => {
    const retry = (time, more) =>
      logged(time, 'WARN', 'transient same-model retry 2/9 for p/m reason=rate_limit', { trace: 't', ...more });
    const chats = {
      1001: {
        entries: [asks(1001, 'hello', 3400)],
        status: 'running',
        startedAt: second(3590),
        updatedAt: second(3590),
      },
    };
    const state = await gatewayState({ chats, log: [retry(3410), retry(3500, { sessionKey: keyOf(1001) })] });
    expect((await traced(state)).messages).toMatchObject([
      { outcome: 'running', cause: expect.stringMatching(/2 times.*rate_limit/) },
    ]);
  });

  test.each([
    [
      'the log',
      { log: [logged(12, 'ERROR', `lane task error: lane=session:${keyOf(1001)} error="no plugin"`)] },
      /no plugin/,
    ],
    [
      'a run record',
      {
        tables: {
          audit_events: [
            { session_key: keyOf(1001), occurred_at: second(12), action: 'agent.run.finished', status: 'timed_out' },
          ],
        },
      },
      /timed_out/,
    ],
    [
      'the starts of the gateway',
      { tables: { gateway_boot_lifecycle: [{ started_at_ms: second(0) }, { started_at_ms: second(60) }] } },
      /killed or crashed/,
    ],
  ])('whose transcript breaks off has its cause from %s', async (_, records, cause) => {
    const state = await gatewayState({ chats: { 1001: [HELLO[0]] }, ...records });
    expect((await traced(state)).messages).toMatchObject([{ outcome: 'failed', cause: expect.stringMatching(cause) }]);
  });

  test('that never reached a transcript has its cause from the trajectory', async () => {
    const state = await gatewayState({
      chats: { 1001: { sessionId: 's', status: 'failed', startedAt: second(10), endedAt: second(11) } },
    });
    write(
      `${sessionsDir(state)}/s.trajectory.jsonl`,
      `${JSON.stringify({ type: 'session.ended', ts: iso(second(11)), data: { promptError: 'No tools' } })}\n`,
    );
    expect((await warningsIn(state))[0].message).toContain('"No tools"');
  });
});

describe('a reply', () => {
  const TWO = { 1001: HELLO, 1002: [asks(1002, '你好', 10), answers('好', 12.5)] };
  const refused = (time, text = 'sendMessage failed: 502', more) =>
    logged(time, 'ERROR', text, { trace: `t${time}`, ...more });

  test.each([
    ['names its chat', [refused(13, 'reply failed: blocked (chat_id=1002)')], ['answered', 'undelivered']],
    ['names its session', [refused(13, undefined, { sessionKey: keyOf(1001) })], ['undelivered', 'answered']],
    ['names nobody, while the other reply was sent', [sendOk(1002, 13), refused(14)], ['undelivered', 'answered']],
    [
      'began with a draft, and names its chat at last',
      [refused(11), refused(13, 'reply failed (chat_id=1002)', { trace: 't11' })],
      ['answered', 'undelivered'],
    ],
    [
      'began with a draft, and names nobody',
      [refused(11), sendOk(1001, 12.2), refused(13, undefined, { trace: 't11' })],
      ['answered', 'undelivered'],
    ],
    ['comes once for each', [refused(13), refused(14)], ['undelivered', 'undelivered']],
    ['may be either', [refused(13)], ['unknown', 'unknown']],
    [
      'was followed by a send that worked',
      [refused(13), sendOk(1001, 15, 't13'), sendOk(1002, 15)],
      ['answered', 'answered'],
    ],
    [
      'is about the typing sign',
      [refused(13, 'sendChatAction failed: 502'), sendOk(1001, 14), sendOk(1002, 14)],
      ['answered', 'answered'],
    ],
    ['names a longer id', [refused(13, 'reply failed (chat_id=10021)')], ['answered', 'answered']],
    [
      "is an unknown plugin's, in Chinese",
      [refused(13, '消息发送失败 to=1002: 频率超限', { subsystem: 'plugins/acme' })],
      ['answered', 'undelivered'],
    ],
  ])('beside a failed send that %s', async (_, log, outcomes) => {
    const state = await gatewayState({ chats: TWO, log });
    expect(await outcomesIn(state)).toEqual(outcomes);
    expect([await outcomesIn(state, 'ines'), await outcomesIn(state, keyOf(1002))].flat()).toEqual(outcomes);
  });

  test('that was lost is one finding for its cause, for a day, whatever is answered since', async () => {
    const chats = { ...TWO, 1001: [...HELLO, asks(1001, 'there?', 300), answers('yes', 302)] };
    const state = await gatewayState({ chats, log: [refused(13), refused(14), sendOk(1001, 303)] });
    const [finding, ...others] = await warningsIn(state);
    expect([finding.code, finding.sessionKeys.sort(), others]).toEqual([
      'undelivered-reply',
      [keyOf(1001), keyOf(1002)],
      [],
    ]);
    expect(await warningsIn(state, ['--at', iso(second(25 * 3600))])).toEqual([]);
  });

  test('that was lost is marked in History, and leads the description', async () => {
    const state = await gatewayState({
      chats: { 1001: HELLO },
      log: [refused(13, 'send to 1001 failed: 403 blocked')],
    });
    expect((await cli(state, ['session', 'history', 'ines', ...NOW])).stdout).toMatch(
      /hi\n +✗ undelivered: .*\s+.*403\s+blocked/,
    );
    expect((await cli(state, ['session', 'show', 'ines', ...NOW])).stdout).toMatch(
      /silent\?.*\n! unanswered .*hello\n +✗ undelivered: .*403/,
    );
  });

  test('is seen to be lost when only the log has grown', async () => {
    const state = await gatewayState({ chats: { 1001: HELLO } });
    const [installation, doctor] = [await open(state), followingDoctor()];
    const codes = async () => (await doctor.examine(installation, second(60))).findings.map(({ code }) => code);
    expect(await codes()).not.toContain('undelivered-reply');
    addToLog(state, refused(13));
    expect(await codes()).toContain('undelivered-reply');
  });
});

describe('two replies of one run', () => {
  const STEERED = [...HELLO, asks(1001, 'and', 12.1, { steerTargetRunId: 'r' })];
  const KILLED = { gateway_boot_lifecycle: [{ started_at_ms: second(0) }, { started_at_ms: second(300) }] };
  const sent = (time, id) => logged(time, 'INFO', `telegram outbound send ok chatId=1001 messageId=${id}`);
  const noted = (time, id) => ({
    plugin_id: 'telegram',
    namespace: 'telegram.sent-messages',
    created_at: second(time),
    value_json: { chatId: '1001', messageId: `${id}`, timestamp: second(time) },
  });
  const owing = (time, ...states) => ({
    pendingFinalDelivery: { text: 'hi', createdAt: second(time), deliveries: states.map((state) => ({ state })) },
  });

  describe.each([
    ['at once', 12.2],
    ['a minute apart', 72],
  ])('written %s', (_, end) => {
    const stateOf = ({ row, ...records }) =>
      gatewayState({ chats: { 1001: { entries: [...STEERED, answers('too', end)], ...row } }, ...records });
    const [one, two] = [end + 0.2, end + 0.4];

    test.each([
      ['both are sent before a kill', { log: [sent(one, 1), sent(two, 2)], tables: KILLED }, ['answered', 'answered']],
      ['a kill comes between the sends', { log: [sent(one, 1)], tables: KILLED }, ['answered', 'unknown']],
      [
        'the log and a table both have the only send',
        { log: [sent(two, 1)], tables: { ...KILLED, plugin_state_entries: [noted(one, 1)] } },
        ['answered', 'unknown'],
      ],
      [
        'a draft was sent too, but the row owes the second',
        { log: [sent(one, 1), sent(two, 2)], tables: KILLED, row: owing(end, 'delivered', 'unknown') },
        ['answered', 'unknown'],
      ],
      ['a kill comes before either', { log: [sendOk(1002, end)], tables: KILLED }, ['unknown', 'unknown']],
      [
        'the chat refuses them',
        { log: [logged(one, 'ERROR', 'send to 1001 failed: 403')] },
        ['undelivered', 'undelivered'],
      ],
      ['the row owes both', { row: owing(end, 'queued', 'queued') }, ['undelivered', 'undelivered']],
    ])('when %s', async (_, records, outcomes) => {
      expect(await outcomesIn(await stateOf(records))).toEqual(outcomes);
    });
  });
});

describe('a message that no transcript holds', () => {
  const payload = { update: { message: { text: 'Book the hall', from: { id: 1001, first_name: 'Ines' } } } };
  const noReply = `turn dispatched with no queued reply payloads: messageId=9 sessionKey=${keyOf(1001)} cause=skipped:aborted`;

  test.each([
    ['a stranger', arrived(4004, 100), [], 'refused', /allowFrom does not list 4004/, []],
    [
      'no mention',
      arrived(-500, 100),
      [logged(100.1, 'INFO', 'skipping group message', { chatId: -500, reason: 'no-mention' })],
      'refused',
      /mention/,
      [],
    ],
    ['a reaction', arrived(1001, 100), [], 'unknown', /logging\.level/, []],
    [
      'one that was taken and never run',
      arrived(1001, 100),
      [logged(100.2, 'WARN', noReply)],
      'dropped',
      /skipped:aborted/,
      ['lost-message'],
    ],
    [
      'a dead letter',
      arrived(1001, 100, { status: 'failed', last_error: 'stalled', payload_json: payload }),
      [],
      'dropped',
      /dead letter.*stalled/,
      ['lost-message'],
    ],
    [
      'an archived session',
      arrived(1001, 100, { status: 'failed', last_error: 'Session x is archived.' }),
      [],
      'refused',
      /archived/,
      ['lost-message'],
    ],
    ['one that waits', arrived(1001, 100, { status: 'pending', payload_json: payload }), [], 'waiting', /inbox/, []],
  ])('%s', async (_, row, log, outcome, cause, codes) => {
    const state = await gatewayState({
      chats: { 1001: HELLO },
      log,
      tables: { channel_ingress_events: [arrived(1001, 10), row] },
    });
    const before = fingerprint(state);
    expect((await traced(state)).messages).toMatchObject([
      { outcome: 'answered' },
      { outcome, cause: expect.stringMatching(cause) },
    ]);
    expect((await warningsIn(state)).map(({ code }) => code)).toEqual(codes);
    expect(fingerprint(state)).toEqual(before);
  });

  test.each([
    ['is lost', [], ['lost-message']],
    [
      'is not lost where a rewind took it out',
      [asks(1001, 'oops', 100), answers('eh', 101), { type: 'leaf', targetId: 'e1', timestamp: second(200) }],
      [],
    ],
  ])('though it was let in %s', async (_, more, codes) => {
    const note = (time) => ({
      plugin_id: 'telegram',
      namespace: 'telegram.message-dispatch-dedupe.x',
      created_at: second(time + 0.3),
      value_json: { key: `["1001",${time}]` },
    });
    const tables = {
      channel_ingress_events: [arrived(1001, 10), arrived(1001, 100)],
      plugin_state_entries: [note(10), note(100)],
    };
    const state = await gatewayState({ chats: { 1001: [...HELLO, ...more] }, log: [sendOk(1001, 102)], tables });
    expect([await outcomesIn(state), (await warningsIn(state)).map(({ code }) => code)]).toEqual([
      ['answered', 'unknown'],
      codes,
    ]);
  });

  test('of someone who waits for pairing is found by name, and the code is shown nowhere', async () => {
    const request = {
      channel_key: 'telegram',
      request_id: '4004',
      code: 'EERKMT4U',
      created_at: iso(second(100)),
      meta_json: { firstName: '赵磊' },
    };
    const log = [logged(100, 'INFO', 'telegram pairing request code=EERKMT4U', { chatId: 4004, code: 'EERKMT4U' })];
    const state = await gatewayState({ log, tables: { channel_pairing_requests: [request] } });
    expect((await traced(state, '赵磊')).messages).toMatchObject([{ peer: '4004', outcome: 'refused' }]);
    for (const words of [['trace'], ['doctor'], ['logs']])
      expect((await cli(state, [...words, ...NOW, '--json'])).stdout).not.toContain('EERKMT4U');
  });

  test('a table in another layout is named, and hides no other', async () => {
    const tables = { channel_ingress_events: [arrived(4004, 100)], delivery_queue_entries: [{ id: 'a', renamed: 1 }] };
    const { messages, unchecked } = await traced(await gatewayState({ tables }));
    expect([messages.length, unchecked]).toEqual([
      1,
      [expect.objectContaining({ what: expect.stringContaining('delivery_queue_entries') })],
    ]);
  });
});

test('trace refuses a name that nothing has, and a time that is none', async () => {
  const state = await gatewayState({ chats: { 1001: HELLO } });
  expect((await traced(state, 'Nobody')).code).toBe(4);
  expect(await cliJson(state, ['trace', '--since', 'tuesday'])).toMatchObject({ code: 2, error: { code: 'bad-time' } });
  expect([await outcomesIn(state, '--since', '10m'), await outcomesIn(state, 'ines', '--since', '10m')]).toEqual([
    [],
    [],
  ]);
});

test('the doctor finds the same whether it reads everyone or only its suspects', async () => {
  const chats = {
    1001: HELLO,
    1002: [asks(1002, '你好', 100), answers('NO_REPLY', 102)],
    1003: [asks(1003, 'hi', 400), answers('ho', 402)],
  };
  const installation = await open(
    await gatewayState({ chats, log: [logged(403, 'ERROR', 'sendMessage failed: 502')] }),
  );
  const [some, all] = await Promise.all(
    [false, true].map((tracesEveryone) => followingDoctor().examine(installation, second(900), { tracesEveryone })),
  );
  expect(some.findings.map(({ code }) => code)).toEqual(expect.arrayContaining(['no-reply', 'undelivered-reply']));
  expect(some.findings).toEqual(all.findings);
});
