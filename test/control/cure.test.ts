import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { performCures, planCures } from '../../src/control/cure.ts';
import { examineOnce } from '../../src/doctor/doctor.ts';
import { tool } from '../engine/script.ts';
import { MAIN } from '../engine/support.ts';
import { cli, cliJson } from '../support/cli.ts';
import { contentsOf, controlOn, filesLost } from '../support/control.ts';
import { call, codesIn } from '../support/doctor.ts';
import { FIELD_CASES, fieldCase } from '../support/field-cases.ts';
import { configure } from '../support/owned-state.ts';
import { fingerprint, readJson, stateWith, storeFile, write } from '../support/state.ts';

const fix = (state, ...words) => cliJson(state, ['fix', '--yes', ...words]);
const faultsIn = (findings) => findings.map(({ code, sessionKey }) => `${code} ${sessionKey}`);
const curedBy = ({ fixes }) =>
  fixes
    .filter(({ done }) => done)
    .map(({ code }) => code)
    .sort();

/** The others are in a database, need a gateway for their config, or have no safe cure. */
const CURED = {
  'crossed-rows': ['cross-talk', 'cross-talk'],
  'empty-tool-call-id': ['poisoned-session'],
  'oversized-photo': ['poisoned-session'],
  'killed-mid-tool-call': ['stale-lock', 'unpaired-tool-call'],
  'power-cut': ['broken-parent-chain', 'corrupt-line'],
};

test.each(FIELD_CASES)('%s: each finding is cured or explained, with no new one and no byte gone', async (name) => {
  const { state } = fieldCase(name);
  const [stored, untouched, { findings }] = [contentsOf(state), fingerprint(state), await cliJson(state, ['doctor'])];
  await cliJson(state, ['fix', '--dry-run']);
  expect(fingerprint(state)).toEqual(untouched);

  const result = await fix(state);
  expect([result.code, curedBy(result), result.fixes.length]).toEqual([0, CURED[name] ?? [], CURED[name]?.length ?? 0]);
  expect(faultsIn(findings)).toEqual(expect.arrayContaining(faultsIn(result.remaining)));
  for (const finding of result.remaining) expect(finding.fix).toMatch(/\w+ /);
  expect(filesLost(stored, state)).toEqual([]);

  const cured = fingerprint(state);
  expect((await fix(state)).fixes).toEqual([]);
  expect(fingerprint(state)).toEqual(cured);
});

const user = (content) => ({ role: 'user', content });
const reply = (content, more) => ({
  role: 'assistant',
  provider: 'anthropic',
  model: 'm',
  content,
  usage: { input: 10 },
  stopReason: 'stop',
  ...more,
});
const text = (words) => ({ type: 'text', text: words });
const image = (data) => ({ type: 'image', mimeType: 'image/png', data });
const refusedTwice = (error, first = 'refused') =>
  [first, 'again'].flatMap((said) => [
    user(said),
    reply([], { stopReason: 'error', errorMessage: `400 ${error}`, usage: {} }),
  ]);

test.each([
  [
    'a stale signature',
    [
      user('hi'),
      reply([{ type: 'thinking', thinking: 'POISON', thinkingSignature: 's' }, text('KEPT')]),
      ...refusedTwice('Invalid `signature` in `thinking` block'),
    ],
    true,
  ],
  [
    'an image that another model took',
    [user([text('KEPT'), image('POISON')]), reply([text('ok')]), ...refusedTwice('image dimensions exceed 2000')],
    true,
  ],
  [
    'an image in the refused turn',
    [user([image('KEPT')]), reply([text('ok')]), ...refusedTwice('image exceeds 5 MB', [image('POISON')])],
    true,
  ],
  ['nothing visible', [user('KEPT'), reply([text('ok')]), ...refusedTwice('no', 'POISON')], false],
])('a session poisoned by %s', async (_, entries, isSeen) => {
  const state = stateWith({}, { [MAIN]: { entries } });
  const { fixes } = await fix(state);
  expect(fixes[0].done).toBe(isSeen);
  expect(fixes[0].steps[0].doubt).toEqual(
    isSeen ? undefined : expect.stringContaining('unverified until the next turn'),
  );
  const seen = JSON.stringify((await (await controlOn(state)).history()).map(({ entry }) => entry));
  expect(seen).toContain('KEPT');
  expect(seen).not.toContain('POISON');
});

test('a fenced session is reset, and one that is stuck on a fallback is let go', async () => {
  const turn = (hour) => [
    { ...user('hi'), timestamp: hour * 3_600_000 },
    { ...reply([text('ok')]), timestamp: hour * 3_600_000 + 1 },
  ];
  const override = { providerOverride: 'anthropic', modelOverride: 'm', modelOverrideSource: 'auto' };
  const state = stateWith(
    { meta: { lastTouchedVersion: '2026.7.35' } },
    {
      [MAIN]: { ...override, entries: [1, 2, 3].flatMap(turn) },
      'agent:main:slack:group:a': { mainRestartRecovery: { tombstone: { reason: 'gave up' } }, entries: turn(1) },
    },
  );
  expect(curedBy(await fix(state))).toEqual(['session-fenced', 'stuck-fallback']);
});

test.each([
  ['cut short', (file) => fs.truncateSync(file, 30)],
  ['deleted', (file) => fs.rmSync(file)],
  ['holding a bad row', (file) => write(file, { [MAIN]: 7 })],
  ['without its row', (file) => write(file, {})],
])('a store that is %s is rebuilt, but not before the answer', async (_, damage) => {
  const control = await controlOn(stateWith());
  await control.send('hello');
  await control.controller.close('finish');
  const { sessionId } = control.row();
  damage(storeFile(control.state));
  const before = fingerprint(control.state);
  for (const words of [['fix'], ['fix', '--yes', '--read-only']])
    expect((await cli(control.state, words)).code).toBe(3);
  expect(fingerprint(control.state)).toEqual(before);
  const { fixes } = await fix(control.state);
  expect(new Set(fixes.map(({ done }) => done))).toEqual(new Set([true]));
  expect(control.row().sessionId).toBe(sessionId);
});

test('a lock whose owner lives is left alone, however old', async () => {
  const state = stateWith({}, { [MAIN]: { entries: [user('hi')] } });
  write(`${storeFile(state)}.lock`, { pid: process.ppid, createdAt: '2026-01-01T00:00:00Z' });
  const { fixes, remaining } = await fix(state);
  expect([fixes, remaining.find(({ code }) => code === 'stale-lock').fix]).toEqual([
    [],
    expect.stringContaining('is locked by'),
  ]);
});

async function leaking(session) {
  const control = await controlOn(stateWith({ session }));
  const chat = (channel, peerId, senderName) => (text) =>
    control.perform({
      action: 'inbound',
      message: { text, senderName, source: { channel, peerId, chatType: 'direct' } },
      wait: true,
    });
  const [alice, bob] = [chat('telegram', '1', 'Alice'), chat('whatsapp', '2', 'Bob')];
  await bob(tool('memory_write', { text: 'SECRET-NOTE' }));
  await alice('hello');
  return { ...control, alice, bob };
}

const WRONG = { alice: ['telegram:1', 'whatsapp:2'] };

test.each([
  ['the main scope', { dmScope: 'main' }, []],
  ['a global scope', { scope: 'global' }, []],
  ['a wrong link', { dmScope: 'per-peer', identityLinks: WRONG }, ['whatsapp:2']],
  ['a wrong link under the main scope', { dmScope: 'main', identityLinks: WRONG }, ['whatsapp:2']],
  ['an id under two names', { dmScope: 'per-peer', identityLinks: { ...WRONG, bob: ['whatsapp:2'] } }, ['WhatsApp:2']],
])("after the cure of %s, no request for Alice holds anything of Bob's", async (_, session, unlink) => {
  const { state, alice, bob, calls, send } = await leaking(session);
  const before = contentsOf(state);
  if (unlink.length > 0) {
    const { fixes, remaining } = await fix(state);
    expect([fixes, JSON.stringify(remaining).includes('--unlink')]).toEqual([[], true]);
  }
  const words = unlink.flatMap((peer) => ['--unlink', peer]);
  const { code, fixes } = await fix(state, ...words);
  expect([code, fixes.length > 0, fixes.filter(({ done }) => !done)]).toEqual([0, true, []]);
  await bob('SECRET-LATER');
  for (const speak of [alice, send]) {
    await speak('anything new?');
    expect(JSON.stringify(calls.at(-1))).not.toContain('SECRET');
  }
  expect(JSON.stringify(contentsOf(path.join(state, 'workspace')))).not.toContain('SECRET');
  expect(filesLost(before, state)).toEqual([]);
  expect((await fix(state, ...words)).fixes).toEqual([]);
});

test("with no gateway, OpenClaw's cross-talk is left whole, with the snippet; once the config is edited, it is cured", async () => {
  const { state } = fieldCase('shared-inbox-leak');
  const { remaining } = await fix(state);
  expect(remaining.find(({ code }) => code === 'cross-talk').fix).toContain('dmScope: "per-channel-peer"');
  const file = path.join(state, 'openclaw.json');
  write(file, { ...readJson(file), session: { dmScope: 'per-channel-peer' } });
  expect((await fix(state)).fixes).toMatchObject([
    { code: 'cross-talk', done: true, afterwards: expect.stringContaining('MEMORY.md') },
  ]);
});

describe('an innocent history is not rewound', () => {
  const refused = (error) => ({ entries: [user('hi'), reply([text('ok')]), ...refusedTwice(error)] });

  test.each([
    ["a tool's schema", { [MAIN]: refused("Invalid schema for function 'search_images'") }],
    ['the model', { [MAIN]: refused('acme/x-9 is not a valid model ID') }],
    [
      'nothing, and hits others too',
      { [MAIN]: refused('bad request req_1'), 'agent:main:dm:2': refused('bad request req_2') },
    ],
  ])('when the error names %s', async (_, rows) => {
    const state = stateWith({}, rows);
    const before = fingerprint(state);
    for (const words of [[], ['main']]) expect((await fix(state, ...words)).fixes).toEqual([]);
    expect(await codesIn(state)).toContain('turn-failed');
    expect(fingerprint(state)).toEqual(before);
  });

  test('when later calls survived a tool call with no result', async () => {
    const state = stateWith(
      {},
      { [MAIN]: { entries: [user('hi'), call('lost'), user('well?'), reply([text('ok')])] } },
    );
    const { fixes, remaining } = await fix(state);
    expect(fixes).toEqual([]);
    expect(remaining).toMatchObject([{ code: 'unpaired-tool-call', severity: 'info' }]);
  });
});

describe('the cure of cross-talk', () => {
  async function planned() {
    const control = await leaking({ dmScope: 'main' });
    await control.bob(tool('sessions_spawn', { kind: 'hook', label: 'job', task: 'SECRET-TASK' }));
    const examine = async () => (await examineOnce(await control.look(), Date.now(), undefined, {})).findings;
    const plan = await planCures(control.controller, await examine());
    const take = (examiner) => performCures(control.controller, plan, { refresh: control.look, examine, ...examiner });
    return { ...control, plan, take };
  }

  test('changes the config first, then parts sub-agents, then resets', async () => {
    const { take, controller } = await planned();
    const perform = vi.spyOn(controller, 'perform');
    await take();
    expect(perform.mock.calls.slice(0, 3).map(([{ write }]) => write)).toMatchObject([
      { action: 'configure' },
      { action: 'reset', target: { key: expect.stringContaining('hook:job') } },
      { action: 'reset', target: { key: MAIN } },
    ]);
  });

  test('goes no further once a step has failed', async () => {
    const { state, take, archives } = await planned();
    write(path.join(state, 'openclaw.json'), '{ session: { dmScope: "main" } } // edited meanwhile');
    const { fixes } = await take();
    expect(fixes.filter(({ done }) => done)).toEqual([]);
    expect(archives()).toEqual([]);
  });

  test('is not done while a second look still finds the fault', async () => {
    const { plan, take } = await planned();
    const { fixes } = await take({ examine: async () => plan.fixes.map(({ finding }) => finding) });
    expect(new Set(fixes.map(({ done }) => done))).toEqual(new Set([false]));
  });

  test('leaves no sub-agent in reach, and no undo', async () => {
    const { take, send, act, results, calls } = await planned();
    await take();
    await send(`${tool('sessions_list')} ${tool('sessions_history', { sessionKey: 'job' })}`);
    expect(results()).toHaveLength(2);
    expect(JSON.stringify(calls.at(-1))).not.toContain('SECRET');
    await expect(act('undo')).rejects.toMatchObject({ code: 'would-mix-people' });
  });
});

test('an undo is refused while the history holds someone whose messages now go elsewhere', async () => {
  const { state, act } = await leaking({ dmScope: 'per-peer', identityLinks: WRONG });
  await act('reset', {}, 'agent:main:dm:alice');
  configure(state, { session: { dmScope: 'per-peer', identityLinks: { alice: ['telegram:1'] } } });
  await expect(act('undo', {}, 'agent:main:dm:alice')).rejects.toMatchObject({
    code: 'would-mix-people',
    message: expect.stringContaining('Bob'),
  });
});
