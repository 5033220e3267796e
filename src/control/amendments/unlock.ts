import path from 'node:path';
import type { Engine } from '../../engine/engine.ts';
import { t } from '../../model/language.ts';
import { MINUTE } from '../../model/time.ts';
import { fileVersion } from '../../storage/files.ts';
import { readLock } from '../../storage/locks.ts';
import { setAside } from '../../storage/write/files.ts';
import { lockedBy, withLock } from '../../storage/write/lock.ts';
import { changedMeanwhile, nothingToDo, type Prepared } from '../backend.ts';

/** A lock names its owner right after it is made. */
const NAMELESS_LOCK_MS = MINUTE;

export function unlock({ host }: Engine, file: string): Prepared {
  const lock = readLock(file);
  if (!lock) return nothingToDo(t`The lock is gone.`);
  if (lock.ownerAlive ?? Date.now() - lock.createdAt < NAMELESS_LOCK_MS)
    throw lockedBy(file.replace(/\.lock$/, ''), lock);
  const basis = fileVersion(file);
  return {
    effects: [
      t`Its owner is gone, so ${path.basename(file)} is renamed. Say no if a gateway on another machine or in a container uses this directory.`,
    ],
    basis,
    perform: () =>
      withLock(file, () => {
        host.assertNoGateway();
        if (fileVersion(file) !== basis) throw changedMeanwhile(file);
        return { status: 'done', note: t`The lock is now ${setAside(file)}.` };
      }),
  };
}
