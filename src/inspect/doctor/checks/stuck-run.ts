import { MINUTE, roughDuration } from '../../../model/time.ts';
import type { SessionCheck } from '../check.ts';

const STUCK_AFTER_MS = 30 * MINUTE;

export const stuckRun: SessionCheck = ({ session: { row, store }, digest, now }) => {
  if (row.status !== 'running') return undefined;
  const times = [row.updatedAt, row.startedAt, row.lastInteractionAt, digest.lastEntryAt];
  const silence = now - Math.max(...times.map((time) => time ?? 0));
  if (silence <= STUCK_AFTER_MS) return undefined;
  return {
    code: 'stuck-run',
    severity: 'error',
    message: `It is marked running, but nothing has happened for ${roughDuration(silence)}. New messages may wait behind that run.`,
    fix: 'Abort the run (/stop), or restart the gateway. If it stays silent, reset the session.',
    file: store,
  };
};
