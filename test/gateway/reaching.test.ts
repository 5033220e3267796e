import { X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { endpointAt, localUrl } from '../../src/gateway/endpoint.ts';
import { cli, cliJson } from '../support/cli.ts';
import { CERTIFICATE, fakeGateway, JULY, MAIN, SEPTEMBER, TOKEN } from '../support/gateway.ts';
import { configure, ownedState, UNHURRIED } from '../support/owned-state.ts';
import { copyFixture, scratch, stateWith, write } from '../support/state.ts';

const AROUND = { settings: {}, configEnv: {}, processEnv: {}, home: '/home/operator', stateDir: '/nowhere' };
const FINGERPRINT = new X509Certificate(fs.readFileSync(CERTIFICATE)).fingerprint256;

/** A machine whose config names a gateway elsewhere. */
async function laptop(options, remote, config = {}) {
  const gateway = await fakeGateway(SEPTEMBER, { stateDir: '/srv/openclaw', ...options });
  gateway.add(MAIN);
  const state = stateWith({
    gateway: { mode: 'remote', remote: { url: gateway.url, token: TOKEN, ...remote } },
    ...config,
  });
  return { gateway, state, list: (env) => cliJson(state, ['session', 'list'], { env }) };
}

test('plain ws:// is taken for private and tailnet hosts, and for no others', () => {
  const isTaken = (host) => {
    try {
      return endpointAt(`ws://${host}:18789`, AROUND).needsDevice;
    } catch (error) {
      return error.code !== 'clear-text-gateway';
    }
  };
  const inside = [
    '10.1.2.3',
    '172.31.0.1',
    '192.168.1.5',
    '169.254.7.7',
    '100.127.0.1',
    '[fd7a:115c::1]',
    '[fe80::1]',
    '[::ffff:10.0.0.1]',
    'mini.local',
    'mini.tail1.ts.net.',
  ];
  const outside = [
    '172.32.0.1',
    '100.128.0.1',
    '203.0.113.9',
    '[2001:db8::1]',
    'mini',
    'mini.local.invalid',
    '10.0.0.1.invalid',
    'bots.net',
  ];
  expect([inside.filter((host) => !isTaken(host)), outside.filter(isTaken)]).toEqual([[], []]);
});

test('a profile without a port has the one that OpenClaw gives it', () => {
  expect([undefined, 'dev', 'work'].map((portProfile) => localUrl({ ...AROUND, portProfile }))).toEqual([
    'ws://127.0.0.1:18789',
    'ws://127.0.0.1:19001',
    'ws://127.0.0.1:41984',
  ]);
});

describe('a gateway that gives a token alone no scopes', () => {
  test('on this machine is paired by the first write, and not for looking', async () => {
    const { env, gateway, run } = await ownedState(JULY, { wantsDevice: true });
    expect([(await run('status')).writes, fs.readdirSync(env.HOME)]).toEqual(['gateway', []]);
    expect((await run('session', 'send', 'main', 'hello')).reply).toBe('Re: hello');
    expect(gateway.calls.findLast(({ method }) => method === 'connect').params.device).toBeDefined();
  });

  test('behind a published port says how to pair, and pairing waits for the approval', async () => {
    const { state, env, gateway, run } = await ownedState(SEPTEMBER, {
      locked: false,
      wantsDevice: true,
      isApproved: false,
    });
    expect((await cli(state, ['status'], { env })).stdout).toContain('Run "clawscope pair"');
    expect((await run('session', 'reset', 'main')).error.hint).toContain('openclaw devices approve request-1');
    expect((await run('pair', '--read-only')).code).toBe(3);
    const before = gateway.calls.length;
    const pairing = cli(state, ['pair'], { env });
    await vi.waitFor(
      () => expect(gateway.calls.slice(before).some(({ params }) => params.device)).toBe(true),
      UNHURRIED,
    );
    gateway.isApproved = true;
    expect(await pairing).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('approve request-1'),
      stdout: expect.stringContaining('is paired'),
    });
    expect((await run('status')).writes).toBe('gateway');
  });
});

describe('over TLS', () => {
  const edgeAuth = { 'Edge-Secret': '$EDGE' };
  const env = { EDGE: 'edge-secret-value' };

  test('a pinned certificate is enough, and the proxy gets its headers', async () => {
    const { gateway, list } = await laptop({ tls: true }, { tlsFingerprint: `sha256:${FINGERPRINT}`, edgeAuth });
    expect((await list(env)).sessions).toHaveLength(1);
    expect(gateway.upgrades[0]['edge-secret']).toBe(env.EDGE);
    expect((await list()).error.message).toMatch(/edgeAuth.Edge-Secret names the variable EDGE, which is not set/);
  });

  test('another certificate, or one that is not pinned, is sent nothing', async () => {
    for (const tlsFingerprint of ['ab'.repeat(32), undefined]) {
      const { gateway, list } = await laptop({ tls: true }, { tlsFingerprint, edgeAuth });
      expect((await list(env)).error).toMatchObject({
        code: 'gateway-certificate',
        hint: expect.stringContaining('tlsFingerprint'),
      });
      expect(gateway.upgrades).toEqual([]);
    }
  });

  test('a proxy that refuses is named, and its headers go to no other address, nor in clear text', async () => {
    const { list } = await laptop({ tls: true, refusesUpgrade: true }, { tlsFingerprint: FINGERPRINT });
    expect((await list()).error.hint).toContain('gateway.remote.edgeAuth');
    const settings = { gateway: { remote: { url: 'wss://far.invalid', edgeAuth } } };
    expect(endpointAt('wss://other.invalid', { ...AROUND, settings, configEnv: env }).headers).toBeUndefined();
    expect((await (await laptop({}, { edgeAuth })).list(env)).error.message).toMatch(/only over wss/);
  });

  test('the local gateway is known by the certificate in its own directory', async () => {
    const { state, gateway, run } = await ownedState(SEPTEMBER, { tls: true });
    configure(state, { gateway: { port: gateway.port, auth: { token: TOKEN }, tls: { enabled: true } } });
    write(path.join(state, 'gateway/tls/gateway-cert.pem'), fs.readFileSync(CERTIFICATE, 'utf8'));
    expect((await run('status')).writes).toBe('gateway');
  });
});

describe('the token', () => {
  function inFile(content, mode) {
    const file = path.join(scratch(), 'secrets');
    write(file, content);
    return { secrets: { providers: { mine: { source: 'file', path: file, mode } } } };
  }
  const fromFile = (id) => ({ source: 'file', provider: 'mine', id });

  test.each([
    ['a bare variable in the env block', () => ['$GW', { env: { GW: TOKEN } }]],
    ['a variable in env.vars', () => [`\${GW}`, { env: { vars: { GW: TOKEN } } }]],
    ['a JSON file', () => [fromFile('/gate~1way/0'), inFile({ 'gate/way': [TOKEN] })]],
    ['a file of its own', () => [fromFile('value'), inFile(`\ufeff${TOKEN}\r\n`, 'singleValue')]],
  ])('comes from %s', async (_, written) => {
    const [token, config] = written();
    expect((await (await laptop({}, { token }, config)).list()).sessions).toHaveLength(1);
  });

  test('of the process outranks that of the env block', async () => {
    const { list } = await laptop({}, { token: '$GW' }, { env: { GW: 'an-outdated-token' } });
    expect((await list({ GW: TOKEN })).sessions).toHaveLength(1);
  });

  test.each([
    [{ source: 'exec', provider: 'vault', id: 'token' }, /gateway.remote.token comes from a command/],
    [{ source: 'store', provider: 'default', id: 'OPENCLAW_GATEWAY_TOKEN' }, /secret store/],
    [fromFile('/token'), /no file in secrets.providers/],
    ['$UNSET', /UNSET, which is not set/],
  ])('that cannot be followed says why, and can be exported instead: %o', async (token, why) => {
    const { list } = await laptop({}, { token });
    expect((await list()).error.hint).toMatch(why);
    expect((await list({ OPENCLAW_GATEWAY_TOKEN: TOKEN })).sessions).toHaveLength(1);
  });

  test('is not shown to a gateway in trusted-proxy mode, which takes the password', () => {
    const settings = { gateway: { auth: { mode: 'trusted-proxy', token: TOKEN, password: 'local-password' } } };
    expect(endpointAt('ws://127.0.0.1:18789', { ...AROUND, settings }).credentials).toEqual({
      password: 'local-password',
    });
  });

  test('of the config does not follow OPENCLAW_GATEWAY_URL to another gateway', async () => {
    const [{ list }, other] = [await laptop(), await fakeGateway(SEPTEMBER)];
    expect((await list({ OPENCLAW_GATEWAY_URL: other.url })).code).toBe(3);
    expect(JSON.stringify(other.calls)).not.toContain(TOKEN);
    expect((await list({ OPENCLAW_GATEWAY_URL: other.url, OPENCLAW_GATEWAY_TOKEN: TOKEN })).sessions).toEqual([]);
  });
});

test('a remote that is down, or cannot be dialled, does not hide the local files', async () => {
  const [HOME, gateway] = [scratch(), await fakeGateway(JULY)];
  await gateway.stop();
  const state = path.join(HOME, '.openclaw');
  fs.renameSync(copyFixture(`states/${JULY}`), state);
  for (const url of [gateway.url, 'ws://far.invalid', 'not an address']) {
    configure(state, { gateway: { mode: 'remote', remote: { url } } });
    const { stdout, stderr } = await cli(undefined, ['session', 'list'], { env: { HOME } });
    expect([stdout, stderr]).toEqual([expect.stringContaining('main'), expect.stringContaining('local files instead')]);
  }
});

test('the doctor says that such a remote is down, and not that a local gateway is missing', async () => {
  const [HOME, gateway] = [scratch(), await fakeGateway(JULY)];
  await gateway.stop();
  const state = path.join(HOME, '.openclaw');
  fs.renameSync(copyFixture(`states/${JULY}`), state);
  configure(state, { gateway: { mode: 'remote', remote: { url: gateway.url } } });
  const downIn = async (named) =>
    (await cliJson(named, ['doctor'], { env: { HOME } })).findings.filter(({ code }) => code === 'gateway-down');
  expect(await downIn(undefined)).toMatchObject([
    { severity: 'warning', message: expect.stringContaining(gateway.url) },
  ]);
  expect(await downIn(state)).toEqual([]);
});
