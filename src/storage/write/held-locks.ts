import fs from 'node:fs';
import { Failure } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { unlessMissing } from '../../model/paths.ts';
import { BEAT_MS } from '../locks.ts';

// The locks that this process holds: it keeps their beat, and notices when one was taken while it stood still.

const REMOVE_AGAIN_MS = 250;

/** The text of each, by its file. */
const held = new Map<string, string>();
let timer: NodeJS.Timeout | undefined;
let beatAt = 0;

export class LockLost extends Failure {
  constructor(lock: string) {
    super('lock-lost', t`${lock} was taken over while this process stood still.`, t`Try again.`);
  }
}

const isStill = (lock: string, text: string): boolean => unlessMissing(() => fs.readFileSync(lock, 'utf8')) === text;

/** A long run of writes to a slow disk keeps timers from firing, so writers call this too. */
export function beatIfDue(): void {
  if (performance.now() - beatAt < BEAT_MS / 2) return;
  beatAt = performance.now();
  for (const [lock, text] of held) {
    try {
      if (isStill(lock, text)) fs.utimesSync(lock, new Date(), new Date());
    } catch {
      // The next write under that lock meets the same obstacle, and has someone to tell.
    }
  }
}

/** Calling it releases the lock. */
export interface HeldLock {
  (): void;
  isHeld(): boolean;
}

/** A lock left behind by a living process would never go stale, so one that cannot be removed now is removed later. */
function remove(lock: string, text: string): void {
  try {
    if (isStill(lock, text)) fs.rmSync(lock, { force: true });
  } catch {
    setTimeout(remove, REMOVE_AGAIN_MS, lock, text).unref();
  }
}

export function hold(lock: string, text: string): HeldLock {
  held.set(lock, text);
  timer ??= setInterval(beatIfDue, BEAT_MS).unref();
  const release = (): void => {
    if (held.get(lock) === text) held.delete(lock);
    if (held.size === 0) {
      clearInterval(timer);
      timer = undefined;
    }
    remove(lock, text);
  };
  return Object.assign(release, { isHeld: () => isStill(lock, text) });
}

export const isHeldHere = (lock: string): boolean => held.has(lock);

/** The last step before a file is changed under its lock. */
export function assertStillLocked(file: string): void {
  const lock = `${file}.lock`;
  const text = held.get(lock);
  if (text !== undefined && !isStill(lock, text)) throw new LockLost(lock);
}
