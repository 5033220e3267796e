import { asFailure, Failure } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { NEWER, NEWER_WORDS } from '../../model/newer.ts';

export const DATABASE_BUSY = 'database-busy';

/** What a driver's error means. A database is called damaged only where SQLite says so. */
export function databaseFailure(error: unknown, file: string): Failure {
  if (error instanceof Failure || (error as NodeJS.ErrnoException).syscall) return asFailure(error, file);
  const cause = (error as Error).message;
  if (/locked|busy|locking protocol/i.test(cause)) {
    return new Failure(DATABASE_BUSY, t`${file} is locked by another program.`, t`Try again in a moment.`);
  }
  if (/no such (table|column)/.test(cause)) {
    const hint = t`Update clawscope. If OpenClaw was not upgraded, run "openclaw doctor".`;
    return new Failure(NEWER, t`${file} has a layout ${NEWER_WORDS} (${cause}).`, hint);
  }
  if (/disk image is malformed|malformed database schema|not a database|file is empty/.test(cause)) {
    const fix = t`Stop the gateway, then run "openclaw doctor" or restore the file from a backup.`;
    return new Failure('corrupt-store', t`${file} is damaged: ${cause}.`, fix);
  }
  if (/readonly database/.test(cause)) {
    const message = t`${file} holds a write that was interrupted, and only a writer can take that back.`;
    return new Failure('unfinished-write', message, t`Start the gateway, which does so. Keep the files beside it.`);
  }
  const hint = t`Check that it and its -wal, -shm and -journal files are readable, on a disk that supports locks.`;
  return new Failure('unreadable-file', t`${file} cannot be read: ${cause}.`, hint);
}
