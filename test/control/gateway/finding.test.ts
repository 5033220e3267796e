import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { GatewayLink } from '../../../src/control/gateway/link.ts';
import { endpointAt, localUrl } from '../../../src/gateway/endpoint.ts';
import { cli, cliJson } from '../../support/cli.ts';
import { fakeGateway, JULY, MAIN, SEPTEMBER, TOKEN } from '../../support/gateway.ts';
import { carryOut, configure, controllerOn, ownedState, target, UNHURRIED } from '../../support/owned-state.ts';
import { copyFixture, fingerprint, isolatedEnv, open, scratch, stateWith, write } from '../../support/state.ts';

const writesOf = async (run) => (await run('status')).writes;

describe('finding the gateway that owns the state', () => {
  test.each([JULY, SEPTEMBER])('%s is found by its lock, whatever port the config names', async (release) => {
    const { state, run } = await ownedState(release);
    configure(state, { gateway: { auth: { token: TOKEN } } });
    expect(await writesOf(run)).toBe('gateway');
  });

  test('one without a lock is found by its port', async () => {
    expect(await writesOf((await ownedState(JULY, { locked: false })).run)).toBe('gateway');
  });

  test('port 0 rules out trying a port, and native state never tries one', async () => {
    const { state, env, gateway } = await ownedState(JULY, { locked: false });
    expect((await cliJson(state, ['status'])).writes).toBe('engine');
    expect((await cliJson(stateWith({ gateway: { port: gateway.port } }), ['status'], { env })).writes).toBe('engine');
    expect(gateway.connections).toBe(0);
  });

  test('a lock left by a crash, or by a process whose pid was reused, counts for nothing', async () => {
    const { gateway, run } = await ownedState(JULY);
    const lock = JSON.parse(fs.readFileSync(gateway.lockFile, 'utf8'));
    const reused = process.platform === 'linux' ? [{ ...lock, startTime: 1 }] : [];
    for (const stale of [{ ...lock, pid: spawnSync(process.execPath, ['-v']).pid }, ...reused, '{"pid":']) {
      write(gateway.lockFile, stale);
      expect(await writesOf(run)).toBe('engine');
    }
  });

  test("a copy of the state does not inherit the original's gateway", async () => {
    const { state, env, gateway } = await ownedState(SEPTEMBER);
    const copy = path.join(scratch(), 'copy');
    fs.cpSync(state, copy, { recursive: true });
    const probing = { env: { ...env, OPENCLAW_GATEWAY_PORT: `${gateway.port}` } };
    expect((await cliJson(copy, ['session', 'reset', 'main', '--yes'], probing)).error.code).toBe('needs-gateway');
    expect(gateway.writes).toEqual([]);
  });

  test('the state is recognised through a symbolic link', async () => {
    const { state, env } = await ownedState(JULY);
    const link = path.join(scratch(), 'link');
    fs.symlinkSync(state, link);
    expect((await cliJson(link, ['status'], { env })).writes).toBe('gateway');
  });

  test('some other server on the port is not taken for a gateway, and is shown no token', async () => {
    const seen = [];
    const server = http.createServer((request, response) => response.end(`${seen.push(request.rawHeaders.join())}`));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());
    const state = copyFixture(`states/${JULY}`);
    configure(state, { gateway: { auth: { token: TOKEN } } });
    const env = { OPENCLAW_GATEWAY_PORT: `${server.address().port}` };
    expect((await cliJson(state, ['status'], { env })).writes).toBe('engine');
    expect(seen).toEqual([expect.not.stringContaining(TOKEN)]);
  });

  test('the check before each write to a file sees a gateway that started a moment ago', async () => {
    const { state, env, gateway } = await ownedState(JULY);
    await gateway.stop();
    const installation = await open(state, { env: isolatedEnv(env) });
    const link = new GatewayLink(() => installation, { emit() {} });
    onTestFinished(() => link.close());
    expect(() => link.assertAbsent()).not.toThrow();
    await gateway.start();
    expect(() => link.assertAbsent()).toThrow(/has taken over/);
    const connected = link.refresh();
    expect(link.presence.obstacle.reason).toMatch(/Connecting/);
    await connected;
    expect(link.presence).toEqual({ name: gateway.url });
  });

  test('a gateway that starts between the question and the answer stops the write to the files', async () => {
    const { state, env, gateway } = await ownedState(JULY);
    await gateway.stop();
    const controller = await controllerOn(state, env);
    const proposal = await controller.propose({ action: 'reset', target: target(MAIN) });
    const before = fingerprint(path.join(state, 'agents'));
    await gateway.start();
    await expect(controller.perform(proposal)).rejects.toMatchObject({ code: 'route-changed' });
    expect([fingerprint(path.join(state, 'agents')), gateway.writes]).toEqual([before, []]);
  });
});

describe('a gateway that cannot take writes leaves the state read-only, with the reason', () => {
  test.each([
    ['another protocol', { protocol: 3 }, /speaks protocol 3/],
    ['a wrong token', { token: 'another-token' }, /rejected the token/],
    ['no token', { auth: { mode: 'token' } }, /wants a token/],
    ['no scopes', { scopes: [] }, /operator\.admin/],
    ['read and write scopes only', { scopes: ['operator.read', 'operator.write'] }, /operator\.admin/],
    [
      'a directory that may be this one in a container',
      { locked: false, servedDir: '/container/state' },
      /serves \/container/,
    ],
  ])('%s', async (_, options, reason) => {
    const { state, gateway, run } = await ownedState(JULY, options);
    const before = fingerprint(state);
    const { code, error } = await run('session', 'reset', 'main');
    expect([code, error.message]).toEqual([3, expect.stringMatching(reason)]);
    expect((await run('session', 'list')).sessions.length).toBeGreaterThan(0);
    if (!options.scopes) expect((await run('queue')).note).toMatch(reason);
    expect([fingerprint(state), gateway.writes]).toEqual([before, []]);
  });

  test('a live lock with nothing listening, and a maintenance command', async () => {
    const { state, gateway, run } = await ownedState(JULY);
    await gateway.stop();
    const lock = { pid: process.pid, port: gateway.port, configPath: path.join(state, 'openclaw.json') };
    write(gateway.lockFile, lock);
    expect((await run('session', 'reset', 'main')).error.message).toMatch(/nothing is listening/);
    write(gateway.lockFile, { ...lock, role: 'doctor' });
    expect((await run('session', 'reset', 'main')).error.message).toMatch(/command \(doctor/);
  });

  test('a rejected token is not tried again at each look', async () => {
    const { state, env, gateway } = await ownedState(JULY, { token: 'another-token' });
    const controller = await controllerOn(state, env);
    for (let look = 0; look < 5; look++) await controller.refresh();
    expect(gateway.connections).toBe(1);
  });

  test('a lost connection never falls back to the files, and comes back on a new port', async () => {
    const { state, env, gateway } = await ownedState(JULY);
    const controller = await controllerOn(state, env);
    await gateway.stop();
    await vi.waitFor(() => expect(controller.access().reason).toMatch(/lost. Reconnecting/), UNHURRIED);
    expect(await controller.liveActivity()).toMatchObject({ observable: false, note: expect.stringMatching(/lost/) });
    const before = fingerprint(state);
    const reset = { action: 'reset', target: target(MAIN) };
    await expect(carryOut(controller, reset)).rejects.toMatchObject({ code: 'state-owned' });
    expect(fingerprint(state)).toEqual(before);
    await Object.assign(gateway, { port: 0 }).start();
    await vi.waitFor(async () => expect((await controller.refresh()).via).toBe('gateway'), UNHURRIED);
    expect((await carryOut(controller, reset)).status).toBe('done');
  });

  test('a link that has gone silent counts as lost', async () => {
    const { state, env } = await ownedState(JULY, { policy: { tickIntervalMs: 200 } });
    const controller = await controllerOn(state, env);
    await vi.waitFor(() => expect(controller.access().reason).toMatch(/lost/), UNHURRIED);
  });
});

describe('credentials', () => {
  test.each([
    ['a password', { password: TOKEN }, {}],
    ['the environment', {}, { OPENCLAW_GATEWAY_TOKEN: TOKEN }],
    ['a variable in the config', { token: ['$', '{MY_TOKEN}'].join('') }, { MY_TOKEN: TOKEN }],
    ['a reference to the environment', { token: { source: 'env', id: 'MY_TOKEN' } }, { MY_TOKEN: TOKEN }],
  ])('come from %s', async (_, auth, variables) => {
    const { state, env } = await ownedState(JULY, { auth });
    expect((await cliJson(state, ['status'], { env: { ...env, ...variables } })).writes).toBe('gateway');
  });

  test('come from gateway.remote too, unless that names another gateway', async () => {
    const { state, run } = await ownedState(JULY);
    configure(state, { gateway: { remote: { token: TOKEN } } });
    expect(await writesOf(run)).toBe('gateway');
    configure(state, { gateway: { remote: { token: TOKEN, url: 'wss://far.invalid' } } });
    expect(await writesOf(run)).toBe('none');
  });

  test('those of the config and its .env file go to no other gateway', async () => {
    const { state, env } = await ownedState(JULY);
    write(path.join(state, '.env'), `OPENCLAW_GATEWAY_TOKEN=${TOKEN}`);
    const other = await fakeGateway(JULY, { stateDir: state });
    const { stdout } = await cli(state, ['status', '--gateway', other.url], { env });
    expect(stdout).toMatch(/wants a token/);
    expect(other.calls.map(({ params }) => params.auth)).toEqual([{}]);
  });

  test('are never offered in clear text beyond loopback, or taken from the address', () => {
    const settings = {
      gateway: { auth: { token: TOKEN }, remote: { url: 'wss://far.invalid', token: 'remote-token' } },
    };
    const around = { settings, configEnv: {}, processEnv: {}, home: '/home/operator', stateDir: '/nowhere' };
    for (const url of ['ws://far.invalid:18789', 'http://127.0.0.1.far.invalid']) {
      expect(() => endpointAt(url, around)).toThrow(/clear text/);
    }
    for (const url of ['ws://me:secret@127.0.0.1', 'ws://127.0.0.1/?token=secret', '127.0.0.1:18789', '']) {
      expect(() => endpointAt(url, around)).toThrow(/not a plain/);
    }
    const tokenFor = (url) => endpointAt(url, around).credentials.token;
    expect(
      ['wss://far.invalid/', 'ws://localhost:18789', 'wss://other.invalid', 'ws://127.0.0.2:18789'].map(tokenFor),
    ).toEqual(['remote-token', TOKEN, undefined, undefined]);
    expect(localUrl({ ...around, settings: { gateway: { port: 4000, tls: { enabled: true } } } })).toBe(
      'wss://127.0.0.1:4000',
    );
  });

  test('without authentication a device is paired, at the first write and not for looking', async () => {
    const { env, gateway, run } = await ownedState(JULY, { token: undefined, auth: { mode: 'none' } });
    const keyFile = path.join(env.HOME, '.local/state/clawscope/device.pem');
    expect([await writesOf(run), fs.existsSync(keyFile)]).toEqual(['gateway', false]);
    for (const text of ['one', 'two']) expect((await run('session', 'send', 'main', text)).reply).toBe(`Re: ${text}`);
    expect(new Set(gateway.calls.flatMap(({ params }) => params.device?.id ?? [])).size).toBe(1);
    expect(fs.statSync(keyFile).mode & 0o777).toBe(0o600);
  });
});
