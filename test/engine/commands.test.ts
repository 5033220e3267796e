import fs from 'node:fs';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { runProgram } from '../../src/cli/program.ts';
import { LIMITS } from '../../src/model/limits.ts';
import { cli, cliJson, spawnCli } from '../support/cli.ts';
import { findingsIn } from '../support/doctor.ts';
import { modelServer } from '../support/model-server.ts';
import { copyFixture, fingerprint, isolatedEnv, scratch, stateWith, write } from '../support/state.ts';
import { engineOn, engineWith, eventually, MAIN, stored, textsOf } from './support.ts';

async function connected(config = {}, answers = []) {
  const server = await modelServer(answers);
  return { server, ...stored(stateWith({ ...server.configFor(), messages: { queue: { debounceMs: 0 } }, ...config })) };
}

describe('init', () => {
  test('makes a native directory that the doctor has nothing against, and never overwrites a config', async () => {
    const HOME = scratch();
    const { stateDir, configFile } = await cliJson(undefined, ['init'], { env: { HOME } });
    expect(stateDir).toBe(path.join(HOME, '.clawscope'));
    expect(
      await cliJson(undefined, ['status', '--deep'], { env: { HOME, ANTHROPIC_API_KEY: 'key-of-the-test' } }),
    ).toMatchObject({
      code: 0,
      rules: { profile: 'native' },
      writes: 'engine',
    });
    write(configFile, '{ /* mine */ }');
    expect((await cliJson(undefined, ['init', stateDir])).created).toBe(false);
    expect(fs.readFileSync(configFile, 'utf8')).toBe('{ /* mine */ }');
  });

  test("does not claim OpenClaw's directory", async () => {
    const state = copyFixture('states/2026.3.13');
    const before = fingerprint(state);
    expect([(await cli(undefined, ['init', state])).code, fingerprint(state)]).toEqual([3, before]);
  });
});

describe('inbound', () => {
  test('routes by the flags, and a room tells the model who speaks', async () => {
    const { state, server } = await connected();
    const flags = [
      '--channel',
      'slack',
      '--peer',
      'C01',
      '--chat-type',
      'channel',
      '--thread',
      '17.5',
      '--sender',
      'U7',
      '--name',
      'Dana',
    ];
    expect(await cliJson(state, ['inbound', ...flags, 'Is it down?'])).toMatchObject({
      sessionKey: 'agent:main:slack:channel:c01:thread:17.5',
      reply: 'Fine.',
    });
    expect(server.requests[0].body.messages[0].content[0].text).toMatch(/] Dana: Is it down\?$/);
  });

  test.each([[['--channel', 'slack']], [['--cron', 'a', '--hook', 'b']], [['--channel', 'slack', '--peer', ' ']]])(
    '%j is bad usage',
    async (flags) => {
      expect((await cli((await connected()).state, ['inbound', ...flags, 'hi'])).code).toBe(2);
    },
  );

  test('reads lines in order as people save them, and a bad one stops no other', async () => {
    const { state, said } = await connected();
    const input =
      '\ufeff{"peer":1,"text":"one","id":5}\r\n\r\n{"peer":1,"text":\r\n{"peer":1,"text":"one","id":5}\r\n{"hook":"ci","text":"built"}\r\n{"peer":1,"text":"two"}';
    const { code, stdout } = await cli(state, ['inbound', '--channel', 'telegram', '-', '--json'], { input });
    const answers = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const byLine = Object.fromEntries(answers.map(({ line, status, error }) => [line ?? 'end', status ?? error.code]));
    expect(byLine).toEqual({ 1: 'done', 3: 'bad-message', 4: 'duplicate', 5: 'done', 6: 'done', end: 'bad-message' });
    expect([code, said('agent:main:telegram:dm:1')]).toEqual([2, ['one', 'two']]);
  });
});

test('session spawn makes each kind, under a parent, and refuses a name that is taken', async () => {
  const { state, row, said } = await connected();
  await cli(state, ['session', 'send', 'main', 'hello']);
  const spawn = (kind, ...more) =>
    cliJson(state, ['session', 'spawn', '--kind', kind, '--name', `我的 ${kind}`, ...more]);
  const kinds = ['cron', 'group', 'hook', 'main', 'node'];
  for (const kind of kinds) {
    const { sessionKey, sessionId } = await spawn(kind, '--parent', 'main', 'first task');
    expect([row(sessionKey), said(sessionKey)]).toMatchObject([{ sessionId, spawnedBy: MAIN }, ['first task']]);
  }
  const { sessions } = await cliJson(state, ['session', 'list']);
  expect(
    sessions
      .filter(({ label }) => label?.startsWith('我的'))
      .map(({ kind }) => kind)
      .sort(),
  ).toEqual(kinds);
  expect((await spawn('group')).error.code).toBe('session-exists');
});

test('queue shows the running turn and what waits, and the mode of an idle session', async () => {
  const engine = await engineWith({ messages: { queue: { mode: 'followup' } } });
  const { finish } = await engine.busyWith('long job');
  await engine.post('next please');
  expect((await cli(engine.state, ['queue'])).stdout).toMatch(
    /followup from messages.queue.mode.*running.*long job.*operator next please/s,
  );
  await engine.act('abort');
  finish();
  expect(await cliJson(engine.state, ['queue', 'main'])).toMatchObject({
    observable: true,
    sessions: [{ key: MAIN, mode: 'followup', running: false, waiting: [] }],
  });
});

describe('as separate processes', () => {
  test('--no-wait returns at once, and a runner answers', async () => {
    const { state, turns } = await connected();
    expect(
      JSON.parse((await spawnCli(state, ['session', 'send', 'main', 'hello', '--no-wait', '--json'])).stdout).status,
    ).toBe('accepted');
    await eventually(() => expect(turns()).toEqual([['hello']]));
    await eventually(async () => expect((await cliJson(state, ['queue'])).sessions).toEqual([]));
  });

  test('senders that start together each get a reply, in turns that never overlap', async () => {
    const { state, turns } = await connected();
    const words = ['a', 'b', 'c', 'd'];
    const results = await Promise.all(words.map((word) => spawnCli(state, ['session', 'send', 'main', word])));
    expect(results.map(({ stdout }) => stdout)).toEqual(words.map(() => 'Fine.\n'));
    expect([turns().flat().sort(), turns().filter(({ length }) => length === 0)]).toEqual([words, []]);
  });

  test('Ctrl-C aborts the turn, and keeps the message', async () => {
    const { state, server, messages } = await connected({}, [{ text: 'Half a reply', breaks: 'stall' }]);
    const sending = spawnCli(state, ['session', 'send', 'main', 'hello']);
    await eventually(() => expect(server.requests).toHaveLength(1));
    sending.child.kill('SIGINT');
    expect((await sending).stdout).toContain('aborted');
    expect(messages().map(({ role, stopReason }) => stopReason ?? role)).toEqual(['user', 'aborted']);
  });
});

describe('a directory written in format 1', () => {
  const ALICE = 'agent:main:dm:alice';

  test('is listed and read', async () => {
    const state = copyFixture('format-1');
    const { sessions } = await cliJson(state, ['session', 'list', '--at', '2026-03-16T13:00Z']);
    expect(Object.fromEntries(sessions.map(({ key, kind, state: life }) => [key, `${kind} ${life}`]))).toEqual({
      [ALICE]: 'main dormant',
      'agent:main:local:group:发布小组': 'group created',
      'agent:main:cron:nightly': 'cron terminated',
    });
    const { messages } = await cliJson(state, ['session', 'history', 'alice']);
    expect(messages.at(-2)).toMatchObject({ role: 'user', text: '明天见', sender: { channel: 'discord' } });
    expect((await cliJson(state, ['queue'])).sessions).toMatchObject([
      { key: ALICE, mode: 'followup', waiting: [{ text: 'Are you there?' }] },
    ]);
  });

  test.each(['kept', 'lost'])('is carried on, with its store %s', async (store) => {
    const state = copyFixture('format-1');
    if (store === 'lost') fs.rmSync(path.join(state, 'agents/main/sessions/sessions.json'));
    const engine = await engineOn(state);
    engine.clock.now += 600_000;
    expect((await engine.inbound('Remember: the boat is Marigold.', { messageId: '2' })).status).toBe('duplicate');
    await engine.inbound('Hello again');
    expect(engine.turns(ALICE).slice(-2)).toEqual([['Are you there?'], ['Hello again']]);
    expect(textsOf(engine.calls[0].messages)[0]).toContain('Marigold');
    expect(engine.calls[0].system).toContain('Marigold');
    expect(engine.row(ALICE)).toMatchObject({ compactionCount: 1, queueMode: 'followup' });
  });
});

test('a mistyped --agent makes no new agent', async () => {
  const state = stateWith({ agents: { list: [{ id: 'main' }, { id: 'ops' }] } });
  expect(await cliJson(state, ['session', 'new', 'main', '--agent', 'opps'])).toMatchObject({ code: 4 });
  expect((await cliJson(state, ['session', 'new', 'main', '--agent', 'ops'])).sessionKey).toBe('agent:ops:main');
});

test('a line past the limit is refused before it has ended, and stops no other', async () => {
  const { state } = await connected();
  const { stdin, stdout, ...terminal } = {
    stdin: new PassThrough(),
    stdout: new PassThrough(),
    stderr: new PassThrough().resume(),
  };
  const running = runProgram(['inbound', '-', '--json', '--state-dir', state], {
    ...terminal,
    stdin,
    stdout,
    env: isolatedEnv(),
  });
  const answers = [];
  stdout.on('data', (line) => answers.push(JSON.parse(line)));
  stdin.write('x'.repeat(LIMITS.transcriptLineBytes + 1));
  await eventually(() => expect(answers).toMatchObject([{ line: 1, error: { code: 'message-too-long' } }]));
  stdin.end('xxx\n{"hook":"ci","text":"built"}\n');
  await running;
  expect(answers[1]).toMatchObject({ line: 2, status: 'done' });
});

test('a native state with no usable model gets a warning', async () => {
  const state = path.join(scratch(), 'state');
  await cliJson(state, ['init']);
  expect(await findingsIn(state)).toMatchObject([{ code: 'no-model', severity: 'warning' }]);
  expect(await findingsIn(state, [], { env: { ANTHROPIC_API_KEY: 'key-of-the-test' } })).toEqual([]);
});
