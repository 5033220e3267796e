import { brotliCompressSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { cli, cliJson } from '../../support/cli.ts';
import { agentDatabase, runSql, sqliteState } from '../../support/sqlite.ts';
import { open } from '../../support/state.ts';

const MAIN = 'agent:main:main';
const COLD = 'agent:main:last-month';
const OF_MAIN = `session_id = (SELECT current_session_id FROM session_nodes WHERE session_key = '${MAIN}')`;
const AT = ['--at', '2026-12-26T12:00Z'];
const NEWER = 'newer than this clawscope';

async function later(...statements) {
  const state = sqliteState();
  const stamp = "UPDATE schema_meta SET app_version = '2026.12.22'";
  await runSql(
    agentDatabase(state),
    'PRAGMA ignore_check_constraints = ON',
    'PRAGMA foreign_keys = OFF',
    stamp,
    ...statements,
  );
  return state;
}

const findingsOf = async (state, key) =>
  (await cliJson(state, ['doctor', ...AT])).findings.filter(({ sessionKey }) => sessionKey === key);

describe('what is described', () => {
  test('a prompt report is read from its own table', async () => {
    const state = await later(
      'CREATE TABLE session_entry_snapshots (session_key TEXT, field TEXT, value_json TEXT)',
      "INSERT INTO session_entry_snapshots SELECT session_key, 'systemPromptReport', entry_json -> 'systemPromptReport' FROM session_nodes",
      "UPDATE session_nodes SET entry_json = json_remove(entry_json, '$.systemPromptReport')",
    );
    const answers = async (dir) => [
      (await cliJson(dir, ['context', 'main', '--system', ...AT])).parts,
      (await (await open(dir)).sources[0].promptReports(0)).get(MAIN).files,
    ];
    const expected = await answers(sqliteState());
    expect(expected.every(({ length }) => length > 0)).toBe(true);
    expect(await answers(state)).toEqual(expected);
  });

  test.each([
    ['no status', "json_remove(entry_json, '$.status')"],
    ['interrupted', "json_set(entry_json, '$.status', 'interrupted')"],
  ])('a run that never ended is found: %s', async (_, change) => {
    const state = await later(`UPDATE session_nodes SET entry_json = ${change} WHERE status = 'running'`);
    expect((await findingsOf(state, MAIN)).some(({ severity }) => severity !== 'info')).toBe(true);
  });

  test('a cold transcript is read from its parts, though rows without text stay behind', async () => {
    const state = await later(
      'CREATE TABLE session_transcript_cold_archive_chunks AS SELECT session_id, 0 AS chunk_index, archive_name, archive_blob FROM session_transcript_cold_archives',
      "UPDATE session_transcript_cold_archives SET archive_name = 'of-no-file'",
      'INSERT INTO transcript_events (session_id, seq, created_at) SELECT session_id, 1, 0 FROM session_transcript_cold_archives',
    );
    expect((await cliJson(state, ['search', 'old conversation'])).matches).toHaveLength(2);
    expect(await findingsOf(state, COLD)).toEqual([]);
  });

  test('a compressed event of a trajectory is read', async () => {
    const event = JSON.stringify({ type: 'session.ended', data: { promptError: 'packed' } });
    const state = await later(
      'ALTER TABLE trajectory_runtime_events ADD event_payload BLOB',
      'ALTER TABLE trajectory_runtime_events ADD event_codec TEXT',
      `INSERT INTO trajectory_runtime_events SELECT current_session_id, 99999, NULL, '', 1, x'${brotliCompressSync(event).toString('hex')}', 'br'
        FROM session_nodes WHERE session_key = '${MAIN}'`,
    );
    const { sources, sessions } = await open(state);
    const session = sessions.find(({ key }) => key === MAIN);
    expect(await sources[0].trajectory(session, { holding: 'packed', most: 5 })).toEqual([event]);
  });

  test('input that ended unrun says why, unless someone called it off', async () => {
    const causes = async (cause) => {
      const state = await later(
        'ALTER TABLE session_pending_inputs ADD end_cause TEXT',
        `UPDATE session_pending_inputs SET state = 'cancelled', end_cause = '${cause}'`,
      );
      return JSON.stringify((await cliJson(state, ['trace', '--since', '3d', ...AT])).messages);
    };
    expect(await causes('overflow')).toContain('ended (overflow)');
    expect(await causes('user-stop')).not.toContain('user-stop');
  });
});

describe('what is not', () => {
  const lastQuestion = `${OF_MAIN} AND seq = (SELECT max(seq) FROM transcript_events WHERE ${OF_MAIN} AND event_json ->> '$.message.role' = 'user')`;

  test.each([
    ['no text', 'event_json = NULL'],
    ['an empty text', "event_json = ''"],
    ['another codec', "event_json = NULL, event_zstd = x'0102030405', event_utf8_bytes = 9"],
  ])('an entry with %s is newer, hides no other, and is no damage', async (_, change) => {
    const state = await later(`UPDATE transcript_events SET ${change} WHERE ${lastQuestion}`);
    const { findings, unchecked } = await cliJson(state, ['doctor', ...AT]);
    const own = findings.filter(({ sessionKey }) => sessionKey === MAIN);
    expect(own).toMatchObject([{ code: 'newer-schema', severity: 'warning', message: expect.stringContaining(NEWER) }]);
    expect([own[0].cure, unchecked.some(({ what }) => what === MAIN)]).toEqual([undefined, true]);
    const history = (await cli(state, ['session', 'history', 'main'])).stdout;
    expect(history).toMatch(new RegExp(`assistant[^]*${NEWER}`));
    expect(history).not.toContain('broken chain');
    const { total, skipped } = await cliJson(state, ['usage']);
    expect([total.calls, skipped.join()]).toEqual([58, expect.stringContaining(NEWER)]);
    expect((await cliJson(state, ['context', 'main'])).error.code).toBe('newer-schema');
    const trace = await cliJson(state, ['trace', 'main', '--since', '3d', ...AT]);
    expect(JSON.stringify(trace.unchecked)).toContain(NEWER);
  });

  test('text that is no JSON is damage in any release', async () => {
    const state = await later(`UPDATE transcript_events SET event_json = '{"torn' WHERE ${lastQuestion}`);
    expect((await findingsOf(state, MAIN)).map(({ code }) => code)).toContain('corrupt-line');
  });

  test.each([
    ['a transcript that is not where it was', `DELETE FROM transcript_events WHERE ${OF_MAIN}`, MAIN],
    ['a row without its JSON', `UPDATE session_nodes SET entry_json = '' WHERE session_key = '${MAIN}'`, MAIN],
    ['a cold archive that is not found', "UPDATE session_transcript_cold_archives SET archive_name = 'other'", COLD],
    ['a renamed table', 'ALTER TABLE session_nodes RENAME TO nodes', undefined],
  ])('%s is called newer, and never corrupt or missing', async (_, statement, key) => {
    const found = await findingsOf(await later(statement), key);
    expect(found.filter(({ message, severity }) => message.includes(NEWER) && severity !== 'info')).toHaveLength(1);
    expect(found.filter(({ code }) => /corrupt|missing-/.test(code))).toEqual([]);
  });

  test('an all-clear names the release that was never checked, and so does a preview', async () => {
    const state = await later();
    expect(JSON.stringify((await cliJson(state, ['doctor', ...AT])).unchecked)).toContain('OpenClaw 2026.12.22');
    expect((await cliJson(state, ['context', 'main'])).notes[0]).toContain('2026.12.22 was never checked');
  });
});
