import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { newerForm } from '../../model/newer.ts';
import { parseRow, type Row, type Session } from '../../model/session.ts';
import { agentOfKey, closingIdOf } from '../../rules/keys.ts';
import { mistypedFields } from '../mistyped-fields.ts';
import type { Database } from './database.ts';
import { asText, type Parameter } from './driver.ts';
import { LISTED, lookUp } from './lookup.ts';

/** `entry_valid` of a node that only keeps old transcripts together. */
const NOT_AN_ENTRY = -1;
/** The bulk of a row, and the gateway's own bookkeeping. `SessionSource.fullRow` has them. */
const LEFT_OUT =
  `skillsSnapshot contextBudgetStatus activitySummary sessionDiffBaselineCapture createdActor delivery.route
  lifecycleRevision activeWriterRunId lastRunId restartRecoveryTerminalRunIds usageFamilyKey`.split(/\s+/);
// That there is a report says that a turn has run.
const WITHOUT_BULK = `json_remove(jsonb_replace(entry_json, '$.systemPromptReport', jsonb('{}')),
  ${LEFT_OUT.map((name) => `'$.${name}'`)})`;

/** A row of `session_nodes`. One that is no entry has neither a session nor a problem. */
export interface NodeRow {
  id: number;
  key: string;
  /** Of the stored JSON. */
  bytes: number;
  session?: Session;
  problem?: Finding;
}

type Selected = [id: number, bytes: number, key: string, validity: number, entry?: unknown];

const sessionIn = (store: string, agentId: string, key: string, row: Session['row']): Session => ({
  key,
  agentId: agentOfKey(key) ?? agentId,
  store,
  row,
});

/** Later releases store only a run's outcome, so one that is under way has a start and nothing else. */
function withRunStatus(row: Row): Row {
  const { status, startedAt, endedAt = 0 } = row;
  return status === undefined && startedAt !== undefined && endedAt < startedAt ? { ...row, status: 'running' } : row;
}

export function selectRows(database: Database, agentId: string, from: string, ...parameters: Parameter[]): NodeRow[] {
  const validity = database.columnOrNull('session_nodes', 'entry_valid');
  // Put together as text, since json_array would parse each entry once more.
  const tuple = `concat('[', session_nodes.rowid, ',', ifnull(octet_length(entry_json), 0), ',', json_quote(session_key), ',',
    ifnull(${validity}, 0), iif(json_valid(entry_json), ',' || ${WITHOUT_BULK}, ''), ']')`;
  const sql = `SELECT ${asText('group_concat(tuple)')} AS json
    FROM (SELECT ${tuple} AS tuple FROM ${from})`;
  const selected: Selected[] = JSON.parse(
    `[${database.all<{ json: string | null }>(sql, ...parameters)[0]?.json ?? ''}]`,
  );
  const { file } = database;
  return selected.map(([id, bytes, key, validity, stored]) => {
    if (stored !== undefined && validity === NOT_AN_ENTRY) return { id, bytes, key };
    const row = parseRow(stored);
    const session = row && sessionIn(file, agentId, key, withRunStatus(row));
    if (session) return { id, bytes, key, session, problem: mistypedFields(stored, session) };
    if (database.isNewer()) {
      const { code, message, hint: fix } = newerForm(t`The row of ${key} may be`, t`that session is missing`);
      return { id, bytes, key, problem: { code, severity: 'error', message, fix, file, sessionKey: key } };
    }
    const text = { message: t`The row of ${key} is not a JSON object.`, fix: t`Run "openclaw doctor".` };
    return { id, bytes, key, problem: { code: 'corrupt-row', severity: 'error', ...text, file, sessionKey: key } };
  });
}

/** The rows with one of these keys or session ids, those that share a session id or a chat with them, and their children. */
export function selectRowsAbout(database: Database, agentId: string, names: readonly string[]): NodeRow[] {
  const namedBy = (column: string): string =>
    `SELECT session_key, current_session_id FROM ${lookUp('session_nodes', column, 'SELECT value FROM names')}`;
  const idsWhere = (column: string, ofNamed: string): string =>
    `SELECT DISTINCT session_nodes.rowid AS value
      FROM ${lookUp('session_nodes', column, `SELECT ${ofNamed} AS value FROM named`)}`;
  const children = database.has('session_nodes', 'spawned_by') ? `UNION ${idsWhere('spawned_by', 'session_key')}` : '';
  const ids = `WITH names AS (${LISTED}), named AS (${namedBy('session_key')} UNION ${namedBy('current_session_id')})
    ${idsWhere('current_session_id', 'current_session_id')} ${children}`;
  const rows = selectRows(database, agentId, lookUp('session_nodes', 'rowid', ids), JSON.stringify(names));
  const known = new Set(rows.map(({ id }) => id));
  const closings = new Set(rows.flatMap(({ key }) => closingIdOf(key) ?? []));
  // Only the index of keys is searched. The main session may be where a chat wrote before it had its own.
  const ofChat = `SELECT rowid AS value FROM session_nodes WHERE session_key LIKE ? OR session_key = ?`;
  const related = [...closings].flatMap((id) =>
    selectRows(database, agentId, lookUp('session_nodes', 'rowid', ofChat), `%:${id}`, `agent:${agentId}:main`),
  );
  return [...rows, ...related.filter(({ id }) => known.size < known.add(id).size)];
}

/** The newest rows, and those that share a session id with one: a cron job's outcome is in the row of its run. */
export function selectNewestRows(database: Database, agentId: string, count: number): NodeRow[] {
  const entriesOnly = database.has('session_nodes', 'entry_valid') ? `WHERE entry_valid != ${NOT_AN_ENTRY}` : '';
  const newest = `SELECT DISTINCT current_session_id AS value FROM
    (SELECT current_session_id FROM session_nodes ${entriesOnly} ORDER BY updated_at DESC LIMIT ?)`;
  return selectRows(database, agentId, lookUp('session_nodes', 'current_session_id', newest), count);
}

/** Every session with only its id and time. They stand in front of a row's bulk and in an index, so it is not read. */
export function selectOutlines(database: Database, agentId: string): Session[] {
  // The first term lets a partial index answer.
  const entriesOnly = database.has('session_nodes', 'entry_valid')
    ? `WHERE rowid NOT IN (SELECT rowid FROM session_nodes WHERE entry_valid != 1 AND entry_valid = ${NOT_AN_ENTRY})`
    : '';
  const ids = new Map(database.tuples<[number, string]>('rowid, current_session_id', 'session_nodes'));
  return database
    .tuples<[number, string, number]>('rowid, session_key, updated_at', `session_nodes ${entriesOnly}`)
    .map(([id, key, updatedAt]) => sessionIn(database.file, agentId, key, { sessionId: ids.get(id), updatedAt }));
}
