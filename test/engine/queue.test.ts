import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { ModelFailure } from '../../src/llm/provider.ts';
import { readJsonLines } from '../support/state.ts';
import { obedient, tool } from './script.ts';
import { engineOn, engineWith, eventually, MAIN, SHARED, textsOf, withQueue } from './support.ts';

async function burst(engine, texts) {
  const { finish, result } = await engine.busyWith('first');
  const answers = [];
  for (const text of texts) answers.push(await engine.post(text));
  const activity = await engine.activity();
  finish();
  await result;
  await engine.idle();
  return { answers, activity, first: await result };
}

describe('messages that arrive during a turn', () => {
  test('collect, the default, answers all that waited in one turn', async () => {
    const engine = await withQueue({});
    const { activity } = await burst(engine, ['a', 'b', 'c']);
    expect(activity).toMatchObject({
      running: true,
      runningText: 'first',
      waiting: [{ text: 'a' }, { text: 'b' }, { text: 'c' }],
    });
    expect(engine.turns()).toEqual([['first'], ['a', 'b', 'c']]);
    expect(await engine.activity()).toBeUndefined();
  });

  test('collect keeps apart messages whose replies go to different chats', async () => {
    const engine = await withQueue({});
    const { finish } = await engine.busyWith('first');
    for (const [text, peerId] of [
      ['a', '1'],
      ['b', '1'],
      ['c', '2'],
    ])
      await engine.inbound(text, { peerId, wait: false });
    finish();
    await engine.idle();
    expect(engine.turns()).toEqual([['first'], ['a', 'b'], ['c']]);
  });

  test('followup gives each its own turn', async () => {
    const engine = await withQueue({ mode: 'followup' });
    await burst(engine, ['a', 'b']);
    expect(engine.turns()).toEqual([['first'], ['a'], ['b']]);
  });

  test.each(['steer', 'queue'])(
    '%s gets in after the running tool call, in place of those not yet made',
    async (mode) => {
      const engine = await withQueue({ mode });
      const plan = `${tool('memory_write', { text: 'one' })} ${tool('memory_write', { text: 'two' })} [[together]]`;
      const { finish, result } = await engine.busyWith(plan);
      await engine.post('stop searching');
      finish();
      expect((await result).reply).toBe('Re: stop searching');
      expect(engine.turns()).toEqual([[plan, 'stop searching']]);
      expect(engine.results()).toEqual([expect.stringContaining('Saved'), expect.stringContaining('Not run')]);
      expect(engine.notes()).not.toContain('two');
    },
  );

  test('steer during a plain answer is taken up without waiting for the debounce', async () => {
    const engine = await withQueue({ mode: 'steer', debounceMs: 600_000 });
    const { finish, result } = await engine.busyWith('first');
    const second = await new Promise((resolve) => {
      const sent = engine.send('and also', MAIN, { onAccepted: () => resolve({ sent }) });
    });
    finish();
    expect([(await result).reply, (await second.sent).reply]).toEqual(['Re: first', 'Re: and also']);
  });

  test('messages that one reply answers share a trace, so that a connector delivers it once', async () => {
    const engine = await withQueue({});
    const { finish, result } = await engine.busyWith('first');
    const waiting = [engine.send('second'), engine.send('third')];
    await eventually(async () => expect((await engine.activity()).waiting).toHaveLength(2));
    finish();
    const [first, second, third] = (await Promise.all([result, ...waiting])).map(({ traceId }) => traceId);
    expect([first, second]).toEqual(engine.events('turn.completed').map((event) => event.trace_id));
    expect(third).toBe(second);
  });

  test('steer-backlog steers, and then runs the message again as a turn of its own', async () => {
    const engine = await withQueue({ mode: 'steer-backlog' });
    await burst(engine, ['both']);
    expect(engine.said()).toEqual(['first', 'both', 'both']);
    expect(engine.events('turn.started')).toHaveLength(2);
  });

  test('interrupt aborts the running turn, keeps what it had written, and runs the newest', async () => {
    const engine = await withQueue({ mode: 'interrupt', debounceMs: 600_000 });
    const { result } = await engine.busyWith('first');
    expect((await engine.send('never mind')).reply).toBe('Re: never mind');
    expect((await result).status).toBe('aborted');
    expect(engine.messages()[1]).toMatchObject({ stopReason: 'aborted', content: [{ text: 'Thinking' }] });
    expect(textsOf(engine.calls.at(-1).messages)).toEqual(['first', 'never mind']);
  });

  test('the debounce holds the next turn back, and the queue shows until when', async () => {
    const engine = await withQueue({ debounceMs: 300 });
    const { finish } = await engine.busyWith('first');
    await engine.post('a');
    const { drainsAt, waiting } = await engine.activity();
    const next = engine.holdNextCall();
    finish();
    (await next)();
    expect(drainsAt).toBe(waiting[0].acceptedAt + 300);
    expect(Date.now()).toBeGreaterThanOrEqual(drainsAt);
  });
});

describe('a full queue', () => {
  test('drop old loses the oldest', async () => {
    const engine = await withQueue({ cap: 2, drop: 'old' });
    const { activity } = await burst(engine, ['a', 'b', 'c']);
    expect(activity.dropped).toBe(1);
    expect(engine.turns()[1]).toEqual(['b', 'c']);
  });

  test('drop new turns the arrival away, and tells its sender', async () => {
    const engine = await withQueue({ cap: 2, drop: 'new' });
    const { answers } = await burst(engine, ['a', 'b', 'c']);
    expect(answers.map(({ status }) => status)).toEqual(['accepted', 'accepted', 'dropped']);
    expect(engine.turns()[1]).toEqual(['a', 'b']);
  });

  test('drop summarize tells the model a line of each', async () => {
    const engine = await withQueue({ cap: 2 });
    await burst(engine, ['one\n  two', 'x'.repeat(500), 'c', 'd']);
    const summary = `[Queue overflow] Dropped 2 messages due to cap.\nSummary:\n- one two\n- ${'x'.repeat(159)}…`;
    expect(engine.turns()[1]).toEqual([summary, 'c', 'd']);
    expect(engine.events('message.dropped')).toHaveLength(2);
  });
});

describe('where the mode comes from', () => {
  test.each([
    ['discord', [['first'], ['a'], ['b']]],
    ['telegram', [['first'], ['a', 'b']]],
  ])('byChannel decides for %s', async (channel, turns) => {
    const engine = await withQueue({ byChannel: { discord: 'followup' } });
    const { finish } = await engine.busyWith(() => engine.inbound('first', { channel }));
    for (const text of ['a', 'b']) await engine.inbound(text, { channel, wait: false });
    finish();
    await engine.idle();
    expect(engine.turns()).toEqual(turns);
  });

  test('/queue overrides the config, outlasts a reset, and can be taken back', async () => {
    const engine = await withQueue({});
    expect((await engine.send('/queue followup debounce:0 cap:5 drop:old')).reply).toContain(
      'followup (from /queue in this session)',
    );
    await engine.send('/new');
    await burst(engine, ['a', 'b']);
    expect(engine.turns()).toEqual([['first'], ['a'], ['b']]);
    expect((await engine.send('/queue default')).reply).toContain('collect (from the default)');
    expect(engine.row()).not.toHaveProperty('queueCap');
  });

  test('/queue warns of the retired spelling, and refuses a word it does not know', async () => {
    const engine = await withQueue({});
    expect((await engine.send('/queue queue')).reply).toMatch(/Queue: steer.*retired spelling/s);
    await expect(engine.send('/queue collect cap:0')).rejects.toThrow('does not know "cap:0"');
    expect(engine.row().queueMode).toBe('steer');
  });
});

describe('stopping', () => {
  test('/stop from another process aborts the turn and drops what waits', async () => {
    const engine = await withQueue({});
    const { result } = await engine.busyWith('first');
    await engine.post('waiting');
    const other = await engineOn(engine.state);
    expect(await other.send('/stop')).toMatchObject({
      status: 'aborted',
      note: 'Stopped, and dropped 1 waiting message.',
    });
    expect((await result).status).toBe('aborted');
    expect(engine.said()).toEqual(['first']);
    expect(engine.row().abortedLastRun).toBe(true);
    expect((await other.act('abort')).status).toBe('unchanged');
  });

  test('quitting aborts the turn, and the next start runs what waited', async () => {
    const engine = await withQueue({});
    await engine.busyWith('first');
    await engine.post('waiting');
    await engine.backend.close('abort');
    expect(await engine.activity()).toMatchObject({ stalled: true, waiting: [{ text: 'waiting' }] });
    await (await engineOn(engine.state)).backend.recover();
    await eventually(() => expect(engine.turns()).toEqual([['first'], ['waiting']]));
  });
});

test('a message id that comes again runs once, even after a restart; in another chat it is another message', async () => {
  const engine = await engineWith(SHARED);
  await engine.inbound('hello', { messageId: '7' });
  const later = await engineOn(engine.state);
  expect((await later.inbound('hello', { messageId: '7' })).status).toBe('duplicate');
  expect((await later.inbound('hi', { messageId: '7', peerId: '222' })).status).toBe('done');
  expect(engine.said()).toEqual(['hello', 'hi']);
});

test('maxConcurrent caps the turns of all sessions together', async () => {
  const engine = await engineWith({ agents: { defaults: { maxConcurrent: 1 } } });
  const { finish } = await engine.busyWith('first');
  const { sessionKey } = await engine.inbound('second', { kind: 'hook', id: 'ci', wait: false });
  await engine.send('/status', MAIN);
  expect(await engine.activity(sessionKey)).toMatchObject({ running: false, waiting: [{ text: 'second' }] });
  finish();
  await engine.idle();
  const events = engine.events().map(({ event }) => event);
  expect(events.filter((event) => event.startsWith('turn.'))).toEqual([
    'turn.started',
    'turn.completed',
    'turn.started',
    'turn.completed',
  ]);
});

test('many sessions that wait for a place get it in the order they came, and one that is stopped leaves the line', async () => {
  const warnings = [];
  const onWarning = (warning) => warnings.push(warning);
  process.on('warning', onWarning);
  const engine = await engineWith({ session: { dmScope: 'per-peer' }, agents: { defaults: { maxConcurrent: 1 } } });
  const { finish } = await engine.busyWith('first');
  const peers = Array.from({ length: 12 }, (_, index) => `${index}`);
  for (const peerId of peers) await engine.inbound(peerId, { peerId, wait: false });
  expect((await engine.act('abort', 'agent:main:dm:5')).status).toBe('aborted');
  finish();
  await engine.idle();
  process.off('warning', onWarning);
  expect(engine.calls.slice(1).flatMap(({ messages }) => textsOf(messages))).toEqual(peers.toSpliced(5, 1));
  expect(warnings).toEqual([]);
});

test.each([
  ['the cap', { cap: 1, drop: 'summarize' }, (engine) => engine.post('later')],
  ['an interrupt', { mode: 'followup' }, (engine) => engine.send('/queue interrupt').then(() => engine.post('later'))],
  ['a stop', {}, (engine) => engine.send('/stop')],
])('a message that %s drops stays whole on disk', async (_, queue, drop) => {
  const engine = await withQueue(queue);
  const text = `${'long '.repeat(200)}end`;
  const { finish } = await engine.busyWith('first');
  await engine.post(text);
  await drop(engine);
  finish();
  await engine.idle();
  const dropped = path.join(engine.state, 'clawscope-inbox/dropped');
  expect(fs.readdirSync(dropped).flatMap((name) => readJsonLines(path.join(dropped, name)))).toMatchObject([
    { sessionKey: MAIN, text },
  ]);
});

test('a message whose turn failed runs again when it is posted again', async () => {
  const failures = [new ModelFailure('model-error', 'down', '')];
  const engine = await engineWith(
    {},
    { script: (call) => (failures.length > 0 ? Promise.reject(failures.pop()) : obedient(call)) },
  );
  const post = () => engine.inbound('hello', { messageId: '7' });
  await expect(post()).rejects.toThrow('down');
  expect(await post()).toMatchObject({ status: 'done', reply: 'Re: hello' });
  expect((await post()).status).toBe('duplicate');
});
