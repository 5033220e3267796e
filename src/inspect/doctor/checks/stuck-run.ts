import { roughDuration } from '../../../model/time.ts';
import { LONGEST_RUN_MS, type SessionCheck } from '../check.ts';

export const stuckRun: SessionCheck = ({ session: { row, store }, digest, now }) => {
  if (row.status !== 'running') return undefined;
  const times = [row.updatedAt, row.startedAt, row.lastInteractionAt, row.lastActivityAt, digest.lastEntryAt];
  const silence = now - Math.max(...times.map((time) => time ?? 0));
  if (silence <= LONGEST_RUN_MS) return undefined;
  return {
    code: 'stuck-run',
    severity: 'error',
    message: `It is marked running, but nothing has happened for ${roughDuration(silence)}. New messages may wait behind that run.`,
    fix: 'Abort the run (/stop), or restart the gateway. If it stays silent, reset the session.',
    file: store,
  };
};
