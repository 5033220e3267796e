import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { changesBetween } from '../../../src/inspect/sessions/changes.ts';
import { openInScope } from '../../../src/inspect/sessions/resolve.ts';
import { closeInstallation, openInstallation } from '../../../src/storage/installation.ts';
import { Database } from '../../../src/storage/sqlite/database.ts';
import { cli } from '../../support/cli.ts';
import { agentDatabase, sqliteState, startWriter } from '../../support/sqlite.ts';
import { isolatedEnv, open } from '../../support/state.ts';

const insert = (from, to) => `WITH RECURSIVE n(i) AS (SELECT ${from} UNION ALL SELECT i + 1 FROM n WHERE i < ${to})
  INSERT OR REPLACE INTO session_nodes (session_key, current_session_id, entry_json, updated_at)
  SELECT 'agent:main:s' || i, 'id' || i, json_object('sessionId', 'id' || i, 'updatedAt', i), i FROM n`;
const touch = (index, time) => `UPDATE session_nodes SET updated_at = ${time},
  entry_json = json_set(entry_json, '$.updatedAt', ${time}) WHERE session_key = 'agent:main:s${index}'`;
const CHECKED = 'UPDATE session_nodes SET entry_valid = 1 WHERE entry_valid = 0';

async function crowded(rows) {
  const state = sqliteState();
  const writer = startWriter(agentDatabase(state));
  for (const sql of [insert(1, rows), CHECKED]) await writer.run(sql);
  return { state, writer };
}

function countRowsRead() {
  const all = vi.spyOn(Database.prototype, 'all');
  onTestFinished(() => all.mockRestore());
  return () => JSON.stringify(all.mock.results).split('updatedAt').length - 1;
}

test('a commit reads a few rows of thousands, and only its own session is a new object', async () => {
  const { state, writer } = await crowded(3000);
  const before = await open(state);
  const rowsRead = countRowsRead();
  for (const sql of [touch(7, Date.now() + 1e12), CHECKED]) await writer.run(sql);
  const after = await openInstallation(before.options, before);
  expect(after.sessions[0].key).toBe('agent:main:s7');
  expect(changesBetween(before.sessions, after.sessions)).toMatchObject({
    added: [],
    removed: [],
    updated: [{ after: after.sessions[0] }],
  });
  expect(rowsRead()).toBeLessThan(50);
  expect(rowsRead()).toBeGreaterThan(0);
});

test('no row is found by reading all, though the statistics are of a small table', async () => {
  const state = sqliteState();
  const writer = startWriter(agentDatabase(state));
  for (const sql of ['ANALYZE', insert(1, 3000), CHECKED]) await writer.run(sql);
  const before = await open(state);
  const queries = vi.spyOn(Database.prototype, 'undecoded');
  onTestFinished(() => queries.mockRestore());
  for (const sql of [touch(7, Date.now()), CHECKED]) await writer.run(sql);
  const [source] = (await openInstallation(before.options, before)).sources;
  await source.promptReports(Date.now() - 60_000);
  await source.waitingInput();
  closeInstallation(await openInstallation({ ...before.options, scope: { about: ['agent:main:s7'] } }));
  const steps = [...queries.mock.calls].flatMap(([sql, ...parameters], index) =>
    queries.mock.contexts[index].all(`EXPLAIN QUERY PLAN ${sql}`, ...parameters).map(({ detail }) => detail),
  );
  expect(steps).toContainEqual(expect.stringMatching(/^SEARCH session_nodes USING INTEGER PRIMARY KEY/));
  expect(
    steps.filter((step) => /^SCAN (session_nodes|session_windows|session_conversations|[csw])$/.test(step)),
  ).toEqual([]);
});

test('a change that no index shows is found by the sweep, with no further commit', async () => {
  const { state, writer } = await crowded(3000);
  let installation = await open(state);
  await writer.run(`UPDATE session_nodes SET entry_json = '{"label":"quiet"}' WHERE session_key = 'agent:main:s2500'`);
  await writer.run(CHECKED);
  for (let look = 0; look < 7; look++) installation = await openInstallation(installation.options, installation);
  expect(installation.sessions.find(({ key }) => key === 'agent:main:s2500').row).toEqual({ label: 'quiet' });
});

test('after any commits, following gives what a fresh look gives', async () => {
  const { state, writer } = await crowded(60);
  const row = fc.integer({ min: 1, max: 70 });
  const commit = fc.oneof(
    row.map((index) => insert(index, index + 2)),
    fc.tuple(row, fc.nat(2e12)).map(([index, time]) => touch(index, time)),
    row.map((index) => `DELETE FROM session_nodes WHERE session_key = 'agent:main:s${index}'`),
    fc.constant('VACUUM'),
  );
  const listed = ({ sessions }) => sessions.map(({ key, row }) => [row.updatedAt, key]);
  let following = await open(state);
  for (const commits of fc.sample(fc.array(commit, { maxLength: 3 }), { seed: 15, numRuns: 25 })) {
    for (const sql of [...commits, CHECKED]) await writer.run(sql);
    following = await openInstallation(following.options, following);
    const fresh = await open(state);
    expect(listed(following).sort()).toEqual(listed(fresh).sort());
    expect(listed(following).map(([time]) => time)).toEqual(listed(fresh).map(([time]) => time));
  }
});

test.each([
  ['agent:main:s7', 1],
  ['ops/main', 1],
  ['telegram:direct:alice', 1],
  ['988ce0e7-009f-4ec3-a21a-16fad725bdb6', 2],
  ['direct:ali', 115],
])('the name %s needs %i rows', async (name, rows) => {
  const { state } = await crowded(100);
  const installation = await openInScope({ env: isolatedEnv(), stateDir: state }, { about: [name] });
  closeInstallation(installation);
  expect(installation.sessions).toHaveLength(rows);
});

test.each(['session history', 'session show', 'session export', 'context'])(
  '"%s" says the same from one row as from all',
  async (command) => {
    const state = sqliteState();
    const said = (name) => cli(state, [...command.split(' '), name, '--at', '2026-12-26T00:00Z']);
    for (const name of ['agent:main:main', 'agent:main:telegram:direct:alice', 'agent:main:rewound']) {
      // With a space in front it is no key, so every row is read to find it.
      const { sessionId } = (await open(state)).sessions.find(({ key }) => key === name).row;
      expect(await said(name)).toEqual(await said(` ${sessionId}`));
    }
  },
);
