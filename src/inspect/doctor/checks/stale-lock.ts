import path from 'node:path';
import { MINUTE, roughDuration } from '../../../model/time.ts';
import { transcriptPath } from '../../../storage/jsonl/names.ts';
import { readLock } from '../../../storage/locks.ts';
import type { StateCheck } from '../check.ts';

const STALE_AFTER_MS = 30 * MINUTE;

export const staleLock: StateCheck = ({ installation: { sessions }, directories, now }) =>
  [...directories].flatMap(([directory, names]) =>
    names
      .filter((name) => name.endsWith('.lock'))
      .flatMap((name) => {
        const lock = readLock(path.join(directory, name));
        if (!lock || (lock.ownerAlive !== false && now - lock.createdAt <= STALE_AFTER_MS)) return [];
        const locked = sessions.find(
          ({ store, key, row }) =>
            (name.includes(row.sessionId ?? '') || row.sessionFile?.endsWith(name.slice(0, -'.lock'.length))) &&
            `${transcriptPath(store, key, row)}.lock` === lock.file,
        );
        const owner =
          lock.pid === undefined
            ? 'names no owner'
            : `belongs to process ${lock.pid}, which ${lock.ownerAlive ? 'still runs' : 'is gone'}`;
        return {
          code: 'stale-lock',
          severity: 'warning',
          message: `A lock taken ${roughDuration(now - lock.createdAt)} ago ${owner}. Writers may wait for it and time out.`,
          fix: lock.ownerAlive
            ? 'If that process is a gateway that hangs, restart it. Then remove the lock file.'
            : 'Remove the lock file, unless a gateway on another machine or in a container uses this directory.',
          sessionKey: locked?.key,
          file: lock.file,
        };
      }),
  );
