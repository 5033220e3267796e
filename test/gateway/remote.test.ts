import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { cliJson } from '../support/cli.ts';
import { fakeGateway, JULY, MAIN, SEPTEMBER, TOKEN } from '../support/gateway.ts';
import { copyFixture, scratch, stateWith } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

async function tunnel(release, options) {
  const gateway = await fakeGateway(release, { stateDir: '/srv/openclaw', ...options });
  const env = { HOME: scratch(), OPENCLAW_GATEWAY_TOKEN: TOKEN };
  const run = (...words) => cliJson(undefined, [...words, '--gateway', gateway.url, '--yes'], { env });
  gateway.add(MAIN, {}, gateway.recorded('chat.history').messages);
  return { gateway, env, run };
}

describe.each([JULY, SEPTEMBER])('a %s gateway whose files are elsewhere', (release) => {
  test('lists, reads and takes writes over the API, and makes no device key', async () => {
    const { env, run } = await tunnel(release);
    expect(await run('status')).toMatchObject({ storage: 'gateway', writes: 'gateway', rules: { release } });
    expect((await run('session', 'list')).sessions).toMatchObject([
      { key: MAIN, kind: 'main', contextTokens: 200_000 },
    ]);
    expect((await run('session', 'send', 'main', 'thanks')).reply).toBe('Re: thanks');
    const { messages } = await run('session', 'history', 'main');
    expect(messages.map(({ role }) => role)).toEqual([
      'user',
      'assistant',
      'toolResult',
      'assistant',
      'user',
      'assistant',
    ]);
    expect(messages[1].text).toContain('Let me look. 我看一下。');
    expect((await run('session', 'show', 'main')).transcript.problem).toBeUndefined();
    expect(fs.readdirSync(env.HOME, { recursive: true }).join()).not.toContain('device');
  });

  test('shows the running turn, and whether what waits can be seen', async () => {
    const { gateway, run } = await tunnel(release);
    gateway.startTurn({ sessionKey: MAIN, runId: 'earlier', text: 'a slow one' });
    expect(await run('queue')).toMatchObject({
      observable: release === SEPTEMBER,
      sessions: [{ key: MAIN, running: true }],
    });
  });
});

test('long lists and histories are paged, archived sessions included, and one odd row hides no other', async () => {
  const { gateway, run } = await tunnel(SEPTEMBER);
  for (let index = 0; index < 600; index++)
    gateway.add(`agent:ops:cron:${index}`, { agentId: 'ops', archived: index === 7 });
  gateway.add('odd', { key: 42 });
  const texts = Array.from({ length: 250 }, (_, index) => `message ${index}`);
  gateway.add(
    MAIN,
    {},
    texts.map((content) => ({ role: 'user', content })),
  );
  const { sessions } = await run('session', 'list', '--agent', 'ops');
  expect([sessions.length, sessions.filter(({ state }) => state === 'terminated').length]).toEqual([600, 1]);
  expect((await run('session', 'history', 'main', '--limit', '230')).messages.map(({ text }) => text)).toEqual(
    texts.slice(20),
  );
});

test("the rules come from the gateway's config", async () => {
  const { run } = await tunnel(SEPTEMBER, { config: { session: { sendPolicy: { default: 'deny' } } } });
  expect((await run('session', 'show', 'main')).sendPolicy.decision).toBe('deny');
});

test('commands that need the files say so', async () => {
  const { run } = await tunnel(SEPTEMBER);
  for (const words of [['context', 'main'], ['doctor'], ['search', 'hello'], ['usage'], ['logs']]) {
    expect((await run(...words)).error?.message, words[0]).toMatch(/needs the state directory/);
  }
});

test('a config in remote mode names the gateway and its token', async () => {
  const { gateway } = await tunnel(JULY);
  const state = stateWith({ gateway: { mode: 'remote', remote: { url: gateway.url, token: TOKEN } } });
  expect(await cliJson(state, ['status'])).toMatchObject({ storage: 'gateway', writes: 'gateway' });
});

test("sessions of another installation on this machine give way to the gateway's, unless their directory is named", async () => {
  const { gateway, env, run } = await tunnel(JULY);
  const state = path.join(env.HOME, '.openclaw');
  fs.renameSync(copyFixture(`states/${JULY}`), state);
  expect((await run('status')).storage).toBe('gateway');
  const { code, error } = await run('session', 'reset', 'main', '--state-dir', state);
  expect([code, error.message, gateway.writes]).toEqual([3, expect.stringContaining('serves /srv/openclaw'), []]);
});

test('a tunnel that is down is an error, not an empty list', async () => {
  const { gateway, run } = await tunnel(JULY);
  await gateway.stop();
  expect(await run('session', 'list')).toMatchObject({ code: 1, error: { code: 'gateway-unreachable' } });
});

test('the terminal UI follows a session over the API, through a break in the tunnel', async () => {
  const { gateway, env } = await tunnel(SEPTEMBER);
  const app = await launch(undefined, { env, gateway: gateway.url });
  await app.press('2');
  await app.sees(/Checked 1 source/);
  gateway.store(MAIN, { role: 'user', content: 'fresh from afar' });
  await app.sees(/fresh from afar/);
  await gateway.stop();
  await app.sees(/Reconnecting/);
  gateway.store(MAIN, { role: 'user', content: 'said meanwhile' });
  await gateway.start();
  await app.sees(/writes: gateway[\s\S]*said meanwhile/);
  expect(await app.press('3')).toMatch(/needs the state directory/);
});
