import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { DAY } from '../../src/model/time.ts';
import { cliJson } from '../support/cli.ts';
import { scratch, write } from '../support/state.ts';
import { obedient, tool } from './script.ts';
import { engineOn, engineWith } from './support.ts';

const TODAY = 'memory/2026-03-16.md';
const PER_PEER = { session: { dmScope: 'per-peer', reset: { mode: 'idle', idleMinutes: 100_000 } } };
const [ALICE, BOB] = [{ peerId: '1' }, { peerId: '2' }];

const note = (text, lasting) => tool('memory_write', { text, lasting });
const reading = (...names) => names.map((name) => tool('read', { path: name })).join(' ');
const lastRequest = ({ calls }) => JSON.stringify([calls.at(-1).system, calls.at(-1).messages]);
const openings = async ({ state }) =>
  (await cliJson(state, ['doctor'])).findings.map(({ code }) => code).filter((code) => /^(open-|shared-)/.test(code));
test("with no config, a turn reaches neither another person's chat nor their notes, by any name", async () => {
  const state = scratch();
  const engine = await engineOn(state);
  const { sessionKey } = await engine.inbound(`SALARY ${note('SALARY')} ${note('SALARY', true)}`, BOB);
  await engine.inbound(note('her own'), ALICE);
  await engine.inbound('hello', { chatType: 'group', peerId: '-5' });
  const workspace = path.join(state, 'workspace');
  fs.symlinkSync(TODAY, path.join(workspace, 'latest.md'));
  const names = [TODAY, `./memory/../${TODAY}`, path.join(workspace, TODAY), 'latest.md', 'memory/lasting.md'];
  const prying = [
    tool('read', { path: TODAY, offset: 60 }),
    tool('sessions_history', { sessionKey }),
    tool('sessions_list'),
  ];
  await engine.inbound([reading(...names), ...prying].join(' '), ALICE);
  expect(lastRequest(engine)).not.toContain('SALARY');
  expect(engine.results('agent:main:telegram:dm:1').slice(1, 6)).toEqual([...Array(4).fill('her own'), '(empty)']);
  expect(await openings(engine)).toEqual([]);
});

test('a config may open all but lasting facts, and the doctor then says so', async () => {
  const engine = await engineWith({
    session: { ...PER_PEER.session, groupAdmins: ['*'] },
    tools: { sessions: { visibility: 'agent' }, notes: { visibility: 'all' } },
  });
  await engine.inbound(`${note('SALARY')} ${note('ALLERGY', true)}`, BOB);
  await engine.inbound('hello', { chatType: 'group', peerId: '-5' });
  await engine.inbound(reading(TODAY, 'memory/lasting.md'), ALICE);
  expect(lastRequest(engine).match(/SALARY|ALLERGY/g)).toEqual(['SALARY']);
  expect((await openings(engine)).sort()).toEqual(['open-group-commands', 'open-notes', 'open-session-tools']);
});

test("a note outlasts other people's newer ones, and a lasting fact its owner's too", async () => {
  const script = (call) =>
    call.purpose === 'memory'
      ? { content: [{ type: 'text', text: '- Lasting: VEGAN\n- ERRAND' }], usage: {} }
      : obedient(call);
  const engine = await engineWith(PER_PEER, { script });
  for (const text of ['one', 'two', '/compact']) await engine.inbound(text, ALICE);
  const fillDays = async (person) => {
    for (let day = 0; day < 6; day++) {
      engine.clock.now += DAY;
      await engine.inbound(note('x'.repeat(15_000)), person);
    }
    await engine.inbound('/new what do you know?', ALICE);
    return engine.calls.at(-1).system.match(/VEGAN|ERRAND/g);
  };
  expect(await fillDays(BOB)).toEqual(['VEGAN', 'ERRAND']);
  expect(engine.calls.at(-2).system).not.toContain('VEGAN');
  expect(await fillDays(ALICE)).toEqual(['VEGAN']);
});

test('a note that a crash tore off stays with its owner, and takes no other with it', async () => {
  const engine = await engineWith(PER_PEER);
  write(path.join(engine.state, 'workspace', TODAY), '<!-- note 1 of agent:main:dm:2 -->\nTORN');
  await engine.inbound(note('WHOLE'), ALICE);
  const seenBy = async (person) =>
    (await engine.inbound('hello', person)) && engine.calls.at(-1).system.match(/TORN|WHOLE/g);
  expect([await seenBy(ALICE), await seenBy(BOB)]).toEqual([['WHOLE'], ['TORN']]);
});

test("a label claims neither another person's task nor a real job", async () => {
  const engine = await engineWith({ ...PER_PEER, tools: { sessions: { visibility: 'tree' } } });
  for (const person of [BOB, ALICE])
    await engine.inbound(tool('sessions_spawn', { kind: 'cron', label: 'payroll', task: 'mine' }), person);
  await engine.inbound('SALARY', { kind: 'cron', id: 'payroll' });
  await engine.inbound(tool('sessions_history', { sessionKey: 'payroll' }), ALICE);
  expect(engine.results('agent:main:dm:1').at(-1)).toContain('mine');
  expect(lastRequest(engine)).not.toContain('SALARY');
});

test.each(['.', '..', 'agents'])('read opens nothing of the state when the workspace is %s', async (workspace) => {
  const state = path.join(scratch(), 'state');
  write(path.join(state, 'openclaw.json'), {
    agents: { defaults: { workspace: path.join(state, workspace) } },
    ui: { name: 'HIDDEN' },
  });
  write(path.join(state, '.env'), 'NAME=HIDDEN');
  const engine = await engineOn(state);
  const { sessionKey } = await engine.inbound('HIDDEN', BOB);
  await engine.inbound(
    reading(path.join(state, '.env'), path.join(state, 'openclaw.json'), engine.file(sessionKey)),
    ALICE,
  );
  expect(engine.results('agent:main:telegram:dm:1')).toHaveLength(3);
  expect(lastRequest(engine)).not.toContain('HIDDEN');
});

test('ids that differ only in case are two people, and the first keeps the session', async () => {
  const engine = await engineWith();
  const keysOf = async (one) =>
    (await Promise.all(['Ab', 'aB', 'ab'].map((peerId) => one.inbound(`I am ${peerId}`, { peerId })))).map(
      ({ sessionKey }) => sessionKey,
    );
  const keys = await keysOf(engine);
  expect(keys).toContain('agent:main:telegram:dm:ab');
  expect(await keysOf(await engineOn(engine.state))).toEqual(keys);
  expect(keys.map((key) => engine.said(key))).toEqual(['Ab', 'aB', 'ab'].map((id) => [`I am ${id}`, `I am ${id}`]));
});

test.each(['/new', '/reset', '/queue interrupt', '/stop', '/compact'])(
  'with no config, nobody in a group may %s',
  async (command) => {
    const engine = await engineWith();
    await expect(engine.inbound(command, { chatType: 'group', peerId: '-5', senderId: '9' })).rejects.toMatchObject({
      code: 'command-denied',
    });
  },
);
