import fc from 'fast-check';
import { expect, test } from 'vitest';
import { outlineAt } from '../../src/doctor/scan/outline.ts';
import { parseLine } from '../../src/model/entry.ts';
import { promptTokens, textOf, toolCallsOf } from '../../src/model/message.ts';
import { profileNamed } from '../../src/rules/profiles/profile.ts';
import { BackwardTurns, turnsOf } from '../../src/rules/turns/turn.ts';
import { ana, call, enveloped, reply, result } from '../support/doctor.ts';
import { transcriptText } from '../support/state.ts';

const PROFILE = profileNamed('2026.7');
const user = (content, more) => ({ role: 'user', content, ...more });
const failed = (errorMessage, stopReason = 'error') => reply('', { stopReason, errorMessage });
const entriesOf = (items) =>
  transcriptText(items)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const read = (...items) => turnsOf(entriesOf(items), PROFILE);

test.each([
  ['person', ana('hello')],
  ['person', user('hello')],
  ['cron', user('[cron:digest] Sum up')],
  ['cron', user('Sum up', { provenance: { kind: 'internal_system', sourceTool: 'cron' } })],
  ['heartbeat', user('Read HEARTBEAT.md if it exists')],
  ['agent', user('Look', { provenance: { kind: 'inter_session' } })],
  ['system', user('Pre-compaction memory flush. Store what lasts.')],
])('%s starts the turn of %j', (starter, prompt) => {
  expect(read(prompt, reply('ok'))).toMatchObject([{ startedBy: starter }]);
});

test('a prompt of no known sender is a heartbeat if it is answered as one, also after a tool', () => {
  expect(read(user('Anything due?'), call('a'), result('a'), reply('HEARTBEAT_OK'))[0].startedBy).toBe('heartbeat');
  expect(read(ana('Anything due?'), reply('HEARTBEAT_OK'))).toMatchObject([{ startedBy: 'person', ending: 'silent' }]);
});

const sending = reply('', { content: [{ type: 'toolCall', id: 'm', name: 'message', arguments: { action: 'send' } }] });

test.each([
  ['open', []],
  ['open', [call('a'), result('a')]],
  ['answered', [reply('ok')]],
  ['answered', [failed('529'), reply('ok')]],
  ['answered', [reply('NO_REPLY'), reply('ok')]],
  ['answered', [sending, result('m'), reply('NO_REPLY')]],
  ['silent', [reply(' "NO_REPLY" ')]],
  ['silent', [reply('', { content: [{ type: 'thinking', thinking: 'hm' }] })]],
  ['failed', [failed('401')]],
  ['failed', [failed('request timed out', 'aborted')]],
  ['failed', [{ type: 'custom_message', customType: 'run-failed-before-reply', details: { error: '401' } }]],
  ['aborted', [failed(undefined, 'aborted')]],
])('a turn is %s after %j', (ending, rest) => {
  expect(read(ana('hello'), ...rest)).toMatchObject([{ ending }]);
});

test('a reply to something that was not stored is a turn of its own', () => {
  expect(read(ana('hello'), reply('ok'), reply('The sub-agent is done.')).map(({ startedBy }) => startedBy)).toEqual([
    'person',
    'system',
  ]);
});

const ITEMS = [
  ana('hello'),
  user('Anything due?', { __openclaw: { senderId: 5 } }),
  user([
    { type: 'text', text: '你好' },
    { type: 'image', data: 'x' },
  ]),
  user('[cron:a] go', { idempotencyKey: 'k' }),
  reply('ok', { usage: { input: '7', output: -1, cost: { total: 0.5 } }, provider: 'p', model: 'm' }),
  reply('HEARTBEAT_OK'),
  reply('ok', { responseId: 'r', timestamp: 5 }),
  reply('ok', { provider: 'openclaw', model: 'delivery-mirror' }),
  reply('half', { provider: 'openclaw', openclawAbort: { aborted: true } }),
  call('a'),
  result('a'),
  sending,
  failed('400'),
  { type: 'reset' },
  { type: 'compaction', summary: 's' },
  { type: 'custom_message', customType: 'openclaw.runtime-context', content: enveloped('7', 'Eve', '') },
];
const conversations = fc.array(fc.constantFrom(...ITEMS), { maxLength: 12, size: 'max' });
const forAll = (check) => fc.assert(fc.property(conversations, check), { seed: 19, numRuns: 400 });

test('reading backwards gives the turns that reading forwards does', () => {
  forAll((items) => {
    const reading = new BackwardTurns(PROFILE);
    const newestFirst = [
      ...entriesOf(items)
        .reverse()
        .map((entry) => reading.add(entry)),
      reading.finish(),
    ];
    expect(newestFirst.reverse().flat()).toEqual(read(...items));
  });
});

test("the doctor's quick parser gives the turns that the schema does", () => {
  const gist = ({ prompt, lastCall, ...turn }) => {
    const { provider, model, usage, stopReason, errorMessage, content } = lastCall?.message ?? {};
    const calls = toolCallsOf({ content }).map(({ id, name, arguments: given }) => [id, name, given]);
    return [
      turn,
      lastCall?.spot,
      provider,
      model,
      promptTokens(usage),
      stopReason,
      errorMessage,
      textOf(content),
      calls,
    ];
  };
  forAll((items) => {
    const lines = transcriptText(items).trim().split('\n');
    const quick = lines.map((line) => outlineAt(Buffer.from(line), 0, Buffer.byteLength(line)));
    const whole = lines.map((line) => parseLine(line, 0).entry);
    expect(turnsOf(quick, PROFILE).map(gist)).toEqual(turnsOf(whole, PROFILE).map(gist));
  });
});
