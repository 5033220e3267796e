import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { asFailure, Failure } from '../../model/errors.ts';
import type { Unsubscribe } from '../../model/source.ts';
import { decode, fileVersion } from '../files.ts';
import { asBuffer, type Bytes, openSqlite, type Parameter, type SqliteHandle, type Statement } from './driver.ts';
import { databaseVersion } from './version.ts';

export const BUSY = 'database-busy';
const BUSY_TIMEOUT_MS = 250;
const POLL_MS = 100;

interface Approach {
  /** `shared` follows a writer through its log. The other two are snapshots. */
  mode: 'shared' | 'immutable' | 'copy';
  /** While this stays the same, an open connection stays right. */
  identity: string;
}

/** How to open a database without creating its `-wal` and `-shm` files, and without missing what is in them. */
function approachTo(file: string): Approach {
  const [main, log, index] = ['', '-wal', '-shm'].map((end) => fs.statSync(file + end, { throwIfNoEntry: false }));
  if (main && log && index) return { mode: 'shared', identity: `${main.ino}:${log.ino}:${index.ino}` };
  return { mode: log?.size ? 'copy' : 'immutable', identity: databaseVersion(file) };
}

const uriOf = (file: string, query = ''): string => `${pathToFileURL(file).href}?mode=ro${query}`;

/** A log without its index cannot be read in place. The copy is unlinked once open: it holds credentials too. */
function connectToCopy(file: string): SqliteHandle {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'clawscope-'));
  try {
    const copy = path.join(directory, 'copy.sqlite');
    for (const end of ['', '-wal']) fs.copyFileSync(file + end, copy + end);
    const connection = openSqlite(uriOf(copy));
    connection.exec('PRAGMA schema_version');
    return connection;
  } finally {
    fs.rm(directory, { recursive: true, force: true }, () => {});
  }
}

function explain(error: unknown, file: string): Failure {
  if (error instanceof Failure || (error as NodeJS.ErrnoException).syscall) return asFailure(error, file);
  const cause = (error as Error).message;
  if (/locked|busy/i.test(cause)) {
    return new Failure(BUSY, `${file} is locked by another program.`, 'Try again in a moment.');
  }
  if (/no such (table|column)/.test(cause)) {
    const hint = 'If OpenClaw was upgraded, update clawscope. Otherwise run "openclaw doctor".';
    return new Failure('unknown-schema', `${file} has a layout that is not known (${cause}).`, hint);
  }
  const fix = 'Stop the gateway, then run "openclaw doctor" or restore the file from a backup.';
  return new Failure('corrupt-store', `${file} is damaged: ${cause}.`, fix);
}

interface Opened extends Approach {
  connection: SqliteHandle;
  statements: Map<string, Statement>;
  columns: Map<string, Set<string>>;
  /** Each connection counts `data_version` from the start, so it takes this to tell two of them apart. */
  filesAtOpening: string;
  dataVersion?: number;
}

/** A database that can only be read. Each query is a transaction of its own, so none stays open. */
export class Database {
  private opened?: Opened;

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

  /** Rows of numbers and bytes. */
  undecoded<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    try {
      const { connection, statements } = this.open();
      const statement = statements.get(sql) ?? connection.prepare(sql);
      statements.set(sql, statement);
      return statement.all(...parameters) as Row[];
    } catch (error) {
      this.close();
      throw explain(error, this.file);
    }
  }

  /** Tables and columns are added without a new schema version, so they are asked for by name. */
  has(table: string, ...wanted: string[]): boolean {
    const columns =
      this.opened?.columns.get(table) ??
      new Set(this.all<{ name: string }>('SELECT name FROM pragma_table_info(?)', table).map(({ name }) => name));
    if (columns.size > 0) this.opened?.columns.set(table, columns);
    return columns.size > 0 && wanted.every((name) => columns.has(name));
  }

  /** For a query that can do without the column. */
  columnOrNull(table: string, column: string): string {
    return this.has(table, column) ? column : 'NULL';
  }

  schema(): number {
    return this.all<{ user_version: number }>('PRAGMA user_version')[0]?.user_version ?? 0;
  }

  /** Differs after every commit by another process, and when the file is replaced. */
  version(): string {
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

  close(): void {
    this.opened?.connection.close();
    this.opened = undefined;
  }

  private open(): Opened {
    const approach = approachTo(this.file);
    if (this.opened?.identity === approach.identity) return this.opened;
    this.close();
    // SQLite's own error would not say which of the two is wrong, the path or the permissions.
    fs.accessSync(this.file, fs.constants.R_OK);
    const [{ mode }, filesAtOpening] = [approach, databaseVersion(this.file)];
    // SQLite would take it for a new database.
    if (mode === 'immutable' && fs.statSync(this.file).size === 0) throw new Error('the file is empty');
    const connection =
      mode === 'copy'
        ? connectToCopy(this.file)
        : openSqlite(uriOf(this.file, mode === 'shared' ? '' : '&immutable=1'));
    this.opened = { ...approach, filesAtOpening, connection, statements: new Map(), columns: new Map() };
    connection.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    return this.opened;
  }
}

/** Calls `onChange` whenever `read` gives something new, and at the first look, to catch up. */
export function poll(read: () => string, onChange: () => void): Unsubscribe {
  let seen: string | undefined;
  const timer = setInterval(() => {
    const before = seen;
    seen = read();
    if (seen !== before) onChange();
  }, POLL_MS);
  return () => clearInterval(timer);
}
