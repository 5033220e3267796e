import { outcomeRowOf } from '../inspect/sessions/summary.ts';
import { fallbacksOf } from '../inspect/trace/declared.ts';
import { privateRepliesIn } from '../inspect/trace/delivery.ts';
import { LONGEST_RUN_MS } from '../inspect/trace/endings.ts';
import type { Evidence } from '../inspect/trace/evidence.ts';
import { SENDING } from '../inspect/trace/send-failures.ts';
import { fold } from '../model/lenient.ts';
import type { Session } from '../model/session.ts';
import { failureOfRow } from '../rules/lifecycle.ts';
import type { CheckedSession } from './checked-session.ts';

/**
 * The sessions whose latest turns the account needs. The scan has just read them all, so one whose turns were all
 * answered, and that no record names, is read again only for `everyone`.
 */
export async function suspectsAmong(
  checked: readonly CheckedSession[],
  evidence: Evidence,
  everyone: boolean,
): Promise<Session[]> {
  const { installation, since, records, clues } = evidence;
  const earliest = since - LONGEST_RUN_MS;
  const sendFailedAt = clues.all.find(({ role }) => role === 'send-failed')?.at ?? Infinity;
  const isOnRecord =
    everyone || !installation.can.readFiles || records.arrivals.length > 0 || records.failedSends.length > 0;
  const replaced = isOnRecord ? undefined : await evidence.replaced();
  const isSuspect = ({ session, turns }: CheckedSession): boolean => {
    const { updatedAt = 0, pendingFinalDelivery } = session.row;
    if (turns.failure || pendingFinalDelivery || failureOfRow(outcomeRowOf(installation, session))) return true;
    if (privateRepliesIn(evidence, session) || (turns.oddAt ?? 0) >= earliest) return true;
    return (
      updatedAt >= earliest &&
      (isOnRecord ||
        updatedAt >= sendFailedAt - SENDING.lateMs - LONGEST_RUN_MS ||
        replaced?.(session).length !== 0 ||
        clues.of(session).length > 0 ||
        fallbacksOf(installation.config, session.agentId).includes(fold(turns.model)))
    );
  };
  return checked.filter(isSuspect).map(({ session }) => session);
}
