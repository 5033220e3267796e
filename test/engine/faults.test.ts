import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/model/limits.ts';
import { inboxDirectory, readInboxes } from '../../src/storage/inbox.ts';
import { cli } from '../support/cli.ts';
import { fingerprint, scratch, sessionsDir, stateWith, storeFile, write } from '../support/state.ts';
import { tool } from './script.ts';
import { engineOn, engineWith, MAIN, NOON, SHARED } from './support.ts';

const NOBODY = 65_534;

/** Root may write anywhere, so root does the work as someone else. */
async function whileReadOnly(directory, work) {
  const isRoot = process.geteuid() === 0;
  const paths = [
    directory,
    ...fs.readdirSync(directory, { recursive: true }).map((name) => path.join(directory, name)),
  ];
  const setModes = (mode) => paths.map((file) => fs.existsSync(file) && fs.chmodSync(file, mode));
  setModes(0o555);
  if (isRoot) process.seteuid(NOBODY);
  try {
    return await work();
  } finally {
    if (isRoot) process.seteuid(0);
    setModes(0o700);
  }
}

describe.skipIf(process.platform === 'win32')('a read-only directory', () => {
  test.each(['hello', '/new', '/compact', '/queue steer'])(
    '%s is refused with the cause, and nothing changes',
    async (text) => {
      const engine = await engineWith();
      await engine.send('before');
      await engine.idle();
      const before = fingerprint(engine.state);
      await whileReadOnly(engine.state, () =>
        expect(engine.send(text)).rejects.toThrow(new RegExp(`^${engine.state}.*: permission denied$`)),
      );
      expect(fingerprint(engine.state)).toEqual(before);
    },
  );

  test('a turn that meets one is finished later, with its message stored once', async () => {
    const engine = await engineWith({ messages: { queue: { debounceMs: 0 } } });
    const { finish, result } = await engine.busyWith('hello');
    await whileReadOnly(engine.state, async () => {
      finish();
      await expect(result).rejects.toMatchObject({
        code: 'eacces',
        hint: expect.stringContaining('stays in the inbox'),
      });
    });
    await engine.send('again');
    expect(engine.turns()).toEqual([['hello'], ['again']]);
  });
});

test('a directory that vanishes during a turn is named, and is not made again', async () => {
  const engine = await engineWith();
  const { result } = await engine.busyWith('hello');
  fs.rmSync(engine.state, { recursive: true });
  await expect(result).rejects.toThrow(`${engine.state} has been removed`);
  await engine.idle();
  await expect(engine.send('again')).rejects.toThrow(`${engine.state} has been removed`);
  expect(fs.existsSync(engine.state)).toBe(false);
});

test('a damaged inbox is shown as such, set aside, and blocks nothing', async () => {
  const engine = await engineWith();
  await engine.send('waiting', MAIN, { wait: false, detach: true });
  fs.truncateSync(readInboxes(engine.state)[0].file, 90);
  expect((await cli(engine.state, ['queue'])).stdout).toMatch(/not observable.*is damaged/);
  expect((await engine.send('hello')).status).toBe('done');
  expect(fs.readdirSync(inboxDirectory(engine.state)).filter((name) => name.includes('.damaged.'))).toHaveLength(1);
});

test('a turn that has killed its process again and again is given up, with its message kept', async () => {
  const engine = await engineWith({ messages: { queue: { debounceMs: 0 } } });
  await engine.send('poison', MAIN, { wait: false, detach: true });
  const [{ file, inbox }] = readInboxes(engine.state);
  write(file, { ...inbox, turn: { ...inbox.turn, starts: 4 } });
  await engine.send('hello');
  expect([engine.turns(), engine.calls.length]).toEqual([[['poison'], ['hello']], 1]);
});

test.each([
  ['a BOM and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['no final newline', (text) => text.trimEnd()],
  ['blank lines', (text) => text.replaceAll('\n', '\n\n')],
])('a store and a transcript saved with %s are carried on', async (_, resave) => {
  const engine = await engineWith();
  const { sessionId } = await engine.send('one');
  for (const file of [engine.file(), storeFile(engine.state)]) write(file, resave(fs.readFileSync(file, 'utf8')));
  expect((await engine.send('two')).sessionId).toBe(sessionId);
  expect(engine.calls[1].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
});

test('a message is taken up to the limit, and refused past it or when empty', async () => {
  const engine = await engineWith();
  await expect(engine.send('x'.repeat(LIMITS.messageChars + 1))).rejects.toThrow(
    'over the limit of 1,000,000 characters',
  );
  await expect(engine.inbound(' \n')).rejects.toMatchObject({ code: 'empty-message' });
  const piped = await cli(engine.state, ['session', 'send', 'main', '-'], {
    input: 'x'.repeat(LIMITS.messageChars + 1),
  });
  expect([piped.code, fs.readdirSync(engine.state)]).toEqual([2, ['openclaw.json']]);
  await engine.send('x'.repeat(LIMITS.messageChars));
  expect(engine.said()[0]).toHaveLength(LIMITS.messageChars);
});

test('a directory of a later format is not written to', async () => {
  const engine = await engineWith();
  write(path.join(engine.state, 'clawscope.json'), { format: 2 });
  await expect(engine.send('hello')).rejects.toMatchObject({ code: 'newer-format' });
});

describe('no name leads a write outside the state directory', () => {
  /** A state directory deep inside another, beside a file that must not change. */
  function nested(config = {}) {
    const root = scratch();
    const state = path.dirname(write(path.join(root, 'a/b/c/d/state/openclaw.json'), config));
    const bystander = write(path.join(root, 'a/b/c/d/other/bystander.jsonl'), '{"type":"session"}\n');
    const outside = () => [
      fs
        .readdirSync(root, { recursive: true })
        .filter((name) => !name.startsWith('a/b/c/d/state/'))
        .sort(),
      fs.readFileSync(bystander, 'utf8'),
    ];
    return { root, state, bystander, outside, before: outside() };
  }

  test.each([
    ['an absolute sessionFile', (bystander) => ({ sessionId: 'a', sessionFile: bystander })],
    ['a relative sessionFile', () => ({ sessionId: 'a', sessionFile: '../../../../other/bystander.jsonl' })],
    ['a sessionFile that names the store', () => ({ sessionId: 'a', sessionFile: 'sessions.json' })],
    ['a session id', () => ({ sessionId: '../../../../other/bystander' })],
    ['a session id of dots', () => ({ sessionId: '..' })],
  ])('%s', async (_, rowFor) => {
    const { state, bystander, outside, before } = nested();
    write(storeFile(state), { [MAIN]: { ...rowFor(bystander), updatedAt: NOON } });
    const engine = await engineOn(state);
    for (const text of ['one', 'two', '/compact', '/new']) expect((await engine.send(text)).status).toBe('done');
    expect(outside()).toEqual(before);
  });

  test.each(['../../../up', '/tmp/../x', '..\\..\\up', '..'])(
    'an agent id, label, peer or thread of %s',
    async (name) => {
      const { state, outside, before } = nested({ session: { dmScope: 'per-peer' }, agents: { list: [{ id: name }] } });
      const engine = await engineOn(state);
      const note = tool('memory_write', { text: 'note' });
      const results = [
        await engine.perform({ action: 'spawn', agentId: name, kind: 'group', name, task: note }),
        await engine.perform({
          action: 'send',
          target: { key: `agent:${name}:x`, agentId: name },
          text: note,
          wait: true,
        }),
        await engine.inbound(note, { channel: name, peerId: name, threadId: name, messageId: name }),
        await engine.inbound(note, { kind: 'hook', id: name }),
      ];
      expect(results.map(({ status }) => status)).toEqual(['done', 'done', 'done', 'done']);
      expect(outside()).toEqual(before);
    },
  );

  test.each([
    ['the transcript', (state) => path.join(sessionsDir(state), 'a.jsonl'), (bystander) => bystander],

    ['the inbox', inboxDirectory, path.dirname],
  ])('a link in place of %s is refused', async (_, linkIn, targetOf) => {
    const { state, bystander, outside, before } = nested();
    write(storeFile(state), { [MAIN]: { sessionId: 'a', updatedAt: NOON } });
    fs.symlinkSync(targetOf(bystander), linkIn(state));
    await expect((await engineOn(state)).send('hello')).rejects.toMatchObject({ code: 'unsafe-path' });
    expect(outside()).toEqual(before);
  });

  test('the sessions and the notes may be links to another disk, but a link in place of the log is not followed', async () => {
    const { state, bystander, outside, before } = nested();
    const disks = { 'agents/main/sessions': scratch(), 'workspace/memory': scratch(), logs: path.dirname(bystander) };
    for (const [name, disk] of Object.entries(disks)) {
      fs.mkdirSync(path.dirname(path.join(state, name)), { recursive: true });
      fs.symlinkSync(disk, path.join(state, name));
    }
    const engine = await engineOn(state);
    await engine.send(tool('memory_write', { text: 'the boat is Marigold' }));
    await engine.send(`/new ${tool('read', { path: 'memory/2026-03-16.md' })}`);
    expect(engine.results()).toEqual(['the boat is Marigold']);
    expect(engine.calls.at(-1).system).toContain('Marigold');
    expect(fs.readdirSync(disks['agents/main/sessions'])).toContain('sessions.json');
    expect(outside()).toEqual(before);
  });

  test('session.store moves the sessions, and nothing else', async () => {
    const elsewhere = scratch();
    const engine = await engineOn(stateWith({ session: { store: `${elsewhere}/{agentId}/index.json` } }));
    const { sessionId } = await engine.send('hello');
    expect(Object.keys(fingerprint(elsewhere)).sort()).toEqual([`main/${sessionId}.jsonl`, 'main/index.json'].sort());
  });
});

describe('notes that cannot be written', () => {
  async function withoutNotes(defaults) {
    const engine = await engineWith({ agents: { defaults }, messages: { queue: { debounceMs: 0 } } });
    fs.mkdirSync(path.join(engine.state, 'workspace/memory'), { recursive: true });
    fs.symlinkSync(
      write(path.join(scratch(), 'other.md'), ''),
      path.join(engine.state, 'workspace/memory/2026-03-16.md'),
    );
    return engine;
  }

  test('fail /compact, and block no later message', async () => {
    const engine = await withoutNotes({ compaction: { keepRecentTokens: 1 } });
    for (const text of ['one', 'two']) await engine.send(text);
    const before = engine.entries();
    await expect(engine.act('compact')).rejects.toMatchObject({ hint: expect.stringContaining('Nothing was changed') });
    expect(engine.entries()).toEqual(before);
    expect((await engine.send('three')).reply).toBe('Re: three');
  });

  test('do not cost a reply near the window', async () => {
    const engine = await withoutNotes({ contextTokens: 4000, compaction: { keepRecentTokens: 1 } });
    await engine.send('one');
    expect(await engine.send('long '.repeat(2000))).toMatchObject({
      reply: expect.stringContaining('Re: long'),
      note: expect.stringContaining('outside'),
    });
  });
});

describe('a config with a mistake', () => {
  test.each([
    ['{ session: {\n dmScope: "per-peer" ', /openclaw\.json:2/],
    ['{ session: {\n dmScope: "per-pear" } }', /openclaw\.json:2: session\.dmScope/],
    ['{ session: { sendPolicy: { requirePermission: "yes" } } }', /requirePermission/],
    ['{ tools: { sessions: { visibility: "own" } } }', /visibility/],
    ['{ bindings: [{ match: { channel: "slack" } }] }', /bindings\.0\.agentId/],
    ['{ session: { $include: "gone.json5" } }', /gone\.json5/],
  ])('takes no message if chats could get mixed: %j', async (config, named) => {
    const engine = await engineWith(config);
    const before = fingerprint(engine.state);
    await expect(engine.inbound('private')).rejects.toThrow(named);
    await expect(engine.inbound('/new')).rejects.toThrow(named);
    await expect(engine.send('hello')).rejects.toThrow(named);
    expect(fingerprint(engine.state)).toEqual(before);
  });

  test('elsewhere costs only that setting', async () => {
    const engine = await engineWith({ session: { reset: { atHour: 99 } } });
    expect((await engine.send('hello')).reply).toBe('Re: hello');
  });

  test('still lets the operator stop a turn and reset', async () => {
    const engine = await engineWith();
    await engine.busyWith('hello');
    write(path.join(engine.state, 'openclaw.json'), '{');
    expect([(await engine.act('abort')).status, (await engine.act('reset')).status]).toEqual(['aborted', 'done']);
  });
});

test.runIf(process.geteuid?.() === 0)("what root writes in someone's directory belongs to them", async () => {
  const state = stateWith({ ...SHARED, agents: { defaults: { compaction: { keepRecentTokens: 1 } } } });
  for (const file of [state, path.join(state, 'openclaw.json')]) fs.chownSync(file, NOBODY, NOBODY);
  const ownedByRoot = () =>
    fs.readdirSync(state, { recursive: true }).filter((name) => fs.statSync(path.join(state, name)).uid !== NOBODY);
  const engine = await engineOn(state);
  const { finish, result } = await engine.busyWith(() => engine.inbound('one', { messageId: '1' }));
  expect(ownedByRoot()).toEqual([]);
  finish();
  await result;
  for (const text of ['two', '/compact', '/new']) await engine.send(text);
  await engine.idle();
  expect([engine.notes(), ownedByRoot()]).toEqual([expect.stringContaining('The note.'), []]);
});
