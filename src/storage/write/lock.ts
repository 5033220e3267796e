import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { asFailure, Refusal, systemCode } from '../../model/errors.ts';
import { SECOND } from '../../model/time.ts';
import { type LockInfo, readLock } from '../locks.ts';
import { startTimeOf } from '../processes.ts';
import { handOver, PRIVATE_FILE } from './files.ts';

export type Release = () => void;

/** A lock names its owner right after it is made. One that still does not was left by a crash. */
const UNSIGNED_MS = 5 * SECOND;
const PATIENCE_MS = 30 * SECOND;
const RETRY_MS = 10;
const REMOVE_AGAIN_MS = 250;

const isStale = (lock: LockInfo | undefined): boolean =>
  lock !== undefined && !(lock.ownerAlive ?? Date.now() - lock.createdAt < UNSIGNED_MS);

/** A lock left behind by a living process would never go stale, so one that cannot be removed now is removed later. */
function remove(lock: string): void {
  try {
    fs.rmSync(lock, { force: true });
  } catch {
    setTimeout(remove, REMOVE_AGAIN_MS, lock).unref();
  }
}

function create(file: string): Release | undefined {
  const release = (): void => remove(file);
  const payload = { pid: process.pid, createdAt: new Date().toISOString(), starttime: startTimeOf(process.pid) };
  try {
    fs.writeFileSync(file, JSON.stringify(payload, undefined, 2), { flag: 'wx', mode: PRIVATE_FILE });
    handOver(file);
    return release;
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return undefined;
    if ((error as NodeJS.ErrnoException).syscall !== 'open') release();
    throw asFailure(error, file);
  }
}

/** Takes `<file>.lock`, in OpenClaw's format, unless a living process has it. */
export function tryLock(file: string): Release | undefined {
  const lock = `${file}.lock`;
  const release = create(lock);
  if (release || !isStale(readLock(lock))) return release;
  // Removing a stale lock takes a lock too, or the slower of two processes would remove the other's new one.
  const releaseGuard = tryLock(lock);
  if (!releaseGuard) return undefined;
  try {
    if (isStale(readLock(lock))) fs.rmSync(lock, { force: true });
    return create(lock);
  } finally {
    releaseGuard();
  }
}

export function lockedBy(file: string, pid: number | undefined): Refusal {
  const message = `${file} is locked by ${pid ? `process ${pid}` : 'another process'}.`;
  return new Refusal('locked', message, 'Try again once that process has finished.');
}

export async function withLock<T>(file: string, work: () => T | Promise<T>, patienceMs = PATIENCE_MS): Promise<T> {
  const deadline = performance.now() + patienceMs;
  for (;;) {
    const release = tryLock(file);
    if (release) {
      try {
        return await work();
      } finally {
        release();
      }
    }
    if (performance.now() > deadline) throw lockedBy(file, readLock(`${file}.lock`)?.pid);
    await sleep(RETRY_MS);
  }
}
