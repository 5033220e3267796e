import { expect, test } from 'vitest';
import { textOf } from '../../src/model/message.ts';
import { cliJson } from '../support/cli.ts';
import { readJson, storeFile } from '../support/state.ts';
import { obedient, tool } from './script.ts';
import { engineWith, eventually, MAIN, OPEN_TOOLS, textsOf, withQueue } from './support.ts';

const spawnCall = (task) => ({
  type: 'toolCall',
  id: crypto.randomUUID(),
  name: 'sessions_spawn',
  arguments: { task, timeoutSeconds: 0 },
});

test('tasks that each spawn six more come to an end, with a refusal that names the limit', async () => {
  const script = async (call) =>
    call.messages.at(-1).role === 'user'
      ? { content: Array.from({ length: 6 }, () => spawnCall('more')), usage: {} }
      : obedient(call);
  const engine = await engineWith({ agents: { defaults: { subagents: { maxTasksPerMessage: 8 } } } }, { script });
  await engine.send('go');
  await engine.idle();
  const keys = Object.keys(readJson(storeFile(engine.state)));
  expect(keys).toHaveLength(9);
  expect(keys.flatMap((key) => engine.results(key)).join()).toContain('maxTasksPerMessage');
});

test('a session spawns five children for one message, and five more for the next', async () => {
  const engine = await engineWith();
  await engine.send(tool('sessions_spawn', { task: 'work' }).repeat(6));
  await engine.send(tool('sessions_spawn', { task: 'work' }));
  expect(engine.results().map((text) => text.includes('maxChildrenPerAgent'))).toEqual([
    ...Array(5).fill(false),
    true,
    false,
  ]);
});

test.each([
  ['abort', {}],
  ['reset', { abortRunning: true }],
])("%s takes the tree, though its root is idle, and leaves other people's turns", async (action, more) => {
  const stuck = [];
  const script = (call) =>
    /(^|\s)stuck$/.test(textOf(call.messages.at(-1).content))
      ? new Promise((_, reject) => {
          stuck.push(call.sessionKey);
          call.signal.addEventListener('abort', reject);
        })
      : obedient(call);
  const engine = await engineWith({ session: { dmScope: 'per-peer' } }, { script });
  await engine.inbound('stuck', { wait: false });
  const task = tool('sessions_spawn', { label: 'grandchild', task: 'stuck' });
  const nudge = tool('sessions_send', { sessionKey: 'agent:main:dm:111', message: 'nudge', timeoutSeconds: 0 });
  await eventually(() => expect(stuck).toHaveLength(1));
  await engine.send(tool('sessions_spawn', { label: 'child', task, timeoutSeconds: 0 }) + nudge);
  await eventually(() => expect(stuck).toHaveLength(2));
  await engine.act(action, MAIN, more);
  await eventually(() => expect(engine.backend.runningHere()).toEqual(['agent:main:dm:111']));
  expect(await engine.activity('agent:main:dm:111')).toMatchObject({ running: true, waiting: [] });
});

async function asking(sendPolicy = {}) {
  const session = { dmScope: 'per-peer', sendPolicy: { requirePermission: true, ...sendPolicy } };
  const engine = await engineWith({ session, ...OPEN_TOOLS }, { ask: async () => undefined });
  await engine.send('hello');
  const questions = async () => (await cliJson(engine.state, ['permission'])).questions;
  return { engine, questions, turn: engine.inbound(tool('sessions_send', { sessionKey: MAIN, message: 'may I' })) };
}

test.each([
  ['--allow', 2],
  ['--deny', 1],
])("another process answers a turn's question with %s, once", async (answer, said) => {
  const { engine, questions, turn } = await asking();
  await eventually(async () => expect(await questions()).toMatchObject([{ text: expect.stringContaining('may I') }]));
  const [{ id }] = await questions();
  expect((await cliJson(engine.state, ['permission', answer, id])).code).toBe(0);
  expect((await cliJson(engine.state, ['permission', '--allow', id])).code).toBe(4);
  await turn;
  expect(engine.said()).toHaveLength(said);
});

test('a question goes when its turn does, and one that nobody answers is a no', async () => {
  const { engine, questions, turn } = await asking();
  await eventually(async () => expect(await questions()).toHaveLength(1));
  await engine.act('abort', 'agent:main:dm:111');
  expect([(await turn).status, await questions()]).toEqual(['aborted', []]);
  const unheard = await asking({ permissionTimeout: '50ms' });
  await unheard.turn;
  expect(unheard.engine.results('agent:main:dm:111')[0]).toContain('did not answer');
});

test.each(['collect', 'steer'])('in mode %s the model hears of every dropped message', async (mode) => {
  const engine = await withQueue({ mode, cap: 2 });
  const { finish } = await engine.busyWith('first');
  for (let number = 0; number < 9; number++) await engine.post(`word-${number}`);
  finish();
  await engine.idle();
  expect(
    textsOf(engine.calls[1].messages)
      .join()
      .match(/word-\d/g),
  ).toHaveLength(9);
});

test('in a group only those listed may reset it or change its queue', async () => {
  const session = { groupAdmins: ['ines'], identityLinks: { ines: ['telegram:7'] } };
  const engine = await engineWith({ session });
  const inGroup = (text, senderId) => engine.inbound(text, { chatType: 'group', senderId });
  for (const text of ['/new', '／reset now', '/queue interrupt'])
    await expect(inGroup(text, '8')).rejects.toMatchObject({ code: 'command-denied' });
  expect((await inGroup('/status', '8')).reply).toContain('Session');
  expect((await inGroup('／new', '7')).note).toBe('New session started.');
  expect((await engine.inbound('/new')).note).toBe('New session started.');
});
