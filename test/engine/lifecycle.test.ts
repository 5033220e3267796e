import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { ModelFailure } from '../../src/llm/provider.ts';
import { HOUR, MINUTE } from '../../src/model/time.ts';
import { stateOf } from '../../src/rules/lifecycle.ts';
import { cliJson } from '../support/cli.ts';
import { sessionsDir, storeFile, write } from '../support/state.ts';
import { obedient, tool } from './script.ts';
import {
  engineOn,
  engineWith,
  eventually,
  MAIN,
  NOON,
  OPEN_TOOLS,
  SHARED,
  target,
  textsOf,
  withQueue,
} from './support.ts';

describe('resets', () => {
  test('a trigger archives the transcript, passes the rest on, and loads MEMORY.md and recent notes', async () => {
    const engine = await engineWith({ session: { dmScope: 'main', resetTriggers: ['/fresh'] } });
    await engine.send(`old topic ${tool('memory_write', { text: 'The boat is Marigold.' })}`);
    write(path.join(engine.state, 'workspace/MEMORY.md'), 'The harbour is Oban.');
    await engine.inbound('/FRESH new topic');
    expect(engine.archives()).toHaveLength(1);
    expect(textsOf(engine.calls.at(-1).messages)).toEqual(['new topic']);
    expect(engine.calls.at(-1).system).toMatch(/Oban.*Marigold/s);
  });

  test('a reset waits for the running turn, and later messages go to the new transcript', async () => {
    const engine = await withQueue({ mode: 'steer' });
    const { finish, result } = await engine.busyWith('long job');
    await engine.post('/reset');
    await engine.post('afterwards');
    expect((await engine.activity()).waiting.map(({ text }) => text)).toEqual(['/reset', 'afterwards']);
    finish();
    expect((await result).reply).toBe('Re: long job');
    await engine.idle();
    expect(fs.readFileSync(path.join(sessionsDir(engine.state), engine.archives()[0]), 'utf8')).toContain(
      'Re: long job',
    );
    expect(engine.turns()).toEqual([['afterwards']]);
  });

  test('the operator can abort the turn instead of waiting', async () => {
    const engine = await engineWith();
    const { result } = await engine.busyWith('long job');
    await engine.act('reset', MAIN, { abortRunning: true });
    expect((await result).status).toBe('aborted');
    expect([engine.archives().length, engine.said()]).toEqual([1, []]);
  });

  test.each([
    ['idle comes first', { reset: { mode: 'daily', atHour: 4, idleMinutes: 60 } }, {}, 60 * MINUTE, 'idle'],
    ['the day ends first', { reset: { mode: 'daily', atHour: 13, idleMinutes: 600 } }, {}, HOUR - 1, 'daily'],
    [
      'by type',
      { resetByType: { group: { mode: 'idle', idleMinutes: 120 } } },
      { chatType: 'group' },
      2 * HOUR,
      'idle',
    ],
    [
      'by channel',
      { resetByChannel: { slack: { mode: 'idle', idleMinutes: 5 } } },
      { channel: 'slack' },
      5 * MINUTE,
      'idle',
    ],
  ])('a stale session resets at its next message: %s', async (_, session, from, lastFreshMoment, reason) => {
    const reasonsAfter = async (pause) => {
      const engine = await engineWith({ session });
      await engine.inbound('one', from);
      engine.clock.now += pause;
      await engine.inbound('two', from);
      return engine.events('session.reset').map((event) => event.reason);
    };
    expect([await reasonsAfter(lastFreshMoment), await reasonsAfter(lastFreshMoment + 1)]).toEqual([[], [reason]]);
  });

  test('the operator is told, before and after, that a send resets a stale session', async () => {
    const engine = await engineWith();
    await engine.send('yesterday');
    engine.clock.now += 24 * HOUR;
    const { effects } = await engine.backend.plan({ action: 'send', target: target(), text: 'today', wait: true });
    expect(effects[0]).toContain('A reset is due (daily)');
    expect((await engine.send('today')).note).toBe('The session was reset before this message.');
  });

  test('what queued behind a long turn is not cut off from it by an idle reset', async () => {
    const engine = await withQueue({}, { session: { reset: { mode: 'idle', idleMinutes: 1 } } });
    const { finish } = await engine.busyWith('long job');
    await engine.post('and then?');
    engine.clock.now += HOUR;
    finish();
    await engine.idle();
    expect(engine.said()).toEqual(['long job', 'and then?']);
  });

  test("an agent's message does not postpone a reset", async () => {
    const engine = await engineWith(OPEN_TOOLS);
    await engine.send('hello');
    engine.clock.now += MINUTE;
    await engine.inbound(tool('sessions_send', { sessionKey: 'main', message: 'ping' }), { kind: 'hook', id: 'ci' });
    expect(engine.row()).toMatchObject({ lastInteractionAt: NOON, updatedAt: NOON + MINUTE });
  });

  test('each cron run starts a fresh session id, and its text is never a command', async () => {
    const engine = await engineWith();
    const first = await engine.inbound('run', { kind: 'cron', id: 'Nightly' });
    const second = await engine.inbound('/stop', { kind: 'cron', id: 'nightly' });
    expect(second).toMatchObject({ sessionKey: 'agent:main:cron:nightly', reply: 'Re: /stop' });
    expect(second.sessionId).not.toBe(first.sessionId);
  });
});

describe('the life of a session', () => {
  test('created, active, dormant, and woken by a message, with each step in the log', async () => {
    const engine = await engineWith({ session: { dormantAfter: '10m' } });
    const state = () => stateOf(engine.row(), engine.catalog.installation.config.settings, engine.clock.now);
    await engine.act('new');
    expect(state()).toBe('created');
    await engine.send('hello');
    expect(state()).toBe('active');
    await engine.catalog.refresh();
    engine.clock.now += 11 * MINUTE;
    expect(state()).toBe('dormant');
    await eventually(() =>
      expect(engine.events('session.dormant')).toMatchObject([{ sessionKey: MAIN, since: '2026-03-16T12:10:00.000Z' }]),
    );
    await engine.send('back');
    expect(state()).toBe('active');
    const steps = engine.events().filter(({ event }) => event.startsWith('session.'));
    expect(steps.map(({ event }) => event)).toEqual(['session.created', 'session.dormant', 'session.woke']);
  });

  test.runIf(process.platform === 'linux')('between turns no file of the session is open', async () => {
    const engine = await engineWith();
    await engine.send('hello');
    await engine.idle();
    const links = await Promise.all(
      fs.readdirSync('/proc/self/fd').map((fd) => fs.promises.readlink(`/proc/self/fd/${fd}`).catch(() => '')),
    );
    expect(links.filter((file) => file.startsWith(engine.state))).toEqual([]);
  });

  test('an ended session lets its turn finish, refuses sends, and starts afresh for its chat', async () => {
    const engine = await engineWith(SHARED);
    const { finish, result } = await engine.busyWith('last words');
    const ending = engine.act('end');
    await eventually(async () => expect((await engine.activity()).waiting).toHaveLength(1));
    finish();
    await ending;
    expect((await result).status).toBe('done');
    expect((await cliJson(engine.state, ['session', 'list'])).sessions[0].state).toBe('terminated');
    await expect(engine.send('hello?')).rejects.toMatchObject({
      code: 'session-ended',
      hint: expect.stringContaining('/new'),
    });
    await engine.inbound('I am back');
    expect([engine.said(), engine.row().terminatedAt]).toEqual([['I am back'], undefined]);
  });

  test('/status answers at once during a turn, without a model', async () => {
    const engine = await engineWith();
    await engine.send('hello');
    await engine.busyWith('long job');
    expect((await engine.send('/status')).reply).toMatch(
      /running.*Context: \d+ of 1,000,000 tokens.*Queue: collect.*Reset: daily, in 16h/s,
    );
    expect(engine.calls).toHaveLength(2);
  });
});

describe('the store', () => {
  test.each([
    ['deleted', (file) => fs.rmSync(file), 0],
    ['cut short', (file) => fs.truncateSync(file, 40), 1],
    ['emptied', (file) => fs.truncateSync(file), 1],
    ['edited to hold no rows', (file) => write(file, {}), 0],
    ['edited to hold a bad row', (file) => write(file, { 'agent:main:local:group:我的群组': null }), 0],
  ])('%s, it is rebuilt from the transcripts with what the operator chose', async (_, damage, copies) => {
    const engine = await engineWith({ agents: { defaults: { compaction: { keepRecentTokens: 1 } } } });
    const { sessionKey } = await engine.perform({ action: 'spawn', agentId: 'main', kind: 'group', name: '我的群组' });
    for (const text of ['one', 'two', '/compact', 'three', '/queue steer', '/send off'])
      await engine.send(text, sessionKey);
    const { sessionId, totalTokens } = engine.row(sessionKey);
    damage(storeFile(engine.state));
    await (await engineOn(engine.state)).send('hello');
    const kept = {
      sessionId,
      totalTokens,
      label: '我的群组',
      compactionCount: 1,
      queueMode: 'steer',
      sendPolicy: 'deny',
    };
    expect(engine.row(sessionKey)).toMatchObject(kept);
    expect(fs.readdirSync(sessionsDir(engine.state)).filter((name) => name.includes('.damaged.'))).toHaveLength(copies);
  });

  test('deleted during a turn, it loses no session', async () => {
    const engine = await engineWith();
    const { sessionKey, sessionId } = await engine.inbound('ping', { kind: 'node', id: 'pi' });
    const { finish, result } = await engine.busyWith('hello');
    fs.rmSync(storeFile(engine.state));
    finish();
    expect((await result).sessionId).toBe(engine.row().sessionId);
    expect(engine.row(sessionKey).sessionId).toBe(sessionId);
  });

  test('everything that the engine writes is private', async () => {
    const engine = await engineWith();
    await engine.inbound(tool('memory_write', { text: 'secret' }), { messageId: '1' });
    await engine.send('/new');
    await engine.idle();
    const made = fs.readdirSync(engine.state, { recursive: true }).filter((name) => name !== 'openclaw.json');
    expect(made.length).toBeGreaterThan(10);
    expect(made.filter((name) => fs.statSync(path.join(engine.state, name)).mode & 0o077)).toEqual([]);
  });
});

describe('the event log', () => {
  test('one trace follows a message, with its sender and without its text', async () => {
    const engine = await engineWith(SHARED);
    await engine.inbound('the Q3 figures', { channel: 'whatsapp', peerId: '+15550002' });
    const events = engine.events();
    expect(events.map(({ event }) => event)).toEqual([
      'message.received',
      'session.created',
      'turn.started',
      'turn.completed',
    ]);
    const shared = {
      ts: '2026-03-16T12:00:00.000Z',
      trace_id: events[0].trace_id,
      sessionKey: MAIN,
      from: 'whatsapp:+15550002',
    };
    for (const event of events) expect(event).toMatchObject(shared);
    expect(JSON.stringify(events)).not.toContain('Q3');
  });

  test('bodies are logged when asked for, secrets never', async () => {
    const engine = await engineWith({ logging: { messageBodies: true } });
    await engine.send('use sk-ant-api03-abcdefghijklmnop');
    expect(engine.events('message.received')[0].text).toBe('use [redacted]');
  });

  test('a full log is rotated', async () => {
    const engine = await engineWith();
    const log = write(path.join(engine.state, 'logs/runtime.log'), '');
    fs.truncateSync(log, 10 * 2 ** 20);
    await engine.send('hello');
    expect([fs.statSync(`${log}.1`).size, engine.events().length]).toEqual([10 * 2 ** 20, 4]);
  });
});

test('a Discord thread resets as a thread, even after its store was rebuilt', async () => {
  const resetByType = { thread: { mode: 'idle', idleMinutes: 5 }, group: { mode: 'idle', idleMinutes: 120 } };
  const engine = await engineWith({ session: { resetByType } });
  const room = { channel: 'discord', peerId: '5', chatType: 'channel' };
  const sessionIds = async () => [
    (await engine.inbound('hello', room)).sessionId,
    (await engine.inbound('hello', { ...room, threadId: '77' })).sessionId,
  ];
  const [channel, thread] = await sessionIds();
  fs.rmSync(storeFile(engine.state));
  engine.clock.now += 6 * MINUTE;
  const [channelLater, threadLater] = await sessionIds();
  expect([channelLater === channel, threadLater === thread]).toEqual([true, false]);
});

test('a send is refused while an end waits for the turn, and does not bring the session back', async () => {
  const engine = await engineWith();
  const { finish } = await engine.busyWith('hello');
  const ended = engine.act('end');
  await eventually(async () => expect((await engine.activity()).waiting).toHaveLength(1));
  await expect(engine.post('one more')).rejects.toMatchObject({ code: 'session-ended' });
  finish();
  await ended;
  expect(engine.row().terminatedAt).toBeDefined();
});

describe('what a session would forget', () => {
  test('a row whose transcript is missing finds it by the header, or says that it starts afresh', async () => {
    const engine = await engineWith();
    await engine.send('Marigold');
    write(storeFile(engine.state), { [MAIN]: { ...engine.row(), sessionId: 'deadbeef' } });
    expect((await engine.send('again')).note).toContain('whose header names it');
    expect(engine.said()).toEqual(['Marigold', 'again']);
    fs.rmSync(engine.file());
    expect((await engine.send('once more')).note).toContain('started afresh');
    expect(engine.events('transcript.missing')).toHaveLength(1);
  });

  test.each([
    ['by the model', obedient, 'The note.'],
    [
      'as quotations when it fails',
      (call) => (call.purpose === 'turn' ? obedient(call) : Promise.reject(new ModelFailure('x', 'down', ''))),
      'peanuts',
    ],
  ])('notes are taken before a daily reset, %s', async (_, script, note) => {
    const engine = await engineWith(SHARED, { script });
    await engine.inbound('Remember that I am allergic to peanuts');
    engine.clock.now += 24 * HOUR;
    await engine.inbound('What can I eat?');
    expect(engine.said()).toEqual(['What can I eat?']);
    expect(engine.calls.at(-1).system).toContain(note);
  });
});
