import path from 'node:path';
import { LONGEST_RUN_MS } from '../../inspect/trace/endings.ts';
import { asFailure } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import { hasWork } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import type { Session } from '../../model/session.ts';
import { roughDuration } from '../../model/time.ts';
import { isSuspended, readInboxes, readLease, standstillOf } from '../../storage/inbox.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import { readLock } from '../../storage/locks.ts';
import type { SessionCheck, StateCheck, Survey } from './check.ts';

export const stuckRun: SessionCheck = ({ session: { row, store }, digest, now }) => {
  if (row.status !== 'running') return undefined;
  const times = [row.updatedAt, row.startedAt, row.lastInteractionAt, row.lastActivityAt, digest.lastEntryAt];
  const silence = now - Math.max(...times.map((time) => time ?? 0));
  if (silence <= LONGEST_RUN_MS) return undefined;
  return {
    code: 'stuck-run',
    severity: 'error',
    message: t`It is marked running, but nothing has happened for ${roughDuration(silence)}. New messages may wait behind that run.`,
    fix: t`Abort the run (/stop), or restart the gateway. If it stays silent, reset the session.`,
    file: store,
  };
};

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
    pid === undefined
      ? t`names no owner`
      : t`belongs to process ${pid}, which ${ownerAlive ? t`still runs` : t`is gone`}`;
  return [
    {
      code: 'stale-lock',
      severity: 'warning',
      message: t`A lock taken ${roughDuration(now - createdAt)} ago ${owner}. Writers may wait for it and time out.`,
      fix: ownerAlive
        ? t`If that process is a gateway that hangs, restart it. Then remove the lock file.`
        : t`Remove the lock file, unless a gateway on another machine or in a container uses this directory.`,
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

export const suspendedSender: StateCheck = ({ installation }) =>
  readInboxes(installation.paths.stateDir).flatMap(({ file, inbox }) => {
    const lease = readLease(file);
    if (inbox === 'damaged' || !hasWork(inbox) || !lease || !isSuspended(lease)) return [];
    return {
      code: 'suspended-sender',
      severity: 'warning',
      message: t`Process ${lease.pid} has this session's turn, and ${standstillOf(lease)}.`,
      fix: t`Let it go on${lease.isCertain ? t` (fg, or kill -CONT ${lease.pid})` : ''}. Or abort the turn, or send a message: either takes the session over.`,
      sessionKey: inbox.key,
      file: lease.file,
    };
  });

export const sessionFenced: SessionCheck = ({ session: { row, store } }) => {
  const { tombstone } = row.mainRestartRecovery ?? {};
  // A chat cannot follow the conversation to the session that recovered it.
  if (!tombstone || (tombstone.recoveredSessionKey && row.delivery?.kind !== 'external')) return undefined;
  return {
    code: 'session-fenced',
    severity: 'error',
    message: t`Restarts kept interrupting a turn, and the gateway gave up on it${tombstone.reason ? ` (${tombstone.reason})` : ''}. It refuses every message until /new or /reset.`,
    fix: t`Send /new or /reset in that chat, or reset the session here. The history is kept.`,
    error: t`refuses every message until /new`,
    file: store,
  };
};
