import { grouped } from '../../../model/numbers.ts';
import { MINUTE } from '../../../model/time.ts';
import { judgeTokens } from '../../../rules/token-count.ts';
import { LONGEST_RUN_MS, type SessionCheck, spotOf } from '../check.ts';

export const tokenCountMismatch: SessionCheck = ({ session: { row }, digest: { lastCall }, now }) => {
  const verdict = judgeTokens(row, lastCall);
  // The row is written when the turn ends.
  const isMidTurn = Math.abs(now - (lastCall?.at ?? 0)) < (row.status === 'running' ? LONGEST_RUN_MS : MINUTE);
  if (!lastCall || isMidTurn || (verdict !== 'too-high' && verdict !== 'too-low')) return undefined;
  const effect = verdict === 'too-high' ? 'too early' : 'too late';
  return {
    code: 'token-count-mismatch',
    severity: 'warning',
    message: `The store says ${grouped(row.totalTokens ?? 0)} tokens, but the last call used ${grouped(lastCall.tokens)}, so compaction comes ${effect}.`,
    fix: 'Reset the session, which clears the figure. If it drifts again, the writer adds up usage over calls: upgrade it.',
    ...spotOf(lastCall),
  };
};
