import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { LogReader } from '../../src/inspect/logs/reader.ts';
import { cli, cliJson } from '../support/cli.ts';
import { ana, MARCH, reply, START } from '../support/doctor.ts';
import { copyFixture, open, stateWith, write } from '../support/state.ts';

describe('session show', () => {
  const show = (state, name = 'main') => cliJson(state, ['session', 'show', name]);

  test('a silent bot: the dead lock, the run that never ended, the error and the waiting message', async () => {
    const state = copyFixture('field-cases/killed-mid-tool-call/state');
    const [{ key }] = (await cliJson(state, ['session', 'list'])).sessions;
    expect(await show(state, key)).toMatchObject({
      lock: { ownerAlive: false },
      run: { live: false, status: 'running' },
      lastError: { recovered: false },
      unanswered: { text: 'Hello?' },
      queue: { observable: false },
    });
  });

  test('a send policy that denies is named with its line, and NO_REPLY is pointed out', async () => {
    const config = { ...MARCH, session: { sendPolicy: { default: 'deny' } } };
    const state = stateWith(config, { 'agent:main:main': { entries: [ana('hi'), reply('NO_REPLY')] } });
    const { stdout } = await cli(state, ['session', 'show', 'main']);
    expect(stdout).toMatch(/! send policy +deny .*openclaw\.json:7/);
    expect(stdout).toMatch(/! unanswered .*hi\n +○ silent: .*NO_REPLY/);
  });

  test("a provider's error is shown as words, and an outcome that a later run outdated is not", async () => {
    const errorMessage = '429 {"type":"error","error":{"type":"rate_limit_error","message":"Slow down"}}';
    const entries = [ana('hi'), reply('', { stopReason: 'error', errorMessage })];
    const row = { entries, status: 'failed', endedAt: START, startedAt: START + 1 };
    const { lastError, run } = await show(stateWith(MARCH, { 'agent:main:main': row }));
    expect([lastError.message, run.status]).toEqual(['429 rate_limit_error: Slow down', undefined]);
  });

  test('a bot that forgot: its compactions, and the two token counts side by side', async () => {
    const state = copyFixture('field-cases/compaction-storm/state');
    const [{ key }] = (await cliJson(state, ['session', 'list'])).sessions;
    const { timeline, tokens } = await show(state, key);
    expect(timeline.filter(({ kind }) => kind === 'compaction').length).toBeGreaterThanOrEqual(3);
    expect(tokens.verdict).toBe('too-high');
    expect(tokens.stored).toBeGreaterThan(50 * tokens.lastCall.tokens);
  });

  test('each reset in the timeline leads to a transcript that can be read', async () => {
    const state = copyFixture('states/2026.3.13');
    const { timeline } = await show(state, '555000111');
    expect(timeline[0]).toMatchObject({ kind: 'reset', cause: '/new or /reset (inferred)' });
    const { messages } = await cliJson(state, ['session', 'history', timeline[0].archivedId]);
    expect(messages.length).toBeGreaterThan(0);
  });
});

describe('logs', () => {
  const eventsOf = async (state, ...words) =>
    (await cli(state, ['logs', '--json', ...words])).stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const event = (index) =>
    `${JSON.stringify({ ts: new Date(START + index).toISOString(), trace_id: 't', event: `e${index}`, sessionKey: 'k', from: null })}\n`;

  test("OpenClaw's log comes in the engine's shape, for one session", async () => {
    const events = await eventsOf(copyFixture('states/2026.7.35'), '--session', 'alice');
    expect(new Set(events.map(({ sessionKey }) => sessionKey))).toEqual(new Set(['agent:main:direct:alice']));
    const received = events.filter((one) => one.event === 'message.received');
    // WhatsApp's chatId is the bot's own number, so it names no sender.
    expect(received.map(({ from }) => from)).toEqual([null, 'telegram:123456789', null, 'telegram:123456789']);
    expect(received[0]).toMatchObject({ ts: expect.stringMatching(/^2026-.*Z$/), trace_id: expect.any(String) });
  });

  test("a session's events include those that give only its id, or its key in a field, with their error", async () => {
    const key = 'agent:main:slack:channel:c0deploy1';
    const state = stateWith({ ...MARCH, logging: { file: 'gateway.log' } }, { [key]: { sessionId: 'abc' } });
    const logged = (...words) => JSON.stringify({ ...['{"subsystem":"agent"}', ...words], time: new Date(START) });
    const lines = [
      logged('embedded run timeout: runId=r1 sessionId=abc'),
      logged('embedded run timeout: runId=r2 sessionId=abcd'),
      logged({ sessionKey: 'agent:main:slack:channel:C0DEPLOY1', error: 'rate limit' }, 'run ended'),
    ];
    write(path.join(state, 'gateway.log'), lines.join('\r\n'));
    expect(await eventsOf(state, '--session', 'c0deploy1')).toMatchObject([
      { event: 'embedded.run.timeout', sessionKey: key, trace_id: 'r1' },
      { sessionKey: key, message: 'run ended', subsystem: 'agent', fields: { error: 'rate limit' } },
    ]);
  });

  test("a failed run's lines, which name no session, are found through their trace", async () => {
    const state = stateWith({ ...MARCH, logging: { file: 'gateway.log' } }, { 'agent:main:main': {} });
    const logged = (traceId, message) => `${JSON.stringify({ message, traceId, time: new Date(START) })}\n`;
    const done = logged('a', 'message processed: sessionKey=agent:main:main');
    write(path.join(state, 'gateway.log'), logged('a', 'ours failed') + logged('b', 'theirs failed') + done);
    expect((await eventsOf(state, '--session', 'main')).map(({ trace_id }) => trace_id)).toEqual(['a', 'a']);
  });

  test('a line that cannot be read is shown, and hides no other', async () => {
    const state = stateWith();
    write(path.join(state, 'logs/runtime.log'), `${event(1)}{"ts": torn\n${event(2)}`);
    expect((await eventsOf(state)).map((one) => one.event)).toEqual(['e1', 'unreadable', 'e2']);
  });

  test('a follower gets each event once, across a half-written line and a rotation', async () => {
    const state = stateWith();
    const file = write(path.join(state, 'logs/runtime.log'), event(1) + event(2).slice(0, 20));
    const reader = new LogReader(await open(state), { limit: 10 });
    const next = async () => (await reader.read()).map((one) => one.event);
    expect(await next()).toEqual(['e1']);
    fs.appendFileSync(file, event(2).slice(20) + event(3));
    fs.renameSync(file, `${file}.1`);
    write(file, event(4));
    expect([await next(), await next()]).toEqual([['e2', 'e3', 'e4'], []]);
  });

  test('with no log, it says where it looked', async () => {
    expect(await cli(stateWith(), ['logs'])).toMatchObject({ code: 0, stderr: expect.stringContaining('runtime.log') });
  });
});
