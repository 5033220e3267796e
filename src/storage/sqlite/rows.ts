import { asFailure } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import { parseRow, type Session } from '../../model/session.ts';
import type { Listing } from '../../model/source.ts';
import { breathe } from '../../model/time.ts';
import { agentOfKey } from '../../rules/keys.ts';
import { BUSY, type Database } from './database.ts';
import { asText } from './driver.ts';

const NEWEST_KNOWN_SCHEMA = 23;
const PAGE_ROWS = 100;
const ALWAYS_REREAD = 50;
/** `entry_valid` of a node that only keeps old transcripts together. */
const NOT_AN_ENTRY = -1;

// These columns come before the bulk of a row, so SQLite never has to read past it.
const PAGE = `SELECT rowid AS id, ${asText('session_key')} AS key,
    hex(current_session_id) || ':' || octet_length(entry_json) AS stamp
  FROM session_nodes WHERE rowid > ? ORDER BY rowid LIMIT ${PAGE_ROWS}`;
const LATEST = `SELECT rowid AS id, updated_at AS updatedAt FROM session_nodes
  ORDER BY updated_at DESC LIMIT ${ALWAYS_REREAD}`;
const UPDATED_SINCE = 'SELECT rowid AS id FROM session_nodes WHERE updated_at > ?';
const WITHOUT_BULK = `json_replace(entry_json, '$.skillsSnapshot', json('{}'), '$.systemPromptReport', json('{}'))`;

const entriesSql = (database: Database): string =>
  `SELECT rowid AS id, ${database.columnOrNull('session_nodes', 'entry_valid')} AS validity,
    CASE WHEN json_valid(entry_json) THEN ${asText(WITHOUT_BULK)} END AS json
  FROM session_nodes WHERE rowid IN (SELECT value FROM json_each(?))`;

type Node = { id: number; key: string; stamp: string };
type StoredEntry = { id: number; validity: number | null; json: string | null };
type ReadRow = { stamp: string; json?: string; session?: Session; problem?: Finding };

const sameItems = <T>(a: T[], b: T[], isSame: (one: T, other?: T) => boolean): boolean =>
  a.length === b.length && a.every((item, index) => isSame(item, b[index]));

/** Lists `session_nodes`. A gateway commits many times a turn, so only rows that may have changed are read again. */
export class RowReader {
  private rows = new Map<string, ReadRow>();
  private newestUpdate = Number.MAX_SAFE_INTEGER;
  private listing: Listing = { sessions: [], problems: [] };

  constructor(
    private readonly database: Database,
    private readonly agentId: string,
  ) {}

  /** The same object as last time if nothing differs. Rows that lie before any damage are still listed. */
  async list(): Promise<Listing> {
    const { file } = this.database;
    let rows = new Map<string, ReadRow>();
    const problems: Finding[] = [];
    try {
      if (this.database.exists()) {
        problems.push(...this.schemaWarning());
        await this.readInto(rows);
      }
    } catch (error) {
      const { code, message, hint: fix } = asFailure(error, file);
      // A lock passes, and the sessions should not blink away meanwhile.
      if (code === BUSY) rows = this.rows;
      const isDamaged = code === 'corrupt-store';
      problems.unshift({ code: isDamaged ? code : 'unreadable-file', severity: 'error', message, fix, file });
    }
    this.rows = rows;
    const sessions: Session[] = [];
    for (const { session, problem } of rows.values()) {
      if (session) sessions.push(session);
      if (problem) problems.push(problem);
    }
    const isUnchanged =
      sameItems(sessions, this.listing.sessions, Object.is) &&
      sameItems(problems, this.listing.problems, (one, other) => one.message === other?.message);
    if (!isUnchanged) this.listing = { sessions, problems };
    return this.listing;
  }

  private schemaWarning(): Finding[] {
    const { file } = this.database;
    const version = this.database.schema();
    if (version <= NEWEST_KNOWN_SCHEMA) return [];
    const message = `${file} has schema ${version}, and ${NEWEST_KNOWN_SCHEMA} is the newest known: some of it may be missed.`;
    return [{ code: 'newer-schema', severity: 'warning', message, fix: 'Update clawscope.', file }];
  }

  private async readInto(rows: Map<string, ReadRow>): Promise<void> {
    const { database } = this;
    const latest = database.all<{ id: number; updatedAt: number }>(LATEST);
    const updated = database.all<{ id: number }>(UPDATED_SINCE, this.newestUpdate);
    const touched = new Set([...latest, ...updated].map(({ id }) => id));
    const sql = entriesSql(database);
    for (let after: number | undefined = 0; after !== undefined; await breathe()) {
      const page: Node[] = database.all<Node>(PAGE, after);
      const stale = page.filter(({ id, key, stamp }) => touched.has(id) || this.rows.get(key)?.stamp !== stamp);
      const stored = stale.length > 0 ? database.all<StoredEntry>(sql, `[${stale.map(({ id }) => id)}]`) : [];
      const entries = new Map(stored.map((entry) => [entry.id, entry]));
      for (const node of page) {
        const entry = entries.get(node.id);
        const row = entry ? this.parse(node, entry) : this.rows.get(node.key);
        if (row) rows.set(node.key, row);
      }
      after = page.at(-1)?.id;
    }
    this.newestUpdate = latest[0]?.updatedAt ?? 0;
  }

  private parse({ key, stamp }: Node, entry: StoredEntry): ReadRow {
    const store = this.database.file;
    const json = entry.json ?? undefined;
    if (json && entry.validity === NOT_AN_ENTRY) return { stamp };
    const known = this.rows.get(key);
    if (known && json && known.json === json) return { ...known, stamp };
    const row = parseRow(json && JSON.parse(json));
    if (row) return { stamp, json, session: { key, agentId: agentOfKey(key) ?? this.agentId, store, row } };
    const text = { message: `The row of ${key} is not a JSON object.`, fix: 'Run "openclaw doctor".' };
    return { stamp, problem: { code: 'corrupt-row', severity: 'error', ...text, file: store, sessionKey: key } };
  }
}
