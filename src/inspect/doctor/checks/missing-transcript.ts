import fs from 'node:fs';
import type { Row } from '../../../model/session.ts';
import type { SessionCheck } from '../check.ts';

/** Nothing is stored before a session's first reply, nor after a reset in some releases. */
const hasHadTurn = ({ totalTokens, inputTokens, outputTokens, compactionCount, status }: Row): boolean =>
  [totalTokens, inputTokens, outputTokens, compactionCount].some((count) => Number(count) > 0) ||
  (status === 'done' && totalTokens === undefined);

const isStoredAt = (file = ''): boolean => fs.existsSync(file) && fs.statSync(file).size > 0;

export const missingTranscript: SessionCheck = ({ installation, session: { row }, digest }) => {
  if (installation.storage === 'gateway' || digest.bytes || !hasHadTurn(row) || isStoredAt(row.sessionFile)) {
    return undefined;
  }
  return {
    code: 'missing-transcript',
    severity: 'error',
    message: `It has had a turn, but the transcript of ${row.sessionId} is ${digest.bytes === 0 ? 'empty' : 'gone'}. The next message starts without history.`,
    fix: 'Restore it from a backup, or look for it among the orphans and archives. Otherwise reset the session.',
  };
};
