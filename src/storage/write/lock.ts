import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { asFailure, Refusal, systemCode } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { SECOND } from '../../model/time.ts';
import { BEAT_MS, type LockInfo, readLock, SILENT_MS } from '../locks.ts';
import { ownPidSpace, processState } from '../processes.ts';
import { handOver, PRIVATE_FILE } from './files.ts';
import { beatIfDue, type HeldLock, hold, isHeldHere } from './held-locks.ts';

export type Release = () => void;

/**
 * What it takes to get a lock away from a process that still exists. `never` is for a lock around a write, which
 * the process may be in the middle of. The others are for a lock whose owner checks it before each write.
 */
type Takeover = 'never' | 'once-silent' | 'once-stopped';

/** A lock names its owner right after it is made. One that still does not was left by a crash. */
const UNSIGNED_MS = 5 * SECOND;
/** The clock may have jumped, so a lock that looks silent is watched for this long too. */
const WATCH_MS = 4 * BEAT_MS;
const MOST_WATCHED = 10_000;
const PATIENCE_MS = 30 * SECOND;
const RETRY_MS = 10;
/** After holding a lock for this long, one piece of work after another, a process lets the others have a go. */
const STREAK_MS = 250;

const watched = new Map<string, { seen: string; since: number }>();

/** For how long this process has seen no beat, by a clock that never jumps. */
function unchangedFor({ file, text, beatAt }: LockInfo): number {
  const [seen, known] = [`${beatAt} ${text}`, watched.get(file)];
  if (known?.seen === seen) return performance.now() - known.since;
  if (watched.size >= MOST_WATCHED) watched.clear();
  watched.set(file, { seen, since: performance.now() });
  return 0;
}

export function isAbandoned(lock: LockInfo | undefined, takeover: Takeover = 'never'): boolean {
  if (!lock || isHeldHere(lock.file)) return false;
  if (lock.pid === undefined) return Math.abs(Date.now() - lock.createdAt) >= UNSIGNED_MS;
  if (lock.isCertain && !lock.ownerAlive) return true;
  if (lock.beatAt === undefined || (lock.isCertain && takeover === 'never')) return false;
  if (lock.isStopped && takeover === 'once-stopped') return true;
  return unchangedFor(lock) >= (lock.isSilent ? WATCH_MS : SILENT_MS);
}

let identity: object | undefined;

function create(file: string): HeldLock | undefined {
  identity ??= { starttime: processState(process.pid)?.startTime, pidSpace: ownPidSpace() };
  const payload = { pid: process.pid, createdAt: new Date().toISOString(), ...identity, id: randomUUID() };
  const text = JSON.stringify(payload, undefined, 2);
  try {
    fs.writeFileSync(file, text, { flag: 'wx', mode: PRIVATE_FILE });
    handOver(file);
    watched.delete(file);
    return hold(file, text);
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return undefined;
    if ((error as NodeJS.ErrnoException).syscall !== 'open') fs.rmSync(file, { force: true });
    throw asFailure(error, file);
  }
}

/** Takes `<file>.lock`, in OpenClaw's format, unless a living process has it. */
export function tryLock(file: string, takeover?: Takeover): HeldLock | undefined {
  beatIfDue();
  const lock = `${file}.lock`;
  if (isHeldHere(lock)) return undefined;
  const release = create(lock);
  if (release || !isAbandoned(readLock(lock), takeover)) return release;
  // Removing a stale lock takes a lock too, or the slower of two processes would remove the other's new one.
  const releaseGuard = tryLock(lock);
  if (!releaseGuard) return undefined;
  try {
    if (isAbandoned(readLock(lock), takeover)) fs.rmSync(lock, { force: true });
    return create(lock);
  } finally {
    releaseGuard();
  }
}

export const LOCKED = 'locked';

export function lockedBy(file: string, { pid, isStopped }: Partial<LockInfo> = {}): Refusal {
  const message = t`${file} is locked by ${pid ? t`process ${pid}` : t`another process`}${isStopped ? t`, which is suspended` : ''}.`;
  const hint = isStopped
    ? t`Let it go on (fg, or kill -CONT ${pid}) or end it, and try again.`
    : t`Try again once that process has finished.`;
  return new Refusal(LOCKED, message, hint);
}

/** This process's work on one file, which takes turns in memory and not at the lock. */
interface Line {
  last?: Promise<void>;
  /** When the lock last changed hands. Patience is for a lock that is stuck, not for one in demand. */
  movedAt: number;
  streakSince: number;
  holder?: string;
}

const lines = new Map<string, Line>();

async function waitFor(file: string, line: Line, askedAt: number, patienceMs: number): Promise<HeldLock> {
  for (;;) {
    const lock = readLock(`${file}.lock`);
    if (lock?.text !== line.holder) Object.assign(line, { holder: lock?.text, movedAt: performance.now() });
    const waited = performance.now() - Math.max(askedAt, line.movedAt);
    if (waited > (lock?.isStopped ? WATCH_MS : patienceMs)) throw lockedBy(file, lock);
    await sleep(RETRY_MS);
    line.streakSince = performance.now();
    const release = tryLock(file);
    if (release) return release;
  }
}

export async function withLock<T>(file: string, work: () => T | Promise<T>, patienceMs = PATIENCE_MS): Promise<T> {
  const askedAt = performance.now();
  const line = lines.get(file) ?? { movedAt: askedAt, streakSince: askedAt };
  lines.set(file, line);
  const ahead = line.last;
  let letNextIn = (): void => {};
  const finished = new Promise<void>((resolve) => {
    letNextIn = resolve;
  });
  line.last = finished;
  try {
    if (ahead) await ahead;
    if (ahead && performance.now() - line.streakSince > STREAK_MS) {
      await sleep(2 * RETRY_MS);
      line.streakSince = performance.now();
    }
    const release = tryLock(file) ?? (await waitFor(file, line, askedAt, patienceMs));
    try {
      return await work();
    } finally {
      release();
    }
  } finally {
    if (line.last === finished) lines.delete(file);
    letNextIn();
  }
}
