import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { streamReplies } from '../../src/gateway/replies.ts';
import { cli, cliJson } from '../support/cli.ts';
import { fakeGateway, JULY, MAIN, SEPTEMBER, TOKEN } from '../support/gateway.ts';
import { agentDatabase, runSql } from '../support/sqlite.ts';
import { copyFixture, fingerprint, scratch, stateWith, write } from '../support/state.ts';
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
  for (const words of [['context', 'main'], ['memory'], ['usage', '--why']]) {
    expect((await run(...words)).error?.message, words[0]).toMatch(/needs the state directory/);
  }
});

test("usage comes from the gateway's sums, once it has added them up, and says what they lack", async () => {
  const { gateway, run } = await tunnel(SEPTEMBER);
  const date = '2026-03-16';
  const usage = {
    dailyBreakdown: [{ date, input: 900, output: 100, cacheRead: 0, cacheWrite: 0 }],
    dailyModelUsage: [
      { date, provider: 'anthropic', model: 'claude-opus-4-6', tokens: 1000, cost: 0, count: 4 },
      { date, provider: 'openclaw', model: 'delivery-mirror', tokens: 0, cost: 0, count: 4 },
    ],
  };
  gateway.once['sessions.usage'] = () => ({ sessions: [], cacheStatus: { status: 'refreshing' } });
  gateway['sessions.usage'] = () => ({
    sessions: [
      { key: MAIN, usage },
      { key: 'agent:main:new', usage: null },
    ],
  });
  const { total, rows, uncounted } = await run('usage', '--by', 'day');
  expect([rows[0].name, total.calls, total.input, total.cost]).toEqual([date, 4, 900, (900 * 5 + 100 * 25) / 1e6]);
  expect(uncounted.join()).toMatch(/recaps.*gateway's sums/);
});

test("search is the gateway's, and says what that leaves out", async () => {
  const { gateway, run } = await tunnel(SEPTEMBER);
  gateway['sessions.search'] = () => ({
    results: [{ sessionKey: MAIN, role: 'user', snippet: 'a Zebra' }],
    truncated: true,
  });
  expect(await run('search', 'zebra')).toMatchObject({
    matches: [{ sessionKey: MAIN, snippet: 'a Zebra', seen: 'unknown' }],
    skipped: [expect.stringMatching(/further matches.*tool results/)],
  });
  expect((await run('search', '--regex', 'z.')).code).toBe(2);
  gateway.unknown = ['sessions.search'];
  expect((await run('search', 'zebra')).error.message).toContain('does not serve a search');
});

test('the doctor and trace go by rows, histories, health and the log, and name what they cannot see', async () => {
  const { gateway, run } = await tunnel(SEPTEMBER);
  const [failed, open] = ['ana', 'ben'].map((name) => `agent:main:telegram:direct:${name}`);
  const asked = { role: 'user', content: 'Hello?', timestamp: Date.now() - 3_600_000 };
  const row = { updatedAt: asked.timestamp, startedAt: 1, endedAt: 2, status: 'done' };
  gateway.add(failed, { ...row, status: 'failed', lastRunError: 'out of credit' }, [
    asked,
    { ...asked, role: 'assistant', content: [], stopReason: 'error' },
  ]);
  gateway.add(open, row, [asked]);
  gateway.health = () => ({ deliveryQueues: { failed: [{ queueName: 'outbound', count: 2 }] } });
  gateway.log = [
    JSON.stringify({ time: new Date().toISOString(), message: 'it broke', _meta: { logLevelName: 'ERROR' } }),
  ];
  const { messages, unchecked } = await run('trace');
  const outcomeOf = (key) => messages.find(({ sessionKey }) => sessionKey === key);
  expect(outcomeOf(failed)).toMatchObject({ outcome: 'failed', cause: expect.stringContaining('out of credit') });
  expect(outcomeOf(open).outcome).toBe('unknown');
  expect(JSON.stringify(unchecked)).toMatch(/reached no session.*2 replies/);
  const { findings } = await run('doctor');
  expect(findings.filter(({ severity }) => severity !== 'info')).toMatchObject([
    { code: 'turn-failed', sessionKey: failed },
  ]);
  expect(await run('logs')).toMatchObject({ level: 'error', message: 'it broke' });
});

test('a large message is fetched by its reference, whose words never pass for the reply', async () => {
  const { gateway, run } = await tunnel(SEPTEMBER);
  gateway.add(MAIN, {}, [
    { role: 'assistant', content: '[omitted]', __openclaw: { id: 'big', seq: 1, truncated: true } },
  ]);
  gateway['chat.message.get'] = ({ messageId }) => ({ message: { role: 'assistant', content: `all of ${messageId}` } });
  expect((await run('session', 'history', 'main')).messages).toMatchObject([{ role: 'assistant', text: 'all of big' }]);
  gateway.unknown = ['chat.message.get'];
  expect((await run('session', 'history', 'main')).messages).toMatchObject([{ role: 'gateway' }]);
});

test('a history is paged by its cursor, also past an empty page', async () => {
  const { gateway, run } = await tunnel(SEPTEMBER);
  const message = (seq) => ({ role: 'user', content: `m${seq}`, __openclaw: { id: `m${seq}`, seq } });
  const pages = { first: [[message(2)], 'empty'], empty: [[], 'last'], last: [[message(1)]] };
  gateway['chat.history'] = ({ cursor = 'first' }) => ({ messages: pages[cursor][0], olderCursor: pages[cursor][1] });
  expect((await run('session', 'history', 'main')).messages.map(({ text }) => text)).toEqual(['m1', 'm2']);
});

test('a live reply is put together from deltas', () => {
  let emit = () => {};
  const shown = [];
  streamReplies({ subscribe: (listener) => (emit = listener) }, (_, text) => shown.push(text));
  const frames = [
    { deltaText: 'Hel', message: { content: 'Hel' } },
    { deltaText: 'lo' },
    { deltaText: 'Bye', replace: true },
  ];
  for (const frame of frames)
    emit({ type: 'chat', chat: { runId: 'run', sessionKey: MAIN, state: 'delta', ...frame } });
  expect(shown).toEqual(['Hel', 'Hello', 'Bye']);
});

describe('a store in PostgreSQL', () => {
  async function moved(config = {}) {
    const state = stateWith(config);
    write(agentDatabase(state), '');
    await runSql(
      agentDatabase(state),
      'CREATE TABLE openclaw_engine_anchor (store_id TEXT, engine TEXT, schema TEXT)',
      "INSERT INTO openclaw_engine_anchor VALUES ('id', 'postgres', 'name')",
    );
    return state;
  }

  test('is named, and takes no write, while no gateway runs', async () => {
    const state = await moved({
      database: { engine: 'postgres', postgres: { connection: 'postgres://u:hunter22@db/x' } },
    });
    const before = fingerprint(state);
    for (const words of [['doctor'], ['status'], ['session', 'list'], ['usage'], ['trace']]) {
      const { stdout, stderr } = await cli(state, words);
      expect(stdout + stderr, words[0]).toContain('PostgreSQL');
      expect(stdout + stderr).not.toMatch(/hunter22|No sessions yet/);
    }
    expect((await cli(state, ['session', 'send', 'main', 'hi', '--yes'])).code).toBe(3);
    expect(fingerprint(state)).toEqual(before);
  });

  test("is served by its own gateway, and not by another's on that port", async () => {
    const { gateway, env } = await tunnel(SEPTEMBER);
    const state = await moved();
    const list = () =>
      cliJson(state, ['session', 'list'], { env: { ...env, OPENCLAW_GATEWAY_PORT: `${gateway.port}` } });
    expect(await list()).toMatchObject({ code: 1, sessions: [] });
    gateway.servedDir = state;
    expect(await list()).toMatchObject({ code: 0, sessions: [{ key: MAIN }] });
  });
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
  await app.sees(/writes via gateway[\s\S]*said meanwhile/);
  expect(await app.press('3')).toMatch(/needs the state directory/);
});
