import fs from 'node:fs';
import type { Row } from '../../../model/session.ts';
import { LONGEST_RUN_MS, type SessionCheck } from '../check.ts';

/** Nothing is stored before a session's first reply, nor after a reset in some releases, which zero the counts. */
function hasHadTurn(row: Row, now: number): boolean {
  const { totalTokens, inputTokens, outputTokens, compactionCount, status, systemSent, updatedAt = 0 } = row;
  if ([totalTokens, inputTokens, outputTokens, compactionCount].some((count) => Number(count) > 0)) return true;
  // Some providers report no usage.
  const wasAnswered = systemSent === true && row.model !== undefined && status === undefined;
  return totalTokens === undefined && (status === 'done' || (wasAnswered && now - updatedAt > LONGEST_RUN_MS));
}

const isStoredAt = (file = ''): boolean => fs.existsSync(file) && fs.statSync(file).size > 0;

export const missingTranscript: SessionCheck = ({ installation, session: { row }, digest, now }) => {
  if (!installation.can.readFiles || digest.bytes || !hasHadTurn(row, now) || isStoredAt(row.sessionFile)) {
    return undefined;
  }
  return {
    code: 'missing-transcript',
    severity: 'error',
    message: `It has had a turn, but the transcript of ${row.sessionId} is ${digest.bytes === 0 ? 'empty' : 'gone'}. The next message starts without history.`,
    fix: 'Restore it from a backup, or look for it among the orphans and archives. Otherwise reset the session.',
  };
};
