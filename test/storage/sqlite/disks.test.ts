import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { databaseFailure } from '../../../src/storage/sqlite/failures.ts';
import { cliJson, spawnCli } from '../../support/cli.ts';
import { agentDatabase, labelIn, relabel, runSql, sqliteState, startWriter } from '../../support/sqlite.ts';
import { fingerprint, open, scratch, sessionsDir, stateWith, write } from '../../support/state.ts';

test('a database behind a symbolic link is read with its log, and followed', async () => {
  const state = sqliteState();
  const moved = path.join(scratch(), 'moved.sqlite');
  fs.renameSync(agentDatabase(state), moved);
  fs.symlinkSync(moved, agentDatabase(state));
  const [source] = (await open(state)).sources;
  const writer = startWriter(moved);
  for (const label of ['one', 'two']) {
    await writer.run(relabel(label));
    expect(await labelIn(source)).toBe(label);
  }
});

test('reading beside a log changes no file, its index included', async () => {
  const [state, backup] = [sqliteState(), sqliteState()];
  await startWriter(agentDatabase(state)).run(relabel('one'));
  for (const end of ['', '-wal', '-shm']) fs.copyFileSync(agentDatabase(state) + end, agentDatabase(backup) + end);
  for (const directory of [state, backup]) {
    const before = fingerprint(directory);
    expect(await labelIn((await open(directory)).sources[0])).toBe('one');
    expect(fingerprint(directory)).toEqual(before);
  }
});

describe('with a rollback journal', () => {
  /** The change is too large for the writer's cache, so a part of it is in the database before the commit. */
  async function halfWritten(state) {
    const writer = startWriter(agentDatabase(state));
    const padding = "UPDATE session_nodes SET entry_json = json_set(entry_json, '$.label', hex(zeroblob(50000)))";
    for (const sql of ['PRAGMA cache_size = 1', 'BEGIN', padding]) await writer.run(sql);
    return writer;
  }

  test('a write under way is waited for, and never read in part', async () => {
    const state = sqliteState();
    await runSql(agentDatabase(state), 'PRAGMA journal_mode = DELETE', relabel('before'));
    const before = fingerprint(state);
    const [source] = (await open(state)).sources;
    expect(fingerprint(state)).toEqual(before);
    const writer = await halfWritten(state);
    expect((await source.list()).problems).toMatchObject([{ message: expect.stringContaining('is locked') }]);
    expect(await labelIn(source)).toBe('before');
    for (const sql of [relabel('after'), 'COMMIT']) await writer.run(sql);
    expect([await labelIn(source), (await source.list()).problems]).toEqual(['after', []]);
  });

  test('a write that was interrupted is named, and left as it is', async () => {
    const [state, crashed] = [sqliteState(), sqliteState()];
    await runSql(agentDatabase(state), 'PRAGMA journal_mode = DELETE');
    await halfWritten(state);
    for (const end of ['', '-journal']) fs.copyFileSync(agentDatabase(state) + end, agentDatabase(crashed) + end);
    const before = fingerprint(crashed);
    const { problems } = await open(crashed);
    expect(problems).toMatchObject([{ code: 'unreadable-file', message: expect.stringContaining('interrupted') }]);
    expect(fingerprint(crashed)).toEqual(before);
  });
});

test('a side file that cannot be opened does not make the database damaged', async () => {
  const state = sqliteState();
  for (const end of ['-wal', '-shm']) fs.mkdirSync(agentDatabase(state) + end);
  const { problems } = await open(state);
  expect(problems).toMatchObject([{ code: 'unreadable-file', fix: expect.stringContaining('-shm') }]);
  expect(databaseFailure(new Error('disk I/O error'), 'a.sqlite').message).not.toContain('damaged');
});

test('Ctrl-C while a database is being copied leaves no copy, and still ends the command', async () => {
  const [state, backup, temporary] = [sqliteState(), sqliteState(), scratch()];
  await startWriter(agentDatabase(state)).run(relabel('one'));
  for (const end of ['', '-wal']) fs.copyFileSync(agentDatabase(state) + end, agentDatabase(backup) + end);
  const interrupt = write(
    path.join(scratch(), 'interrupt.cjs'),
    `const fs = require('fs'), { copyFileSync } = fs;
     fs.copyFileSync = (...files) => { copyFileSync(...files); process.kill(process.pid, 'SIGINT'); };`,
  );
  const env = { TMPDIR: temporary, NODE_OPTIONS: `--require ${interrupt}` };
  const { code } = await spawnCli(backup, ['session', 'history', 'main', '--follow'], { env });
  expect([code, fs.readdirSync(temporary)]).toEqual(['SIGINT', []]);
});

describe('session.store', () => {
  function stateWithDatabases(store, files) {
    const state = stateWith({ session: { store }, agents: { list: [{ id: 'main' }, { id: 'ops' }] } });
    const recorded = sqliteState();
    for (const [file, agent] of Object.entries(files)) {
      write(path.join(state, file), fs.readFileSync(agentDatabase(recorded, agent)));
    }
    return { state, recorded };
  }

  test.each([
    ['s/sessions.json', { 's/openclaw-agent.sqlite': 'main', 's/openclaw-agent.ops.sqlite': 'ops' }],
    ['s/all.json', { 's/all.main.sqlite': 'main', 's/all.sqlite': 'ops' }],
    ['{agentId}/sessions.json', { 'main/openclaw-agent.sqlite': 'main', 'ops/openclaw-agent.sqlite': 'ops' }],
    ['s/{agentId}.sqlite', { 's/main.sqlite': 'main', 's/ops.sqlite': 'ops' }],
  ])('%s leads to %j', async (store, files) => {
    const { state } = stateWithDatabases(store, files);
    const { sources, sessions, problems } = await open(state);
    expect(Object.fromEntries(sources.map((one) => [path.relative(state, one.location), one.agentId]))).toEqual(files);
    expect([sessions.length, problems]).toEqual([15, []]);
  });

  test.each([
    ['s/x.sqlite', 's/cold'],
    ['s/agent/x.sqlite', 's/sessions/cold'],
  ])('the cold storage of %s is in %s', async (store, cold) => {
    const { state, recorded } = stateWithDatabases(store, { [store]: 'main' });
    fs.cpSync(path.join(sessionsDir(recorded), 'cold'), path.join(state, cold), { recursive: true });
    expect((await cliJson(state, ['session', 'history', 'last-month'])).messages[0].text).toMatch(/^An old conv/);
  });

  test('a relative one is found in the working directory too', async () => {
    const { state: directory } = stateWithDatabases('', { 'x.sqlite': 'ops' });
    const cwd = vi.spyOn(process, 'cwd').mockReturnValue(directory);
    onTestFinished(() => cwd.mockRestore());
    expect((await open(stateWith({ session: { store: 'x.json' } }))).sessions).toHaveLength(2);
  });
});
