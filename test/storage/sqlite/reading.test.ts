import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { itemText, readHistory } from '../../../src/inspect/history/history.ts';
import { resolveSession, resolveTranscript } from '../../../src/inspect/sessions/resolve.ts';
import { walkBranch } from '../../../src/storage/branch.ts';
import { openInstallation, sourceOf, transcriptOf } from '../../../src/storage/installation.ts';
import { scanLines } from '../../../src/storage/lines.ts';
import { backwardThrough } from '../../../src/storage/sqlite/archive.ts';
import { cli, spawnCli } from '../../support/cli.ts';
import { agentDatabase, labelIn, relabel, runSql, sqliteState, startWriter } from '../../support/sqlite.ts';
import { fingerprint, open, readJson, scratch, sessionsDir, stateWith, storeFile, write } from '../../support/state.ts';

const MAIN = 'agent:main:main';
const MAIN_ID = '988ce0e7-009f-4ec3-a21a-16fad725bdb6';
const DELETED_ID = '81855471-1b7c-4fc9-82e3-06a5eaf13a1f';

async function collect(batches) {
  const all = [];
  for await (const batch of batches) all.push(batch);
  return all.flat();
}

async function history(installation, name) {
  const { transcript } = await resolveTranscript(installation, name);
  return (await readHistory(transcript, installation.profile, 1000)).items;
}

const said = async (installation, name) =>
  (await history(installation, name)).filter(({ utterances }) => utterances).map(itemText);

describe('a recorded 2026.9 state', () => {
  test('lists what OpenClaw lists, with the bulky fields left for fullRow', async () => {
    const state = sqliteState();
    const installation = await open(state);
    const expected = readJson(path.join(state, 'expected-sessions.json')).sessions;
    expect(installation.sessions.map(({ key, row }) => [key, row.sessionId]).sort()).toEqual(
      expected.map(({ key, sessionId }) => [key, sessionId]).sort(),
    );
    expect([installation.storage, installation.profile.name, installation.problems]).toEqual(['sqlite', '2026.9', []]);
    const main = await resolveSession(installation, MAIN);
    expect(main.row.systemPromptReport).toEqual({});
    expect((await sourceOf(installation, main).fullRow(MAIN)).systemPromptReport).toHaveProperty('systemPrompt');
  });

  test('reads every transcript the same from either end, and leaves no file changed or added', async () => {
    const state = sqliteState();
    const before = fingerprint(state);
    const { sources } = await open(state);
    const transcripts = (await Promise.all(sources.map((source) => source.allTranscripts()))).flat();
    expect(transcripts).toHaveLength(18);
    for (const transcript of transcripts) {
      const [forward, backward] = [await collect(scanLines(transcript)), await collect(transcript.backward())];
      expect(forward[0].entry.type).toBe('session');
      expect(forward.filter(({ damage }) => damage)).toEqual([]);
      expect(backward.map(({ text }) => text).reverse()).toEqual(forward.map(({ text }) => text));
      expect(await collect(transcript.backward(backward[1].position))).toEqual(backward.slice(2));
    }
    await sources[0].waitingInput();
    expect(fingerprint(state)).toEqual(before);
  });

  test("walks the branch that OpenClaw's own index calls active", async () => {
    const state = sqliteState();
    const active = await runSql(
      agentDatabase(sqliteState()),
      'SELECT session_id AS id, event_seq AS seq FROM session_transcript_active_events ORDER BY active_position DESC',
    );
    const installation = await open(state);
    const indexed = installation.sessions.filter(({ key, agentId }) => agentId === 'main' && !/last-month/.test(key));
    for (const session of indexed) {
      const branch = await collect(walkBranch(transcriptOf(installation, session), installation.profile));
      const expected = active.filter(({ id }) => id === session.row.sessionId).map(({ seq }) => seq);
      expect(
        branch.map(({ position }) => position),
        session.key,
      ).toEqual(expected);
    }
  });

  test('shows resets as generations of one transcript, and earlier windows beside it', async () => {
    const installation = await open(sqliteState());
    const resets = (await history(installation, '333333333')).filter(({ kind }) => kind === 'reset');
    expect(resets.map(({ entry }) => entry.reason)).toEqual(['new', 'reset']);
    const rewound = await resolveSession(installation, 'rewound');
    expect(await sourceOf(installation, rewound).earlierTranscripts(rewound)).toMatchObject([
      { sessionId: '0fa8fb33-1e66-409d-a273-3b361956cbfb', sessionKey: rewound.key, status: 'reset' },
    ]);
  });

  test('reads cold storage from its file, or from the database', async () => {
    const state = sqliteState();
    const fromFile = await said(await open(state), 'last-month');
    expect(fromFile[0]).toMatch(/^An old conversation 上个月的对话/);
    const cold = path.join(sessionsDir(state), 'cold');
    const hex = fs.readFileSync(path.join(cold, fs.readdirSync(cold)[0])).toString('hex');
    await runSql(
      agentDatabase(state),
      `UPDATE session_transcript_cold_archives SET storage = 'sqlite', archive_blob = x'${hex}'`,
    );
    fs.rmSync(cold, { recursive: true });
    expect(await said(await open(state), 'last-month')).toEqual(fromFile);
  });

  test('reads a deleted session from its row, or from its file when the row is gone', async () => {
    const state = sqliteState();
    const installation = await open(state);
    const { transcript } = await resolveTranscript(installation, DELETED_ID);
    expect(transcript).toMatchObject({ status: 'deleted', sessionKey: expect.stringContaining(':dashboard:') });
    const fromRow = await said(installation, DELETED_ID);
    expect(fromRow).not.toEqual([]);
    await runSql(agentDatabase(state), 'DELETE FROM session_transcript_archives');
    expect(await said(await open(state), DELETED_ID)).toEqual(fromRow);
  });

  test('finds waiting input in both databases, but not what was cancelled', async () => {
    const { sources } = await open(sqliteState());
    const waiting = [...(await sources[0].waitingInput())];
    expect(waiting.map(([key, messages]) => [key, messages.map(({ from, text }) => `${from} ${text}`)])).toEqual([
      [MAIN, ['operator When done, check the mailer', 'operator 然后发一份总结给我 📝']],
      ['agent:main:telegram:direct:444444444', ['telegram:444444444 are you there?', 'telegram:444444444 hello?? 喂']],
    ]);
  });

  test('prints nothing but its answer, from a path that a URI would misread', async () => {
    const state = path.join(scratch(), 'a b?c#d%20é');
    fs.renameSync(sqliteState(), state);
    const { code, stdout, stderr } = await spawnCli(state, ['session', 'list', '--json']);
    expect([code, stderr, JSON.parse(stdout).sessions.length]).toEqual([0, '', 15]);
  });
});

test('an archive larger than the window is read from its end in several passes', async () => {
  const lines = Array.from({ length: 20 }, (_, index) => `{"type":"custom","id":"${index}"}\n`);
  const chunks = async function* () {
    for (let index = 0; index < lines.length; index += 3)
      yield { bytes: Buffer.from(lines.slice(index, index + 3).join('')) };
  };
  const read = await collect(backwardThrough(chunks, 17, 200));
  expect(read.map(({ position, entry }) => [position, entry.id])).toEqual(
    Array.from({ length: 17 }, (_, index) => [16 - index, `${16 - index}`]),
  );
});

describe('other schemas', () => {
  test('a newer one is read with a note', async () => {
    const state = sqliteState();
    await runSql(agentDatabase(state), 'PRAGMA user_version = 31');
    const { sessions, problems } = await open(state);
    expect(sessions).toHaveLength(15);
    expect(problems).toMatchObject([{ code: 'newer-schema', severity: 'info', file: agentDatabase(state) }]);
  });

  test('a changed table costs only what needs it', async () => {
    const state = sqliteState();
    await runSql(
      agentDatabase(state),
      'PRAGMA foreign_keys = OFF',
      'ALTER TABLE session_nodes RENAME COLUMN entry_valid TO checked',
      'ALTER TABLE session_transcript_archives RENAME COLUMN reason TO cause',
      'ALTER TABLE session_transcript_cold_archives RENAME COLUMN raw_bytes TO plain_bytes',
      'DROP TABLE session_windows',
    );
    const installation = await open(state);
    expect([installation.sessions.length, installation.problems]).toEqual([15, []]);
    for (const name of ['last-month', DELETED_ID]) expect(await said(installation, name)).not.toEqual([]);
    expect((await cli(state, ['search', 'Plan B'])).stdout).toContain('Plan B instead');
    expect((await cli(state, ['session', 'show', 'main'])).code).toBe(0);
  });

  test('a database that was met while it was being created is judged again', async () => {
    const state = stateWith({});
    write(agentDatabase(state), '');
    const first = await open(state);
    await runSql(agentDatabase(state), 'CREATE TABLE auth_profile_store (secret TEXT)');
    const second = await openInstallation(first.options, first);
    expect([first.storage, second.storage, second.problems]).toEqual(['sqlite', 'jsonl', []]);
  });

  test('an older one has no compression, cold storage or consumed inputs', async () => {
    const state = sqliteState();
    await runSql(
      agentDatabase(state),
      'PRAGMA foreign_keys = OFF',
      'CREATE TABLE plain AS SELECT session_id, seq, event_json FROM transcript_events WHERE event_json IS NOT NULL',
      'DROP TABLE transcript_events',
      'PRAGMA legacy_alter_table = ON',
      'ALTER TABLE plain RENAME TO transcript_events',
      'DROP TABLE session_transcript_cold_archives',
      'ALTER TABLE session_pending_inputs DROP COLUMN consumed_event_id',
    );
    const installation = await open(state);
    expect(await said(installation, 'rewound')).toContain('Plan B instead');
    expect((await installation.sources[0].waitingInput()).get(MAIN)).toHaveLength(2);
  });

  test('a database without sessions leaves the agent to its JSON store', async () => {
    const state = stateWith({}, { [MAIN]: {} });
    write(agentDatabase(state), '');
    await runSql(agentDatabase(state), 'CREATE TABLE auth_profile_store (secret TEXT)');
    expect(await open(state)).toMatchObject({ storage: 'jsonl', sessions: [{ key: MAIN }] });
  });

  test.each([
    [18, 'sqlite', '2026.9'],
    [1, 'jsonl', '2026.7'],
  ])('with no session yet, a shared database of schema %i means %s', async (schema, storage, name) => {
    const state = stateWith({});
    await runSql(write(path.join(state, 'state/openclaw.sqlite'), ''), `PRAGMA user_version = ${schema}`);
    expect(await open(state)).toMatchObject({ storage, profile: { name }, problems: [] });
  });

  test('a leftover JSON store is ignored', async () => {
    const state = sqliteState();
    write(storeFile(state), { 'agent:main:leftover': {} });
    expect((await open(state)).sessions).toHaveLength(15);
  });

  test.each(['kept.sqlite', 'kept.json'])('session.store %s names the database', async (store) => {
    const state = stateWith({ session: { store } });
    fs.copyFileSync(agentDatabase(sqliteState(), 'ops'), path.join(state, 'kept.sqlite'));
    expect((await open(state)).sessions).toMatchObject([{ agentId: 'ops' }, { agentId: 'ops' }]);
  });
});

describe('damage', () => {
  test.each([
    ['overwritten', (bytes) => Buffer.alloc(bytes.length, 'x')],
    ['cut short', (bytes) => bytes.subarray(0, 40_000)],
    ['emptied', (bytes) => bytes.subarray(0, 0)],
  ])('a database that is %s is a problem, and the other agent still lists', async (_, damage) => {
    const state = sqliteState();
    const file = agentDatabase(state);
    write(file, damage(fs.readFileSync(file)));
    const { sessions, problems } = await open(state);
    expect(sessions).toMatchObject([{ agentId: 'ops' }, { agentId: 'ops' }]);
    expect(problems).toMatchObject([{ code: 'corrupt-store', file, message: expect.stringContaining('is damaged') }]);
    expect((await cli(state, ['search', 'Plan B'])).stderr).toMatch(/Left out: .* is damaged/);
  });

  test('a database that has lost its table of sessions says so, and is not taken for a JSON store', async () => {
    const state = sqliteState();
    await runSql(agentDatabase(state), 'PRAGMA foreign_keys = OFF', 'DROP TABLE session_nodes');
    const { sources, problems } = await open(state);
    expect(sources.map(({ kind }) => kind)).toEqual(['sqlite', 'sqlite']);
    expect(problems).toMatchObject([{ message: expect.stringContaining('no such table: session_nodes') }]);
  });

  test('text that is not UTF-8 is shown as far as it goes', async () => {
    const state = sqliteState();
    const spoil = (table, column) => `UPDATE ${table} SET ${column} = ${column} || CAST(x'ff' AS TEXT)`;
    await runSql(
      agentDatabase(state),
      'PRAGMA foreign_keys = OFF',
      'PRAGMA ignore_check_constraints = ON',
      `${spoil('session_nodes', 'session_key')} WHERE session_key = 'agent:main:rewound'`,
      spoil('session_windows', 'session_key'),
      spoil('session_transcript_archives', 'session_key'),
      `UPDATE session_pending_inputs SET message_json = '{"content":"half ' || CAST(x'e4bd' AS TEXT) || '"}'`,
    );
    // In a process of its own, because a driver may abort on such text.
    const printed = async (...words) => (await spawnCli(state, words)).stdout;
    expect(await printed('queue')).toContain('half \ufffd');
    expect(await printed('search', 'Plan B')).toContain('rewound\ufffd');
  });

  test('one bad row or entry hides no other', async () => {
    const state = sqliteState();
    await runSql(
      agentDatabase(state),
      'PRAGMA ignore_check_constraints = ON',
      `UPDATE session_nodes SET entry_json = '{"sessionId' WHERE session_key = 'agent:main:rewound'`,
      `UPDATE transcript_events SET event_json = NULL, event_zstd = x'0102' WHERE session_id = '${MAIN_ID}' AND seq = 5`,
    );
    const installation = await open(state);
    expect(installation.sessions).toHaveLength(14);
    expect(installation.problems).toMatchObject([{ code: 'corrupt-row', sessionKey: 'agent:main:rewound' }]);
    const lines = await collect(transcriptOf(installation, await resolveSession(installation, MAIN)).backward());
    expect(lines.filter(({ damage }) => damage).map(({ position }) => position)).toEqual([5]);
    expect(lines.at(-1).position).toBe(0);
  });

  test('a damaged archive names its file', async () => {
    const state = sqliteState();
    const cold = path.join(sessionsDir(state), 'cold');
    const file = path.join(cold, fs.readdirSync(cold)[0]);
    fs.truncateSync(file, 2000);
    await expect(said(await open(state), 'last-month')).rejects.toThrow(`${file} is damaged`);
  });
});

describe('beside a writer', () => {
  test('follows one that starts later, and never stands in the way of its checkpoints', async () => {
    const state = sqliteState();
    const installation = await open(state);
    const [source] = installation.sources;
    const transcript = transcriptOf(installation, await resolveSession(installation, MAIN));
    const halfRead = transcript.backward()[Symbol.asyncIterator]();
    const writer = startWriter(agentDatabase(state));
    await writer.run(relabel('one'));
    expect(await labelIn(source)).toBe('one');
    const [tip] = (await halfRead.next()).value;

    const seen = { rows: undefined, entry: undefined };
    const stops = [
      source.watch(async () => Object.assign(seen, { rows: await labelIn(source) })),
      transcript.watch(async () => Object.assign(seen, { entry: (await collect(transcript.backward()))[0].entry.id })),
    ];
    await expect.poll(() => seen, { timeout: 20_000 }).toEqual({ rows: 'one', entry: tip.entry.id });
    await writer.run(relabel('two'));
    await writer.run(`INSERT INTO transcript_events (session_id, seq, event_json, created_at)
      VALUES ('${MAIN_ID}', ${tip.position + 1}, '{"type":"custom","id":"new"}', 0)`);
    await expect.poll(() => seen, { timeout: 20_000 }).toEqual({ rows: 'two', entry: 'new' });
    for (const stop of stops) stop();
    expect(await writer.run('PRAGMA wal_checkpoint(TRUNCATE)')).toMatchObject([{ busy: 0 }]);
  });

  test('sees a commit that came just before a query failed', async () => {
    const state = sqliteState();
    const writer = startWriter(agentDatabase(state));
    await writer.run(relabel('one'));
    const [source] = (await open(state)).sources;
    await writer.run(relabel('two'));
    await writer.run('ALTER TABLE session_pending_inputs RENAME COLUMN accepted_at TO taken_at');
    await expect(source.waitingInput()).rejects.toThrow(/no such column/);
    expect(await labelIn(source)).toBe('two');
  });

  test('follows a migration that changes the columns', async () => {
    const state = sqliteState();
    const writer = startWriter(agentDatabase(state));
    await writer.run(relabel('one'));
    const [source] = (await open(state)).sources;
    await writer.run('ALTER TABLE session_nodes RENAME COLUMN entry_valid TO checked');
    expect((await source.list()).problems).toEqual([]);
  });

  test('keeps the sessions on show while the database is locked, and says so', async () => {
    const state = sqliteState();
    const [source] = (await open(state)).sources;
    const writer = startWriter(agentDatabase(state));
    await writer.run(relabel('one'));
    await writer.run('PRAGMA locking_mode = EXCLUSIVE');
    await writer.run(relabel('two'));
    const { sessions, problems } = await source.list();
    expect([sessions.length, problems[0].message]).toEqual([13, expect.stringContaining('is locked')]);
    await writer.stop();
    expect(await labelIn(source)).toBe('two');
  });

  test('keeps its listing through commits that change no row, and sees a change to any of many', async () => {
    const state = sqliteState();
    const writer = startWriter(agentDatabase(state));
    await writer.run(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
      INSERT INTO session_nodes (session_key, current_session_id, entry_json, updated_at)
      SELECT 'agent:main:s' || i, 'id' || i, json_object('sessionId', 'id' || i), i FROM n`);
    const [source] = (await open(state)).sources;
    const listing = await source.list();
    await writer.run('DELETE FROM session_pending_inputs');
    expect(await source.list()).toBe(listing);
    await writer.run(`UPDATE session_nodes SET entry_json = '{"label":"old"}' WHERE session_key = 'agent:main:s1'`);
    await writer.run(`DELETE FROM session_nodes WHERE session_key = 'agent:main:s2'`);
    const { sessions } = await source.list();
    expect(sessions).toHaveLength(312);
    expect(sessions.find(({ key }) => key === 'agent:main:s1').row).toEqual({ label: 'old' });
  });

  test('reads a backup whose log came without its index, and adds no file to it', async () => {
    const [state, backup] = [sqliteState(), sqliteState()];
    await startWriter(agentDatabase(state)).run(relabel('only in the log'));
    for (const end of ['', '-wal']) fs.copyFileSync(agentDatabase(state) + end, agentDatabase(backup) + end);
    const before = fingerprint(backup);
    const installation = await open(backup);
    expect(await labelIn(installation.sources[0])).toBe('only in the log');
    expect(await said(installation, 'rewound')).toEqual(['Plan A?', 'Plan B instead']);
    expect(fingerprint(backup)).toEqual(before);
  });
});
