import path from 'node:path';
import { asFailure } from '../../../model/errors.ts';
import type { Finding } from '../../../model/finding.ts';
import type { Session } from '../../../model/session.ts';
import { roughDuration } from '../../../model/time.ts';
import { type Installation, transcriptOf } from '../../../storage/installation.ts';
import { readLock } from '../../../storage/locks.ts';
import { LONGEST_RUN_MS, type StateCheck, type Survey } from '../check.ts';

const SUFFIX = '.lock';

function sessionLockedBy(lock: string, installation: Installation): Session | undefined {
  const file = lock.slice(0, -SUFFIX.length);
  const name = path.basename(file);
  // Comparing names first spares building a path for every row.
  return installation.sessions.find(
    (session) =>
      (name.includes(session.row.sessionId ?? '') || session.row.sessionFile?.endsWith(name)) &&
      transcriptOf(installation, session).file === file,
  );
}

function examineLock(file: string, { installation, now }: Survey): Finding[] {
  const lock = readLock(file);
  if (!lock || (lock.ownerAlive !== false && now - lock.createdAt <= LONGEST_RUN_MS)) return [];
  const { pid, ownerAlive, createdAt } = lock;
  const owner =
    pid === undefined ? 'names no owner' : `belongs to process ${pid}, which ${ownerAlive ? 'still runs' : 'is gone'}`;
  return [
    {
      code: 'stale-lock',
      severity: 'warning',
      message: `A lock taken ${roughDuration(now - createdAt)} ago ${owner}. Writers may wait for it and time out.`,
      fix: ownerAlive
        ? 'If that process is a gateway that hangs, restart it. Then remove the lock file.'
        : 'Remove the lock file, unless a gateway on another machine or in a container uses this directory.',
      sessionKey: sessionLockedBy(file, installation)?.key,
      file,
    },
  ];
}

export const staleLock: StateCheck = (survey) =>
  [...survey.directories]
    .flatMap(([directory, names]) =>
      names.filter((name) => name.endsWith(SUFFIX)).map((name) => path.join(directory, name)),
    )
    .flatMap((file) => {
      try {
        return examineLock(file, survey);
      } catch (error) {
        const { message, hint: fix } = asFailure(error, file);
        return { code: 'unreadable-file', severity: 'error', message, fix, file };
      }
    });
