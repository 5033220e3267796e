import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { App } from '../../src/cli/app.ts';
import { Monitor } from '../../src/doctor/monitor.ts';
import { changesBetween } from '../../src/inspect/sessions/changes.ts';
import { SpentOnDay } from '../../src/inspect/usage/paid-calls.ts';
import { readUsage, startOfLast } from '../../src/inspect/usage/usage.ts';
import { DAY, localDay } from '../../src/model/time.ts';
import { cliJson } from '../support/cli.ts';
import { JULY, SEPTEMBER } from '../support/gateway.ts';
import { configure, ownedState, UNHURRIED } from '../support/owned-state.ts';
import { copyFixture, isolatedEnv, open, scratch, stateWith, write } from '../support/state.ts';

const WELL = { accountId: 'default', enabled: true, configured: true, running: true, connected: true };
const TELEGRAM = { channels: { telegram: { enabled: true } } };

function appOn(stateDir, env) {
  const app = new App({ stateDir }, { env: isolatedEnv(env) });
  onTestFinished(() => app.close());
  return app;
}

async function examined(stateDir, env) {
  const { findings, unchecked } = await cliJson(stateDir, ['doctor'], { env });
  return {
    findings: findings.filter(({ code }) => code.endsWith('-down')),
    unchecked: unchecked.filter(({ what }) => what.startsWith('whether')),
  };
}

async function withChannels(channelAccounts, config = TELEGRAM) {
  const owned = await ownedState(SEPTEMBER, { channelAccounts });
  configure(owned.state, config);
  return owned;
}

describe('no gateway', () => {
  const severityOf = async (...where) => (await examined(...where)).findings.map((one) => one.severity).join();

  test('is a note on a copy, a warning in place with a channel, and nothing for native state', async () => {
    const [state, HOME] = [copyFixture(`states/${JULY}`), scratch()];
    configure(state, TELEGRAM);
    expect(await severityOf(state)).toBe('info');
    expect((await examined(state)).unchecked).toMatchObject([{ why: 'No gateway is running.' }]);
    const inPlace = path.join(HOME, '.openclaw');
    fs.renameSync(state, inPlace);
    expect([await severityOf(undefined, { HOME }), await severityOf(inPlace, { HOME })]).toEqual([
      'warning',
      'warning',
    ]);
    configure(inPlace, { channels: { telegram: { enabled: false }, defaults: { groupPolicy: 'open' } } });
    expect(await severityOf(undefined, { HOME })).toBe('info');
    expect(await examined(stateWith({}))).toEqual({ findings: [], unchecked: [] });
  });

  test('with a dead lock is a crash, wherever the directory is', async () => {
    const { state, env, gateway } = await withChannels({});
    const lock = JSON.parse(fs.readFileSync(gateway.lockFile, 'utf8'));
    await gateway.stop();
    write(gateway.lockFile, { ...lock, pid: spawnSync(process.execPath, ['-v']).pid });
    expect((await examined(state, env)).findings).toMatchObject([
      { code: 'gateway-down', severity: 'warning', message: expect.stringMatching(/telegram.*crashed/) },
    ]);
  });

  test('is not said of one that rejects the token, whose channels are then unchecked', async () => {
    const { state, env } = await ownedState(SEPTEMBER, { token: 'another-token' });
    expect(await examined(state, env)).toMatchObject({
      findings: [],
      unchecked: [{ why: expect.stringMatching(/rejected the token/) }],
    });
  });
});

test.each([
  [{ running: false, connected: false, lastError: '401 Unauthorized' }, /is not running.*401 Unauthorized/],
  [{ connected: false, lastStartAt: 1, lastConnectedAt: 2 }, /is not connected/],
  [{ healthState: 'stale-socket' }, /receives nothing/],
  [{ linked: false, running: false }, /is logged out/],
  [{ configured: false, running: false }, /lacks its credentials/],
  [undefined, /has not loaded it/],
])('a channel that is down: %o', async (account, message) => {
  const { state, env } = await withChannels(account ? { telegram: [{ ...WELL, ...account }] } : {});
  expect((await examined(state, env)).findings).toMatchObject([
    { code: 'channel-down', subject: 'telegram', message: expect.stringMatching(message) },
  ]);
});

test('no alarm for an account that is off, a channel that nobody set up, or one that is starting', async () => {
  const { state, env } = await withChannels({
    telegram: [WELL, { accountId: 'old', enabled: false, running: false }],
    irc: [{ enabled: true, configured: false, running: false }],
    slack: [{ ...WELL, connected: false, lastStartAt: Date.now() }],
  });
  expect(await examined(state, env)).toMatchObject({ findings: [], unchecked: [{ what: 'whether slack connects' }] });
});

test('a stopped channel stays raised through a restart of the gateway, until it has connected', async () => {
  const { state, env, gateway } = await withChannels({ telegram: [{ ...WELL, running: false }] });
  const app = appOn(state, env);
  const [catalog, controller, told] = [await app.catalog(), await app.controller(), []];
  const monitor = new Monitor({
    catalog,
    now: Date.now,
    gatewayHealth: () => controller.gatewayHealth(),
    onAlarm: ({ event, finding }) => finding.code.endsWith('-down') && told.push(`${event} ${finding.code}`),
  });
  monitor.start();
  onTestFinished(() => monitor.stop());
  const until = (...events) => vi.waitFor(() => expect(told).toEqual(events), UNHURRIED);
  await until('raised channel-down');
  await gateway.stop();
  await until('raised channel-down', 'raised gateway-down');
  expect(monitor.health.gateway).toMatchObject({
    channels: [{ state: 'stopped' }],
    channelDoubt: { readAt: expect.any(Number) },
  });
  gateway.channelAccounts = { telegram: [{ ...WELL, connected: false, lastStartAt: Date.now() }] };
  await gateway.start();
  await until('raised channel-down', 'raised gateway-down', 'cleared gateway-down');
  gateway.channelAccounts = { telegram: [WELL] };
  await until('raised channel-down', 'raised gateway-down', 'cleared gateway-down', 'cleared channel-down');
}, 90_000);

test("today's cost is the usage report's, with an archive, a run that no row names, and a row whose time stood still", async () => {
  const [state, now] = [stateWith({}), Date.now()];
  const midnight = startOfLast(1, now);
  const call = (id, timestamp, total) =>
    `${JSON.stringify({ type: 'message', id, message: { role: 'assistant', provider: 'p', timestamp, usage: { input: 9, cost: { total } } } })}\n`;
  const inStore = (name) => path.join(state, 'agents/main/sessions', name);
  const touch = (updatedAt) => write(inStore('sessions.json'), { 'agent:main:main': { sessionId: 's2', updatedAt } });
  write(
    inStore(`s1.jsonl.reset.${new Date(now).toISOString().replaceAll(':', '-')}`),
    call('a', midnight - 1, 50) + call('b', now, 1),
  );
  write(inStore('s2.jsonl'), call('c', now, 2));
  write(inStore('earlier-run.jsonl'), call('r', now, 8));
  touch(midnight - 1);
  const spent = new SpentOnDay(localDay(now));
  const first = await open(state);
  expect(await spent.update(first, changesBetween([], first.sessions))).toEqual({ dollars: 11, isPartial: false });
  fs.appendFileSync(inStore('s2.jsonl'), call('d', now, 4) + call('e', now, 0));
  touch(now + 1);
  const later = await open(state);
  expect(await spent.update(later, changesBetween(first.sessions, later.sessions))).toEqual({
    dollars: 15,
    isPartial: true,
  });
  expect((await readUsage(later, { since: midnight })).total.cost).toBe(15);
  expect(
    await new SpentOnDay(localDay(now + 2 * DAY)).update(later, changesBetween([], later.sessions)),
  ).toBeUndefined();
});

test('a gateway that is slow to shake hands is not called down until it has been so for a while', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const catalog = await appOn(copyFixture(`states/${JULY}`)).catalog();
  const monitor = new Monitor({
    catalog,
    now: Date.now,
    gatewayHealth: async () => ({ state: 'silent', mayBeBusy: true }),
  });
  monitor.start();
  onTestFinished(() => monitor.stop());
  const isDown = () => monitor.pulse().then(() => monitor.alarms.some(({ code }) => code === 'gateway-down'));
  expect([await isDown(), monitor.health.gateway.state]).toEqual([false, 'connecting']);
  vi.advanceTimersByTime(21_000);
  expect(await isDown()).toBe(true);
});
