import { describe, expect, test } from 'vitest';
import { cliJson } from '../../support/cli.ts';
import { iso, MODEL, minute, reply, START, sessionWith, TWO_LOGS, toolRound, user } from '../../support/history.ts';
import { pricedConfig, pricedTurns } from '../../support/priced-history.ts';

const RULES = ['--rules', '2026.9', '--at', iso(minute(1))];
const LATER = { meta: { lastTouchedVersion: '2026.12.22' } };

const custom = (customType, data) => ({ type: 'custom', customType, data });
const marker = (data) => custom('openclaw.cache-ttl', data);
const lists = (set, remove = []) => ({ set, remove });
const patch = (set, remove) =>
  marker({
    cacheTtlDelta: {
      prunedToolResults: lists(set, remove),
      frozenToolResults: lists([]),
      ambiguousToolResultBaseKeys: lists([]),
    },
  });
const cleared = (call, second) => ({
  key: `tool:${call}:${START + second * 1000}`,
  mode: 'hard',
  placeholder: '[gone]',
});
const [FIRST, SECOND] = [cleared('call1', 2), cleared('call2', 4)];
const SNAPSHOT = marker({ prunedToolResults: [] });

const wide = (entries) => sessionWith(entries, {}, { contextTokens: 200_000 });
const preview = (entries, ...words) => cliJson(wide(entries), ['context', 'main', ...RULES, ...words]);
const requestText = async (entries) => JSON.stringify((await preview(entries, '--request')).messages);

describe('pruning markers as patches', () => {
  const compaction = { type: 'compaction', summary: 'So far.', firstKeptEntryId: 'e0' };

  test.each([
    ['add up', [SNAPSHOT, patch([FIRST]), patch([SECOND])], ['gone', 'gone']],
    ['remove', [SNAPSHOT, patch([FIRST, SECOND]), patch([], [FIRST.key])], ['whole', 'gone']],
    ['give way to a snapshot', [SNAPSHOT, patch([FIRST]), SNAPSHOT], ['whole', 'whole']],
    ['need a snapshot', [patch([FIRST])], ['whole', 'whole']],
    ['may have theirs before a compaction', [compaction, patch([FIRST])], ['gone', 'whole']],
  ])('%s', async (_, markers, seen) => {
    const { messages } = await cliJson(wide([...TWO_LOGS, ...markers]), ['session', 'history', 'main', ...RULES]);
    expect(messages.flatMap((one) => (one.role === 'toolResult' ? one.seen : []))).toEqual(seen);
  });

  test('end at one that is of no known kind, and the preview says so', async () => {
    const { messages, fidelity, notes } = await preview([
      ...TWO_LOGS,
      SNAPSHOT,
      patch([FIRST]),
      marker({ other: 1 }),
      patch([SECOND]),
    ]);
    expect(messages.flatMap(({ role, action }) => (role === 'toolResult' ? action : []))).toEqual(['cleared', 'kept']);
    expect([fidelity, notes.join()]).toEqual(['estimated', expect.stringContaining('newer than this clawscope')]);
  });
});

const projected = (typed, text, version = 1) =>
  user(typed, { __openclaw: { modelPromptProjection: { version, text } } });

test('the text that was sent stands in the request, and a quiet heartbeat is still left out', async () => {
  const heartbeat = [projected('[OpenClaw heartbeat poll]', 'Look around'), reply('HEARTBEAT_OK')];
  const text = await requestText([projected('typed', 'hooked'), reply('Yes.'), ...heartbeat]);
  expect(text).toContain('hooked');
  expect(text).not.toMatch(/typed|Look around/);
  expect((await preview([projected('typed', 'hooked', 2), reply('Yes.')])).fidelity).toBe('estimated');
});

test('notices that are kept out of the context, and outdated updates of the prompt, are not sent', async () => {
  const note = (customType, content, fields) => ({ type: 'custom_message', customType, content, ...fields });
  const update = (content) => note('openclaw.system-update', content, { details: { kind: 'prompt-update' } });
  const entries = [
    ...[user('Hi'), reply('Yes.'), note('run-failed-before-reply', 'notice', { excludeFromContext: true })],
    ...[update('outdated'), custom('openclaw.system-prompt', { restart: true }), update('current')],
    note('openclaw.runtime-context', 'hidden'),
  ];
  expect((await requestText(entries)).match(/notice|outdated|current/g)).toEqual(['current']);
  expect((await cliJson(sessionWith(entries), ['search', '--regex', 'hidden|current'])).matches).toEqual([]);
});

test.each([
  ['holds', {}, [], { system: 'Be brief.', tools: [{ name: 'read' }] }],
  ['may have only the tools', { prefix: undefined }, [], { tools: [{ name: 'read' }] }],
  ['is void for another model', { routeKey: '["openai","gpt"]' }, [], {}],
  ['is void for another history', { historyId: 'x' }, [], {}],
  ['is void after a change of model', {}, [{ type: 'model_change' }], {}],
])('a pinned prompt %s', async (_, fields, more, expected) => {
  const tools = [{ name: 'read', description: 'Reads.', parameters: {} }];
  const pin = {
    routeKey: JSON.stringify(['anthropic', MODEL.model]),
    historyId: null,
    prefix: 'Be brief.',
    tools,
    ...fields,
  };
  const body = await preview([user('Hi'), custom('openclaw.system-prompt', pin), reply('Yes.'), ...more], '--request');
  expect({ system: body.system, tools: body.tools }).toMatchObject({
    system: undefined,
    tools: undefined,
    ...expected,
  });
});

test('an entry of an unknown type is noted, and nothing is claimed of what the model sees', async () => {
  const state = sessionWith([user('Hi'), { type: 'message_v2' }, ...toolRound('c', 'read', {}, 'x'), reply('Yes.')]);
  const { findings, unchecked } = await cliJson(state, ['doctor', ...RULES]);
  expect([findings.some(({ message }) => message.includes('"message_v2"')), unchecked[0].what]).toEqual([
    true,
    'agent:main:main',
  ]);
  expect((await cliJson(state, ['session', 'history', 'main', ...RULES])).messages[0].seen).toBe('unknown');
});

test('on an unchecked release, a preview that parts from the real count is estimated', async () => {
  const fidelity = async (meta, usage) => {
    const entries = pricedTurns({ count: 4 });
    Object.assign(entries.at(-1), usage);
    return (await cliJson(sessionWith(entries, { ...pricedConfig(), ...meta }), ['context', 'main'])).fidelity;
  };
  const off = { usage: { input: 9000 } };
  const checked = { meta: { lastTouchedVersion: '2026.9.6' } };
  expect([await fidelity(LATER), await fidelity(LATER, off), await fidelity(checked, off)]).toEqual([
    'reconstructed',
    'estimated',
    'reconstructed',
  ]);
});

test('a key or value that a later release may have is a note at most, and a slip is still a warning', async () => {
  const session = { communication: { send: 'ask' }, somethingNew: 1, dmScope: 'per-household', mainKy: 'x' };
  const { findings } = await cliJson(sessionWith([], { ...LATER, session }), ['doctor']);
  expect(
    findings
      .flatMap(({ code, severity, message }) => (/config/.test(code) ? `${severity} ${message.split(/[ :]/)[0]}` : []))
      .sort(),
  ).toEqual(['info session.dmScope', 'info session.somethingNew', 'warning session.mainKy']);
});
