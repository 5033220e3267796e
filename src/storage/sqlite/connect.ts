import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { SECOND } from '../../model/time.ts';
import { openSqlite, type SqliteHandle } from './driver.ts';
import { databaseVersion, linkTarget } from './places.ts';

export interface Approach {
  file: string;
  /** `log` and `journal` follow a writer through SQLite's own locks. The other two are for a database that nobody has open. */
  mode: 'log' | 'journal' | 'immutable' | 'copy';
  /** While this stays the same, an open connection stays right. */
  identity: string;
}

/** The byte of the header that is 1 for a rollback journal, and 2 for a write-ahead log. */
const JOURNAL_KIND_AT = 18;

/** Closing any descriptor drops this process's locks on the file, so this is not asked beside a live log. */
function hasRollbackJournal(file: string): boolean {
  const fd = fs.openSync(file, fs.constants.O_RDONLY | (fs.constants.O_NONBLOCK ?? 0));
  try {
    const byte = Buffer.alloc(1);
    fs.readSync(fd, byte, 0, 1, JOURNAL_KIND_AT);
    return byte[0] === 1;
  } finally {
    fs.closeSync(fd);
  }
}

/** How to open a database without creating its `-wal` and `-shm` files, and without missing what is in them. */
export function approachTo(named: string): Approach {
  const file = linkTarget(named);
  const { ino } = fs.statSync(file);
  const [log, index] = ['-wal', '-shm'].map((end) => fs.statSync(file + end, { throwIfNoEntry: false }));
  if (log && index) return { file, mode: 'log', identity: `${ino}:${log.ino}:${index.ino}` };
  if (!log?.size && hasRollbackJournal(file)) return { file, mode: 'journal', identity: `${ino}` };
  return { file, mode: log?.size ? 'copy' : 'immutable', identity: databaseVersion(file) };
}

const uriOf = (file: string, query = ''): string => `${pathToFileURL(file).href}?mode=ro${query}`;

const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Lets synchronous work finish before a signal ends the process. */
function uninterrupted<T>(work: () => T): T {
  const release = (signal?: NodeJS.Signals): void => {
    for (const one of ENDING_SIGNALS) process.off(one, release);
    if (signal && process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  for (const signal of ENDING_SIGNALS) process.prependListener(signal, release);
  try {
    return work();
  } finally {
    setTimeout(release, SECOND).unref();
  }
}

/** A log without its index cannot be read in place. The copy is unlinked once open: it holds credentials too. */
function connectToCopy(file: string): SqliteHandle {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'clawscope-'));
  const remove = (): void => fs.rmSync(directory, { recursive: true, force: true });
  let connection: SqliteHandle | undefined;
  try {
    const copy = path.join(directory, 'copy.sqlite');
    for (const end of ['', '-wal']) fs.copyFileSync(file + end, copy + end, fs.constants.COPYFILE_FICLONE);
    connection = openSqlite(uriOf(copy));
    connection.exec('PRAGMA schema_version');
    return connection;
  } finally {
    try {
      remove();
    } catch {
      // Windows removes no file that is open.
      process.once('exit', () => {
        try {
          connection?.close();
        } finally {
          remove();
        }
      });
    }
  }
}

export function connect({ file, mode }: Approach): SqliteHandle {
  // SQLite's own error would say neither which file it cannot read, nor why.
  for (const one of ['', '-wal', '-shm', '-journal'].map((end) => file + end)) {
    if (one === file || (mode !== 'immutable' && fs.existsSync(one))) fs.accessSync(one, fs.constants.R_OK);
  }
  if (mode === 'copy') return uninterrupted(() => connectToCopy(file));
  // SQLite would take it for a new database.
  if (mode === 'immutable' && fs.statSync(file).size === 0) throw new Error('the file is empty');
  return openSqlite(uriOf(file, mode === 'immutable' ? '&immutable=1' : '&readonly_shm=1'));
}
