import { expect, test } from 'vitest';
import { withQueue } from '../engine/support.ts';
import { cli, cliJson } from '../support/cli.ts';
import { ana, codesIn, MARCH, reply, START } from '../support/doctor.ts';
import { ownedState } from '../support/owned-state.ts';
import { readJson, stateWith, storeFile, write } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

// Each of these is a question that several screens answer.

const KEY = 'agent:main:main';
const listed = async (state, options) => (await cliJson(state, ['session', 'list'], options)).sessions;

test('a memory flush is no person, and hides no idle burn', async () => {
  const beat = [
    { role: 'user', content: '[OpenClaw heartbeat poll]' },
    reply('HEARTBEAT_OK', { usage: { input: 100_000 } }),
  ];
  const flush = [{ role: 'user', content: 'Pre-compaction memory flush.' }, reply('NO_REPLY')];
  const half = [...Array(13).fill(beat).flat(), ...flush];
  expect(await codesIn(stateWith(MARCH, { [KEY]: { entries: [...half, ...half] } }))).toContain('idle-burn');
});

test('a call that is stored twice is paid once, but two calls with one id are two', async () => {
  const paid = (timestamp) => reply('ok', { responseId: 'r1', timestamp, provider: 'anthropic', model: 'm' });
  const state = stateWith(
    {},
    { [KEY]: { entries: [ana('a'), paid(START), ana('a'), paid(START), ana('b'), paid(START + 9000)] } },
  );
  expect((await cliJson(state, ['usage'])).total.calls).toBe(2);
  expect((await cliJson(state, ['context', '--replay'])).calls).toBe(2);
});

test("a fallback's reply shows once, and what only a gateway wrote still shows", async () => {
  const mirror = (text) => reply(text, { provider: 'openclaw', model: 'delivery-mirror' });
  const state = stateWith(
    {},
    { [KEY]: { entries: [ana('hi'), reply('Hello'), mirror('Hello'), mirror('Your digest')] } },
  );
  expect((await cliJson(state, ['session', 'history', 'main'])).messages.map(({ text }) => text)).toEqual([
    'hi',
    'Hello',
    'Your digest',
  ]);
});

test("someone's message shows in History while it is being steered in", async () => {
  const engine = await withQueue({ mode: 'steer' });
  const { finish } = await engine.busyWith('first');
  await engine.inbound('and another thing', { wait: false });
  const app = await launch(engine.state, { readOnly: true });
  await app.press('2');
  await app.sees(/telegram:111 +and another thing \(pending\)/);
  finish();
  await engine.idle();
});

test('the list shows a turn as running while the gateway that began it lives', async () => {
  const { state, env, gateway } = await ownedState('2026.7.35');
  const rows = readJson(storeFile(state));
  write(storeFile(state), { ...rows, [KEY]: { ...rows[KEY], status: 'running', startedAt: Date.now() } });
  const stateOfMain = async () => (await listed(state, { env })).find(({ key }) => key === KEY).state;
  expect(await stateOfMain()).toBe('running');
  write(gateway.lockFile, { ...readJson(gateway.lockFile), createdAt: new Date(Date.now() + 1000) });
  expect(await stateOfMain()).not.toBe('running');
});

test.each([
  [{}, 'active'],
  [{ totalTokens: 0, status: 'done' }, 'active'],
  [{ totalTokens: 0 }, 'created'],
  [{ systemSent: false }, 'created'],
])('a row with %j is %s', async (row, state) => {
  expect(await listed(stateWith({}, { [KEY]: { ...row, updatedAt: Date.now() } }))).toMatchObject([{ state }]);
});

test('a session is as full in the list as in Context', async () => {
  const config = { agents: { defaults: { contextTokens: 100_000 } } };
  const state = stateWith(config, {
    [KEY]: { entries: [ana('x'.repeat(9000)), reply('ok')], totalTokens: 44_000, contextTokens: 200_000 },
  });
  expect((await cli(state, ['session', 'list', '--where', 'context>43'])).stdout).toContain(' 44%');
  expect((await cli(state, ['context', 'main'])).stdout).toMatch(/^stored .* 44%$/m);
});

test('status counts a job by its latest run', async () => {
  const job = 'agent:main:cron:j';
  const failedIn = async (latest, earlier) => {
    const rows = {
      [job]: { sessionId: 'b' },
      [`${job}:run:b`]: { sessionId: 'b', status: latest },
      [`${job}:run:a`]: { status: earlier },
    };
    return (await cliJson(stateWith({}, rows), ['status'])).failed;
  };
  expect(await failedIn('done', 'failed')).toBe(0);
  expect(await failedIn('failed', 'failed')).toBe(1);
});
