import { describe, expect, test, vi } from 'vitest';
import { cliJson, spawnCli } from '../../support/cli.ts';
import { JULY, MAIN, SEPTEMBER } from '../../support/gateway.ts';
import { carryOut, configure, controllerOn, ownedState, target, UNHURRIED } from '../../support/owned-state.ts';
import { fingerprint } from '../../support/state.ts';
import { launch } from '../../support/tui.tsx';

const sending = (text, more = {}) => ({ action: 'send', target: target(MAIN), text, wait: true, ...more });
const methodsOf = (gateway) => gateway.writes.map(({ method }) => method);
const busy = (gateway) => gateway.startTurn({ sessionKey: MAIN, runId: 'earlier', text: 'a slow one' });
const TELEGRAM = { deliveryContext: { channel: 'telegram', to: 'telegram:111' } };

describe.each([JULY, SEPTEMBER])('through a %s gateway', (release) => {
  test('every write goes by its method, and no file is touched', async () => {
    const { state, gateway, run } = await ownedState(release);
    const before = fingerprint(state);
    expect(await run('session', 'send', 'main', 'hello 你好')).toMatchObject({
      status: 'done',
      reply: 'Re: hello 你好',
    });
    expect(await run('session', 'compact', 'main')).toMatchObject({ code: 0, status: 'done' });
    expect(await run('session', 'abort', 'main')).toMatchObject({ code: 0, status: 'unchanged' });
    expect(await run('session', 'end', 'main')).toMatchObject({ code: 0, status: 'done' });
    expect((await run('session', 'send', 'main', 'still there?')).error.code).toBe('session-ended');
    const reset = await run('session', 'reset', 'main');
    expect(reset.sessionId).toBe(gateway.sessions.get(MAIN).row.sessionId);
    expect(methodsOf(gateway)).toEqual([
      'chat.send',
      'sessions.compact',
      'sessions.abort',
      'sessions.patch',
      'sessions.patch',
      'sessions.reset',
    ]);
    expect(gateway.writes[1].params).toEqual({ key: MAIN });
    expect(fingerprint(state)).toEqual(before);
  });

  test('a spawned session is a labelled child, and runs its task', async () => {
    const { gateway, run } = await ownedState(release);
    const words = ['session', 'spawn', '--kind', 'cron', '--name', 'Nightly', '--parent', 'main', 'check the logs'];
    const { sessionKey, reply } = await run(...words);
    expect([sessionKey, reply]).toEqual([expect.stringContaining('cron:'), 'Re: check the logs']);
    expect(gateway.sessions.get(sessionKey).row).toMatchObject({ label: 'Nightly', parentSessionKey: MAIN });
    expect((await run(...words)).error.code).toBe('session-exists');
    expect(methodsOf(gateway)).toEqual(['sessions.create', 'chat.send']);
  });

  test('a busy session is not compacted, by the command or by its text', async () => {
    const { gateway, run } = await ownedState(release);
    busy(gateway);
    expect((await run('session', 'compact', 'main')).error.code).toBe('session-busy');
    expect((await run('session', 'send', 'main', '/compact keep the dates')).error.code).toBe('session-busy');
    expect(gateway.writes).toEqual([]);
  });

  test('abort ends the turn, and its sender is told', async () => {
    const { gateway, run } = await ownedState(release);
    const sent = run('session', 'send', 'main', 'a slow one');
    await vi.waitFor(() => expect(gateway.turns.size).toBe(1), UNHURRIED);
    expect((await run('session', 'send', 'main', '/stop')).status).toBe('done');
    expect(await sent).toMatchObject({ status: 'aborted', reply: 'Thinking it over' });
  });

  test('a failed turn is an error with its cause', async () => {
    const { code, error } = await (await ownedState(release)).run('session', 'send', 'main', 'break');
    expect([code, error.message]).toEqual([1, expect.stringContaining('LLM request failed')]);
  });
});

describe('the traps of the protocol', () => {
  test('an empty final means queued: the sender waits for the turn that answers', async () => {
    const { state, env, gateway } = await ownedState(SEPTEMBER);
    const controller = await controllerOn(state, env);
    busy(gateway);
    const sent = carryOut(controller, sending('and this?'));
    const queued = { key: MAIN, running: true, runningText: 'a slow one', waiting: [{ text: 'and this?' }] };
    await vi.waitFor(async () => expect((await controller.liveActivity()).sessions).toMatchObject([queued]), UNHURRIED);
    expect((await controller.liveActivity()).lanes[0]).toEqual({ name: 'main', active: 1, queued: 0, limit: 8 });
    gateway.finishTurn();
    expect(await sent).toMatchObject({ status: 'done', reply: 'Re: and this?' });
  });

  test('a queued message that is cleared away is reported as dropped', async () => {
    const { gateway, run } = await ownedState(SEPTEMBER);
    busy(gateway);
    const sent = run('session', 'send', 'main', 'never mind');
    await vi.waitFor(() => expect(gateway.waiting).toHaveLength(1), UNHURRIED);
    await run('session', 'abort', 'main');
    expect((await sent).status).toBe('dropped');
  });

  test('where steering would fail the running turn, messages are held here and sent in order', async () => {
    const { state, env, gateway } = await ownedState(JULY);
    configure(state, { messages: { queue: { mode: 'steer' } } });
    const controller = await controllerOn(state, env);
    busy(gateway);
    const sent = [];
    for (const text of ['one', 'two']) {
      sent.push(carryOut(controller, sending(text)));
      await vi.waitFor(() => expect(controller.unsent()).toBe(sent.length), UNHURRIED);
    }
    const { observable, sessions } = await controller.liveActivity();
    expect([observable, sessions[0].waiting.map(({ text }) => text), gateway.writes]).toEqual([
      false,
      ['one', 'two'],
      [],
    ]);
    gateway.finishTurn();
    expect((await Promise.all(sent)).map(({ reply }) => reply)).toEqual(['Re: one', 'Re: two']);
  });

  test('a held message that is never sent says so', async () => {
    const { state, env, gateway } = await ownedState(JULY);
    const controller = await controllerOn(state, env);
    busy(gateway);
    const outcome = carryOut(controller, sending('/status')).catch(({ code }) => code);
    await vi.waitFor(() => expect(controller.unsent()).toBe(1), UNHURRIED);
    await controller.close('abort');
    expect([await outcome, gateway.writes]).toEqual(['not-sent', []]);
  });

  test('a reset waits for the running turn, unless it is to abort it', async () => {
    const { state, env, gateway } = await ownedState(SEPTEMBER);
    const controller = await controllerOn(state, env);
    busy(gateway);
    const reset = carryOut(controller, sending('/new'));
    await vi.waitFor(() => expect(controller.unsent()).toBe(1), UNHURRIED);
    expect(gateway.writes).toEqual([]);
    gateway.finishTurn();
    await reset;
    busy(gateway);
    await carryOut(controller, { action: 'reset', target: target(MAIN), abortRunning: true });
    expect(gateway.writes.map(({ params }) => params.reason)).toEqual(['new', 'reset']);
  });

  test('a message that starts with a reset trigger says that it resets, and waits like a reset', async () => {
    const { state, env, gateway } = await ownedState(SEPTEMBER);
    busy(gateway);
    const { effects } = await (await controllerOn(state, env)).propose(sending('/new and then this'));
    expect(effects.join(' ')).toMatch(/context starts empty.*held here/);
  });

  test('a key that the gateway does not have is never reset into being', async () => {
    const { state, env, gateway } = await ownedState(JULY);
    const controller = await controllerOn(state, env);
    const mistyped = { target: target('agent:main:mian') };
    for (const write of [{ action: 'reset' }, { action: 'end' }, sending('/send on'), sending('hello')]) {
      await expect(controller.propose({ ...write, ...mistyped })).rejects.toMatchObject({ code: 'session-not-found' });
    }
    expect(gateway.writes).toEqual([]);
  });

  test('a session that was reset since the operator saw it is left alone', async () => {
    const { gateway, run } = await ownedState(JULY);
    gateway.add(MAIN);
    expect((await run('session', 'reset', 'main')).error.code).toBe('session-changed');
  });

  test('nothing stands in for what only the engine can do', async () => {
    const { gateway, run } = await ownedState(JULY);
    expect((await run('session', 'compact', 'main', '--extractive')).code).toBe(3);
    expect((await run('inbound', '--channel', 'telegram', '--peer', '1', 'hi')).code).toBe(3);
    expect((await run('session', 'send', 'main', ' ')).code).toBe(2);
    expect(gateway.writes).toEqual([]);
  });

  test('a compaction that fails inside a successful response is a failure', async () => {
    const { gateway, run } = await ownedState(SEPTEMBER);
    gateway.once['sessions.compact'] = () => ({ ok: false, compacted: false, reason: 'the model timed out' });
    expect(await run('session', 'compact', 'main')).toMatchObject({ code: 1, error: { code: 'compaction-failed' } });
  });

  test('the send policy can be switched back on, though it blocks every message', async () => {
    const { run } = await ownedState(SEPTEMBER);
    await run('session', 'send', 'main', '/send off');
    expect((await run('session', 'send', 'main', 'hello')).error.code).toBe('send-denied');
    await run('session', 'send', 'main', '/send on');
    expect((await run('session', 'send', 'main', 'hello')).reply).toBe('Re: hello');
  });
});

describe("delivery to a person's chat", () => {
  test('happens only when asked for, and the question names the recipient', async () => {
    const { state, env, gateway, run } = await ownedState(SEPTEMBER);
    Object.assign(gateway.sessions.get(MAIN).row, TELEGRAM);
    expect((await run('session', 'send', 'main', 'quietly')).note).toBe('Stored, and not delivered to telegram:111.');
    const unconfirmed = await cliJson(state, ['session', 'send', 'main', 'aloud', '--deliver'], { env });
    expect([unconfirmed.code, unconfirmed.error.hint]).toEqual([
      3,
      expect.stringContaining('DELIVERED to telegram:111'),
    ]);
    expect((await run('session', 'send', 'main', 'aloud', '--deliver')).reply).toBe('Re: aloud');
    expect(gateway.writes.map(({ params }) => params.deliver)).toEqual([false, true]);
  });

  test('spells the chat out for a key that names no channel', async () => {
    const { state, env, gateway } = await ownedState(SEPTEMBER);
    gateway.add('agent:main:direct:alice', TELEGRAM);
    const controller = await controllerOn(state, env);
    await carryOut(controller, sending('aloud', { target: target('agent:main:direct:alice'), deliver: true }));
    expect(gateway.writes[0].params).toMatchObject({ originatingChannel: 'telegram', originatingTo: 'telegram:111' });
  });

  test('is called off when someone else has written to the session since the question', async () => {
    const { state, env, gateway } = await ownedState(SEPTEMBER);
    const { row } = gateway.sessions.get(MAIN);
    Object.assign(row, TELEGRAM);
    const controller = await controllerOn(state, env);
    const proposal = await controller.propose(sending('for Alice', { deliver: true }));
    row.deliveryContext = { channel: 'whatsapp', to: '+15550002' };
    await expect(controller.perform(proposal)).rejects.toMatchObject({ code: 'recipient-changed' });
    expect(gateway.writes).toEqual([]);
  });
});

describe('a connection that breaks during a write', () => {
  test('a send that never arrived is repeated under the same key', async () => {
    const { gateway, run } = await ownedState(JULY);
    gateway.once['chat.send'] = () => gateway.dropConnections();
    expect((await run('session', 'send', 'main', 'hello')).reply).toBe('Re: hello');
    const [first, ...others] = gateway.writes;
    expect(others).toEqual([first]);
  });

  test('a send that ran is not run again by a gateway that has forgotten it', async () => {
    const { gateway, run } = await ownedState(JULY);
    gateway.once['chat.send'] = (answer) => {
      gateway.dropConnections();
      answer();
      gateway.seenRuns.clear();
    };
    expect((await run('session', 'send', 'main', 'hello')).reply).toBe('Re: hello');
    expect(gateway.sessions.get(MAIN).messages).toHaveLength(2);
  });

  test('a reset is not repeated, and its fate is said to be unknown', async () => {
    const { gateway, run } = await ownedState(JULY);
    gateway.once['sessions.reset'] = () => gateway.dropConnections();
    expect((await run('session', 'reset', 'main')).error.hint).toMatch(/may or may not/);
    expect(gateway.writes).toHaveLength(1);
  });
});

test('the executable returns once a message is accepted, and the turn runs on', async () => {
  const { state, env, gateway } = await ownedState(SEPTEMBER);
  const { code, stdout } = await spawnCli(state, ['session', 'send', 'main', 'slow', '--no-wait', '--yes', '--json'], {
    env,
  });
  expect([code, JSON.parse(stdout).status, gateway.turns.size]).toEqual([0, 'accepted', 1]);
});

test('an idle gateway is not asked again and again', async () => {
  const { state, env, gateway } = await ownedState(SEPTEMBER);
  const controller = await controllerOn(state, env);
  await controller.liveActivity();
  const calls = gateway.calls.length;
  for (let look = 0; look < 10; look++) await Promise.all([controller.refresh(), controller.liveActivity()]);
  expect(gateway.calls).toHaveLength(calls);
});

test('what a turn said before a tool call does not stream again after it', async () => {
  const { state, env, gateway } = await ownedState(SEPTEMBER);
  const app = await launch(state, { env, session: 'main' });
  await app.sees(/writes via gateway/);
  await app.press('2');
  busy(gateway);
  await app.sees(/Thinking it over▍/);
  const turn = gateway.turns.get(MAIN);
  gateway.emit('agent', { sessionKey: MAIN, stream: 'tool', data: { phase: 'start', name: 'read' } });
  await app.sees(/running read…/);
  gateway.chat('delta', turn, 'Thinking it over\n\nIt is done');
  await app.sees(/assistant +It is done▍/);
});

test('the terminal UI streams a reply, shows the queue, and says when the gateway is lost', async () => {
  const { state, env, gateway } = await ownedState(SEPTEMBER);
  const app = await launch(state, { env, session: 'main' });
  await app.sees(/writes via gateway/);
  await app.press('2');
  busy(gateway);
  await app.sees(/Thinking it over/);
  await app.press('4');
  await app.sees(/Lanes +main 1 of 8[\s\S]*running.*a slow one/);
  await gateway.stop();
  await app.sees(/read-only ○[\s\S]*Reconnecting/);
  await gateway.start();
  await app.sees(/writes via gateway/);
});
