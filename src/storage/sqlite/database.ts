import fs from 'node:fs';
import { asFailure, Failure } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { isUnchecked } from '../../model/release.ts';
import { STORE_ELSEWHERE } from '../../model/source.ts';
import { elapsedMs } from '../../model/time.ts';
import { decode, fileVersion } from '../files.ts';
import { type Approach, approachTo, connect } from './connect.ts';
import {
  asBuffer,
  asText,
  type Bytes,
  hasBuiltInDriver,
  type Parameter,
  type SqliteHandle,
  type Statement,
} from './driver.ts';
import { DATABASE_BUSY, databaseFailure } from './failures.ts';
import { databaseVersion } from './places.ts';

/** A commit on a network disk can take this long. A lock that outlasts it is not waited for again. */
const LOCK_WAIT_MS = { first: 1500, later: 10 };
/** A scan makes thousands of queries, and looking at the files costs more than one of them. `version` always looks. */
const RECHECK_MS = 500;

interface Opened extends Approach {
  connection: SqliteHandle;
  statements: Map<string, Statement>;
  columns: Map<string, Set<string>>;
  /** Each connection counts `data_version` from the start, so it takes this to tell two of them apart. */
  filesAtOpening: string;
  dataVersion?: number;
  /** Ends the transaction that a scan's queries share. */
  sharing?: NodeJS.Immediate;
}

/** A database that can only be read. No transaction outlasts a turn of the event loop, so none holds a writer up. */
export class Database {
  private opened?: Opened;
  private checkedAt = -Infinity;
  private isLocked = false;

  constructor(readonly file: string) {}

  exists(): boolean {
    return fs.existsSync(this.file);
  }

  /** Rows of numbers and text. Select stored text with `asText`. */
  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    const rows = this.undecoded<Record<string, unknown>>(sql, ...parameters);
    for (const row of rows) {
      for (const [name, value] of Object.entries(row)) {
        if (value && typeof value === 'object') row[name] = decode(asBuffer(value as Bytes));
      }
    }
    return rows as Row[];
  }

  /** Many small rows as arrays. They cross from the driver as one text, which is several times faster. */
  tuples<Tuple extends unknown[]>(columns: string, from: string, ...parameters: Parameter[]): Tuple[] {
    const names = columns.split(', ').map((_, index) => `c${index}`);
    const sql = `WITH selected(${names}) AS (SELECT ${columns} FROM ${from})
      SELECT ${asText(`json_group_array(json_array(${names}))`)} AS json FROM selected`;
    return JSON.parse(this.all<{ json: string }>(sql, ...parameters)[0]?.json ?? '[]');
  }

  /** Rows of numbers and bytes. */
  undecoded<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    try {
      const opened = this.open();
      const statement = opened.statements.get(sql) ?? opened.connection.prepare(sql);
      opened.statements.set(sql, statement);
      const rows = statement.all(...parameters) as Row[];
      if (this.isLocked) this.noteLocked(false);
      return rows;
    } catch (error) {
      const failure = databaseFailure(error, this.file);
      if (failure.code === DATABASE_BUSY) {
        this.noteLocked(true);
        throw failure;
      }
      // A writer that started meanwhile makes a snapshot look damaged.
      const wasOvertaken =
        this.opened && this.opened.mode === 'immutable' && this.opened.identity !== databaseVersion(this.file);
      this.close();
      if (wasOvertaken) return this.undecoded(sql, ...parameters);
      throw failure;
    }
  }

  /** The queries until the next turn of the event loop share a transaction. Beside a log, beginning one costs more than most queries. */
  shareTransaction(): void {
    const { opened } = this;
    if (opened?.mode !== 'log' || opened.sharing) return;
    opened.connection.exec('BEGIN');
    opened.sharing = setImmediate(() => this.endTransaction());
  }

  private endTransaction(): void {
    const { opened } = this;
    if (!opened?.sharing) return;
    clearImmediate(opened.sharing);
    opened.sharing = undefined;
    try {
      opened.connection.exec('COMMIT');
    } catch {
      // An error has ended it already, and was reported by the query that met it.
    }
  }

  /** Tables and columns are added without a new schema version, so they are asked for by name. */
  has(table: string, ...wanted: string[]): boolean {
    const columns =
      this.opened?.columns.get(table) ??
      new Set(this.all<{ name: string }>('SELECT name FROM pragma_table_info(?)', table).map(({ name }) => name));
    this.opened?.columns.set(table, columns);
    return columns.size > 0 && wanted.every((name) => columns.has(name));
  }

  /** For a query that can do without the column. */
  columnOrNull(table: string, column: string): string {
    return this.has(table, column) ? column : 'NULL';
  }

  schema(): number {
    return this.all<{ user_version: number }>('PRAGMA user_version')[0]?.user_version ?? 0;
  }

  /** The release of OpenClaw that last set it up. */
  release(): string | undefined {
    if (!this.has('schema_meta', 'meta_key', 'app_version')) return undefined;
    const sql = `SELECT ${asText('app_version')} AS release FROM schema_meta WHERE meta_key = 'primary'`;
    return this.all<{ release: string | null }>(sql)[0]?.release ?? undefined;
  }

  /** A later release than any that was checked has written it. That decides nothing but what to call the unreadable. */
  isNewer(): boolean {
    return isUnchecked(this.release());
  }

  /** The engine, such as PostgreSQL, to which OpenClaw has moved this store. Only a note of that is left here. */
  movedTo(): string | undefined {
    if (!this.has('openclaw_engine_anchor')) return undefined;
    const engine = asText(this.columnOrNull('openclaw_engine_anchor', 'engine'));
    const [anchor] = this.all<{ name: string | null }>(`SELECT ${engine} AS name FROM openclaw_engine_anchor`);
    return /^postgres/i.test(anchor?.name ?? '') ? 'PostgreSQL' : t`another kind of database`;
  }

  /** Differs after every commit by another process, and when the file is replaced. */
  version(): string {
    this.checkedAt = -Infinity;
    return this.polledVersion();
  }

  /** The same at a fraction of the cost, but half a second late for a writer that starts or a file that is replaced. */
  polledVersion(): string {
    this.endTransaction();
    try {
      const [row] = this.all<{ data_version: number }>('PRAGMA data_version');
      const opened = this.opened as Opened;
      // The commit may have been a migration.
      if (opened.dataVersion !== row?.data_version) opened.columns.clear();
      opened.dataVersion = row?.data_version;
      return `${opened.filesAtOpening} ${opened.dataVersion}`;
    } catch (error) {
      return `${fileVersion(this.file)} ${asFailure(error).code}`;
    }
  }

  /** While this stays the same, so does what each rowid stands for. A VACUUM or a migration changes it. */
  epoch(): string {
    const [row] = this.all<{ schema_version: number }>('PRAGMA schema_version');
    return `${this.opened?.filesAtOpening} ${row?.schema_version}`;
  }

  /**
   * A second thread would make a second copy, and its look at a header would drop this one's locks on a rollback
   * journal. libsql is not known to survive the end of a thread.
   */
  allowsThreads(): boolean {
    const { mode } = this.opened ?? {};
    return !this.exists() || (hasBuiltInDriver() && (mode === 'immutable' || mode === 'log'));
  }

  close(): void {
    this.endTransaction();
    this.opened?.connection.close();
    this.opened = undefined;
  }

  private noteLocked(isLocked: boolean): void {
    this.isLocked = isLocked;
    this.opened?.connection.exec(`PRAGMA busy_timeout = ${isLocked ? LOCK_WAIT_MS.later : LOCK_WAIT_MS.first}`);
  }

  private open(): Opened {
    if (this.opened && elapsedMs() - this.checkedAt < RECHECK_MS) return this.opened;
    const approach = approachTo(this.file);
    this.checkedAt = elapsedMs();
    if (this.opened?.identity === approach.identity) return this.opened;
    this.close();
    const filesAtOpening = databaseVersion(this.file);
    const connection = connect(approach);
    this.opened = { ...approach, filesAtOpening, connection, statements: new Map(), columns: new Map() };
    this.noteLocked(this.isLocked);
    return this.opened;
  }
}

export function requireHere(database: Database): void {
  const engine = database.movedTo();
  if (!engine) return;
  const message = t`What ${database.file} held is in ${engine}, and only the gateway can read it there.`;
  throw new Failure(STORE_ELSEWHERE, message, t`Start the gateway, or name it with --gateway.`);
}
