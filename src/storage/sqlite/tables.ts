import path from 'node:path';
import { type PromptReport, promptReportParser, REPORT_FIELDS } from '../../model/prompt-report.ts';
import type { StoreTables } from '../../model/source.ts';
import { breathe } from '../../model/time.ts';
import type { Database } from './database.ts';
import { asText } from './driver.ts';
import { lookUp } from './lookup.ts';

const MEASURED_ROWS = 2000;
const REPORTED_ROWS = 200;

// The tables of credentials are left alone, even for their size.
const MEASURABLE = `SELECT ${asText('name')} AS name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'auth%'
  AND name NOT LIKE 'sqlite%' AND sql NOT LIKE 'CREATE VIRTUAL%' AND sql NOT LIKE '%WITHOUT ROWID%'`;

const SNAPSHOTS = 'session_entry_snapshots';
const UPDATED = 'SELECT rowid AS id FROM session_nodes WHERE updated_at >= ?';

const hasSnapshots = (database: Database): boolean => database.has(SNAPSHOTS, 'session_key', 'field', 'value_json');

/** The bulky fields of a row, where a release keeps them apart. They win over those in the row. */
export function querySnapshots(database: Database, key: string): object {
  const sql = `SELECT ${asText('field')} AS field, ${asText('value_json')} AS json FROM ${SNAPSHOTS}
    WHERE session_key = ? AND json_valid(value_json)`;
  const rows = hasSnapshots(database) ? database.all<{ field: string; json: string }>(sql, key) : [];
  return Object.fromEntries(rows.map(({ field, json }) => [field, JSON.parse(json)]));
}

function reportsQuery(database: Database): string {
  const fieldsOf = (column: string, root: string): string =>
    `CASE WHEN json_valid(${column}) THEN json_extract(${column}, ${REPORT_FIELDS.map((field) => `'${root}.${field}'`)}) END`;
  const apart = hasSnapshots(database)
    ? `(SELECT ${fieldsOf('value_json', '$')} FROM ${SNAPSHOTS} s
        WHERE s.session_key = session_nodes.session_key AND field = 'systemPromptReport')`
    : 'NULL';
  return `SELECT ${asText('session_key')} AS key,
      ${asText(`coalesce(${apart}, ${fieldsOf('entry_json', '$.systemPromptReport')})`)} AS json
    FROM ${lookUp('session_nodes', 'rowid')}`;
}

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export async function queryPromptReports(
  database: Database,
  since: number,
  signal?: AbortSignal,
): Promise<Map<string, PromptReport | undefined>> {
  const reports = new Map<string, PromptReport | undefined>();
  const parse = promptReportParser();
  const ids = database.all<{ id: number }>(UPDATED, since).map(({ id }) => id);
  for (let start = 0; start < ids.length; start += REPORTED_ROWS) {
    database.shareTransaction();
    const rows = database.all<{ key: string; json: string | null }>(
      reportsQuery(database),
      `[${ids.slice(start, start + REPORTED_ROWS)}]`,
    );
    for (const { key, json } of rows) reports.set(key, parse(json ?? ''));
    await breathe(signal);
  }
  return reports;
}

export class DatabaseTables implements StoreTables {
  readonly replaces: string;

  constructor(
    private readonly database: Database,
    readonly directory: string,
  ) {
    this.replaces = path.join(directory, 'sessions.json');
  }

  holds(sessionId: string): boolean {
    const { database } = this;
    if (!database.has('session_windows', 'session_id')) return false;
    return database.all('SELECT 1 AS found FROM session_windows WHERE session_id = ?', sessionId).length > 0;
  }

  async sizes(only?: readonly string[], signal?: AbortSignal): Promise<Map<string, number>> {
    const sizes = new Map<string, number>();
    const tables = this.database.exists() ? this.database.all<{ name: string }>(MEASURABLE) : [];
    for (const { name } of tables) if (!only || only.includes(name)) sizes.set(name, await this.sizeOf(name, signal));
    return sizes;
  }

  /** SQLite knows a value's length without reading it, so this is quick even for gigabytes. */
  private async sizeOf(table: string, signal?: AbortSignal): Promise<number> {
    const { database } = this;
    const columns = database.all<{ name: string }>(`SELECT ${asText('name')} AS name FROM pragma_table_info(?)`, table);
    const length = columns.map(({ name }) => `coalesce(octet_length(${quoted(name)}), 0)`).join(' + ');
    const page = `SELECT count(*) AS count, total(size) AS bytes, CAST(max(id) AS TEXT) AS last FROM
      (SELECT rowid AS id, ${length} AS size FROM ${quoted(table)} WHERE rowid > CAST(? AS INTEGER)
       ORDER BY rowid LIMIT ${MEASURED_ROWS})`;
    let total = 0;
    for (let after = '-1'; ; await breathe(signal)) {
      const [row] = database.all<{ count: number; bytes: number; last: string }>(page, after);
      total += row?.bytes ?? 0;
      if (row?.count !== MEASURED_ROWS) return total;
      after = row.last;
    }
  }
}
