import { expect, test } from 'vitest';
import { cli, spawnCli } from '../support/cli.ts';
import { agentDatabase, runSql, sqliteState } from '../support/sqlite.ts';

test('the built doctor, with its second thread, finds among thousands of sessions what one thread finds', async () => {
  const state = sqliteState();
  const numbers = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)';
  await runSql(
    agentDatabase(state),
    'PRAGMA foreign_keys = OFF',
    `${numbers} INSERT INTO session_nodes (session_key, current_session_id, entry_json, updated_at)
      SELECT 'agent:main:s' || i, 'id' || i, json_object('sessionId', 'id' || i, 'updatedAt', i), i FROM n`,
    `${numbers} INSERT INTO transcript_events (session_id, seq, event_json, created_at)
      SELECT 'id' || i, 0, iif(i % 100 = 1, '{"type', '{"type":"session"}'), 0 FROM n`,
  );
  const words = ['doctor', '--json', '--at', '2026-12-26T00:00Z'];
  // In this process there is no bundle to start a thread from.
  const [shared, alone] = await Promise.all([spawnCli(state, words), cli(state, words)]);
  const damage = ({ stdout }) => JSON.parse(stdout).findings.filter(({ code }) => code === 'corrupt-line');
  expect([shared.stderr, damage(alone).length]).toEqual(['', 20]);
  expect(damage(shared)).toEqual(damage(alone));
});
