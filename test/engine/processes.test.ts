import { expect, onTestFinished, test, vi } from 'vitest';
import { cliJson, spawnCli } from '../support/cli.ts';
import { modelServer } from '../support/model-server.ts';
import { stateWith } from '../support/state.ts';
import { engineOn, engineWith, eventually, MAIN, stored, withQueue } from './support.ts';

const STALL = { text: 'Half a reply', breaks: 'stall' };

test.runIf(process.platform === 'linux')(
  'a suspended sender is named, an abort goes round it, and it writes nothing when it wakes',
  async () => {
    const server = await modelServer([STALL]);
    const state = stateWith(server.configFor());
    const sender = spawnCli(state, ['session', 'send', 'main', 'first', '--json']);
    onTestFinished(() => sender.child.kill('SIGKILL'));
    await eventually(() => expect(server.requests).toHaveLength(1));
    sender.child.kill('SIGSTOP');
    const engine = await engineOn(state);
    await eventually(async () => expect((await engine.activity()).suspendedPid).toBe(sender.child.pid));
    const { findings } = await cliJson(state, ['doctor']);
    expect(findings.find(({ code }) => code === 'suspended-sender').message).toContain(`${sender.child.pid}`);
    expect((await engine.act('abort')).note).toContain(`process ${sender.child.pid}`);
    await engine.send('second');
    sender.child.kill('SIGCONT');
    expect(JSON.parse((await sender).stdout).status).toBe('aborted');
    expect(engine.turns()).toEqual([['first'], ['second']]);
  },
);

test("a send leaves other sessions' backlog to a runner", async () => {
  const state = stateWith({});
  await (await engineOn(state)).send('left behind', 'agent:main:dm:bob', { wait: false, detach: true });
  const startRunner = vi.fn();
  const visitor = await engineOn(state, { startRunner });
  await visitor.send('mine');
  await visitor.backend.close('finish');
  expect(visitor.calls.map(({ sessionKey }) => sessionKey)).toEqual([MAIN]);
  expect(startRunner).toHaveBeenCalled();
  await (await engineOn(state, { isServer: true })).backend.recover();
  await eventually(() => expect(stored(state).turns('agent:main:dm:bob')).toEqual([['left behind']]));
});

test("the operator's turn, and another process's, go before a backlog", async () => {
  const bot = await engineWith({ session: { dmScope: 'per-peer' }, agents: { defaults: { maxConcurrent: 1 } } });
  const { finish } = await bot.busyWith(() => bot.inbound('first'));
  for (const peerId of '1234') await bot.inbound('backlog', { peerId, wait: false });
  await bot.post('operator');
  const other = await engineOn(bot.state, { startRunner() {} });
  const held = other.holdNextCall();
  const outsider = other.inbound('outsider', { peerId: '9' });
  await eventually(() => expect(other.backend.runningHere()).toHaveLength(1));
  finish();
  const letGo = await held;
  expect(bot.calls.slice(1).map(({ sessionKey }) => sessionKey)).toEqual([MAIN].slice(0, bot.calls.length - 1));
  letGo();
  await Promise.all([outsider, bot.idle()]);
  expect(bot.calls[1].sessionKey).toBe(MAIN);
});

test('a clock that steps back an hour does not hold up the queue', async () => {
  const engine = await withQueue({ debounceMs: 20 });
  const { finish } = await engine.busyWith('first');
  await engine.post('second');
  const now = Date.now;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() - 3_600_000);
  onTestFinished(() => clock.mockRestore());
  finish();
  await engine.idle();
  expect(engine.turns()).toEqual([['first'], ['second']]);
});
