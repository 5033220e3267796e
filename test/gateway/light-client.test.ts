import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ActivityReader } from '../../src/gateway/activity.ts';
import { Cached } from '../../src/gateway/cached.ts';
import { GatewayClient } from '../../src/gateway/client.ts';
import { fetchSessionRow } from '../../src/gateway/session.ts';
import { GatewaySource } from '../../src/gateway/source.ts';
import { fakeGateway, JULY, MAIN, SEPTEMBER, TOKEN } from '../support/gateway.ts';
import { UNHURRIED } from '../support/owned-state.ts';

async function connected(release = SEPTEMBER) {
  const gateway = await fakeGateway(release);
  const row = gateway.add(MAIN);
  const client = new GatewayClient(() => ({ url: gateway.url, credentials: { token: TOKEN } }));
  onTestFinished(() => client.close());
  await client.connect({ insist: true });
  const callsOf = (method) => gateway.calls.filter((call) => call.method === method);
  /** An answer comes after every event that was sent before it. */
  const delivered = () => client.call('sessions.subscribe');
  return { gateway, client, row, callsOf, delivered };
}

test('a stalled gateway has one call of a kind to work on, however many ask', async () => {
  const { gateway, client, callsOf, delivered } = await connected();
  gateway.ignored = ['sessions.list'];
  for (let round = 0; round < 3; round++) {
    const looks = [client.look('sessions.list', {}, 20), client.look('sessions.list', { limit: 5 }, 20)];
    for (const look of await Promise.allSettled(looks)) expect(look.reason.message).toMatch(/did not answer/);
  }
  await delivered();
  expect(callsOf('sessions.list')).toHaveLength(1);
});

test('a question that fails is asked less and less often, whatever the events say', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const ask = vi.fn().mockRejectedValue(new Error('no'));
  const answer = new Cached({ subscribe: () => {} }, ask, () => 0);
  for (let second = 0; second < 60; second++) {
    answer.expire();
    await answer.read().catch(() => {});
    vi.advanceTimersByTime(1000);
  }
  expect(ask).toHaveBeenCalledTimes(6);
});

test('a turn that is just starting is not timed from the start of the one before', async () => {
  const { gateway, client, row } = await connected();
  Object.assign(row, { status: 'running', startedAt: 1000, endedAt: 2000 });
  gateway.startTurn({ sessionKey: MAIN, runId: 'next', text: 'a slow one' });
  const [turn] = (await new ActivityReader(client).read()).sessions;
  expect([turn.running, turn.runningSince]).toEqual([true, undefined]);
});

test("a channel's turn is followed by its events, with its tool and the approval that it waits for", async () => {
  const { gateway, client, row, callsOf, delivered } = await connected();
  const reader = new ActivityReader(client);
  expect((await reader.read()).sessions).toEqual([]);
  expect(callsOf('sessions.list')[0].params.activeOnly).toBe(true);

  gateway.sessions.get(MAIN).messages.push({ role: 'user', content: 'tidy up' });
  const session = { ...row, hasActiveRun: true, status: 'running', startedAt: Date.now(), endedAt: undefined };
  for (let count = 0; count < 20; count++) gateway.emit('sessions.changed', { sessionKey: MAIN, session });
  gateway.emit('session.tool', { sessionKey: MAIN, stream: 'tool', data: { phase: 'start', name: 'exec' } });
  gateway.approvals = [{ id: 'a1', request: { sessionKey: MAIN, command: 'rm -r build' } }];
  gateway.emit('exec.approval.requested', gateway.approvals[0]);
  await delivered();
  expect((await reader.read()).sessions).toMatchObject([
    { running: true, runningText: 'tidy up', tool: { name: 'exec' }, approval: { id: 'a1', command: 'rm -r build' } },
  ]);
  expect([callsOf('sessions.list').length, callsOf('chat.history').length]).toEqual([1, 1]);

  // As a real gateway does, it still calls the turn running in the event that ends it.
  gateway.approvals = [];
  gateway.emit('exec.approval.resolved', {});
  gateway.emit('sessions.changed', { sessionKey: MAIN, phase: 'end', session: { ...session, endedAt: Date.now() } });
  await vi.waitFor(async () => expect((await reader.read()).sessions).toEqual([]), UNHURRIED);
  await delivered();
  expect(['subscribe', 'unsubscribe'].map((verb) => callsOf(`sessions.messages.${verb}`).length)).toEqual([1, 1]);
});

test('what a lost gateway was running is kept, and marked as stale', async () => {
  const { gateway, client } = await connected(JULY);
  gateway.startTurn({ sessionKey: MAIN, runId: 'one', text: 'a slow one' });
  const reader = new ActivityReader(client);
  expect((await reader.read()).staleSince).toBeUndefined();
  await gateway.stop();
  await vi.waitFor(() => expect(client.hello).toBeUndefined(), UNHURRIED);
  expect(await reader.read()).toMatchObject({
    observable: false,
    staleSince: expect.any(Number),
    sessions: [{ key: MAIN, running: true }],
  });
});

test('the list takes changed rows from events, and is fetched again after a gap in their numbers', async () => {
  const { gateway, client, row, callsOf, delivered } = await connected();
  const source = new GatewaySource(client, gateway.url);
  const labels = async () => (await source.list()).sessions.map((session) => session.row.label);
  await source.list();
  const listed = callsOf('sessions.list').length;
  gateway.emit('sessions.changed', { sessionKey: MAIN, session: { ...row, label: 'told' } }, 1);
  await delivered();
  expect([await labels(), callsOf('sessions.list').length]).toEqual([['told'], listed]);

  row.label = 'missed';
  gateway.emit('tick', {}, 3);
  await delivered();
  expect(await labels()).toEqual(['missed']);
});

test('a call that the gateway has no room for is made again, no sooner than it says', async () => {
  const { gateway, client, callsOf } = await connected();
  const busy = (retryAfterMs) => () => {
    throw { body: { code: 'UNAVAILABLE', message: 'queue is full', retryable: true, retryAfterMs } };
  };
  gateway.once['sessions.describe'] = busy(600);
  const answer = client.call('sessions.describe', { key: MAIN });
  expect(await Promise.race([sleep(400, 'waiting'), answer])).toBe('waiting');
  expect([(await answer).session.key, callsOf('sessions.describe').length]).toEqual([MAIN, 2]);

  gateway.once['sessions.describe'] = busy(60_000);
  await expect(client.call('sessions.describe', { key: MAIN })).rejects.toThrow(/queue is full/);
});

test.each([JULY, SEPTEMBER])('%s is told whose session "global" is meant', async (release) => {
  const { gateway, client } = await connected(release);
  gateway.add('global');
  expect((await fetchSessionRow(client, { key: 'global', agentId: 'ops' })).key).toBe('global');
  const about = gateway.calls.filter(({ params }) => (params.key ?? params.sessionKey) === 'global');
  expect(new Set(about.map(({ params }) => params.agentId))).toEqual(new Set(['ops']));
});

test('an answer that comes too late for one read serves the next', async () => {
  const { client } = await connected();
  const answer = new Cached(
    client,
    vi.fn().mockImplementationOnce(() => sleep(100, 'late')),
    () => 60_000,
  );
  await expect(client.slots.meanwhile(answer.read(), 1)).rejects.toThrow(/did not answer/);
  expect(await client.slots.meanwhile(answer.read(), 30_000)).toBe('late');
});
