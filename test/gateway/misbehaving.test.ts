import { once } from 'node:events';
import net from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { cli, cliJson } from '../support/cli.ts';
import { JULY, MAIN, refuse, SEPTEMBER } from '../support/gateway.ts';
import { controllerOn, ownedState, UNHURRIED } from '../support/owned-state.ts';
import { copyFixture } from '../support/state.ts';

const busy = (gateway) => gateway.startTurn({ sessionKey: MAIN, runId: 'earlier', text: 'a slow one' });
const looksAtHistory = (gateway, times) => {
  const count = () => gateway.calls.filter(({ params }) => params.limit === 60).length;
  const enough = count() + times;
  return vi.waitFor(() => expect(count()).toBeGreaterThanOrEqual(enough), UNHURRIED);
};

describe('a gateway that hangs', () => {
  test('is given up on by a look while its handshake is still open, and the files stay read-only', async () => {
    const sockets = [];
    const server = net.createServer((socket) => sockets.push(socket.on('error', () => {}).resume()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());
    const env = { OPENCLAW_GATEWAY_PORT: `${server.address().port}` };
    const controller = await controllerOn(copyFixture(`states/${JULY}`), env);
    expect(controller.access()).toMatchObject({ via: 'none', reason: expect.stringMatching(/does not answer/) });
    await controller.refresh();
    expect(sockets.filter(({ bytesRead }) => bytesRead > 0).map(({ closed }) => closed)).toEqual([false]);
  });

  test('after its handshake leaves the queue unobservable, with the reason', async () => {
    const { run } = await ownedState(JULY, { ignored: ['sessions.subscribe', 'sessions.list'] });
    const { observable, note } = await run('queue');
    expect([observable, note]).toEqual([false, expect.stringContaining('did not answer sessions.list')]);
  });
});

describe('a handshake that fails in another way than the recorded ones', () => {
  const closing = (code, reason) => (gateway) => {
    for (const socket of gateway.server.clients) socket.close(code, reason);
  };
  test.each([
    ['a close frame alone, for the token', closing(1008, 'unauthorized: token mismatch'), /rejected the token/],
    ['a close frame alone, for the protocol', closing(1002, 'protocol mismatch'), /another protocol/],
    ['a welcome in another protocol', (_, answer) => ({ ...answer(), protocol: 5 }), /speaks protocol 5/],
    ['an error that quotes a short password', () => refuse('"hunter2" is wrong'), /"\[redacted\]" is wrong/],
  ])('%s', async (_, answerWith, reason) => {
    const { state, env, gateway } = await ownedState(JULY, { token: 'hunter2', auth: { password: 'hunter2' } });
    gateway.once.connect = (answer) => answerWith(gateway, answer);
    const access = (await controllerOn(state, env)).access();
    expect([access.via, access.reason.replace('password', 'token')]).toEqual(['none', expect.stringMatching(reason)]);
  });
});

describe('a gateway that lacks a method', () => {
  test.each(['sessions.subscribe', 'sessions.describe', 'chat.history', 'diagnostics.lanes'])(
    'works without %s',
    async (method) => {
      const { gateway, run } = await ownedState(SEPTEMBER, { unknown: [method] });
      expect((await run('session', 'send', 'main', 'hello')).reply).toBe('Re: hello');
      gateway.sessions.delete('agent:main:rewound');
      expect((await run('session', 'reset', 'rewound')).error.code).toBe('session-not-found');
      busy(gateway);
      expect((await run('queue', 'main')).sessions).toMatchObject([{ running: true }]);
    },
  );

  test('says so when the write is that method', async () => {
    const { state, env } = await ownedState(SEPTEMBER, { unknown: ['sessions.compact'] });
    const { code, stderr } = await cli(state, ['session', 'compact', 'main', '--yes'], { env });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/unknown method: sessions.compact.*Upgrade/s)]);
  });
});

describe('a reply that the history alone does not lead to', () => {
  test('is found after tool calls have pushed the message out of the page', async () => {
    const { gateway, run } = await ownedState(SEPTEMBER);
    gateway.sessions.get(MAIN).row.deliveryContext = { channel: 'telegram', to: 'telegram:111' };
    const sent = run('session', 'send', 'main', 'a slow one', '--deliver');
    await looksAtHistory(gateway, 1);
    for (let call = 0; call < 70; call++) gateway.store(MAIN, { role: 'toolResult', content: 'ok' });
    gateway.finishTurn();
    expect(await sent).toMatchObject({ status: 'done', reply: 'Re: a slow one' });
  });

  test('is waited for while its run has not ended, though the session looks idle', async () => {
    const { state, env, gateway } = await ownedState(SEPTEMBER);
    gateway.once['chat.send'] = () => ({ status: 'started' });
    const sent = cliJson(state, ['session', 'send', 'main', 'hello', '--yes'], { env });
    await looksAtHistory(gateway, 7);
    gateway.chat('final', { runId: gateway.writes[0].params.idempotencyKey, sessionKey: MAIN }, 'At last');
    expect(await sent).toMatchObject({ status: 'done', reply: 'At last' });
  });

  test("is the session's next one after an empty final, and is called that", async () => {
    const { gateway, run } = await ownedState(JULY);
    gateway.once['chat.send'] = () => {
      gateway.chat('final', { runId: gateway.writes[0].params.idempotencyKey, sessionKey: MAIN });
      gateway.chat('final', { runId: 'another', sessionKey: MAIN }, 'Both answered');
      return { status: 'started' };
    };
    const { reply, note } = await run('session', 'send', 'main', 'hello');
    expect([reply, note]).toEqual(['Both answered', expect.stringContaining('next reply')]);
  });
});
