import type { Settings } from '../config/schema.ts';
import { t } from '../model/language.ts';
import { own } from '../model/lenient.ts';
import { plainError } from '../model/provider-error.ts';
import type { Row, SessionKind, SessionState } from '../model/session.ts';
import { MINUTE, parseDuration, SECOND } from '../model/time.ts';

const DORMANT_AFTER = 30 * MINUTE;

export function dormantAfter({ session }: Settings): number {
  return (session?.dormantAfter === undefined ? undefined : parseDuration(session.dormantAfter)) ?? DORMANT_AFTER;
}

/** Whether a model has ever been called for this session id. A reset zeroes or drops all of these. */
export function hasHadTurn(row: Row): boolean {
  return Boolean(row.totalTokens || row.systemSent || row.systemPromptReport || row.startedAt || row.compactionCount);
}

/** A session and its row are made within this time of each other. */
const CREATION_MS = 2 * SECOND;

/** Since 2026.8 a reset zeroes the row, and the turns stay in its transcript. A gateway's list tells of their senders. */
const wasResetInPlace = ({ createdAt = Infinity, sessionStartedAt = 0, participantCount = 0 }: Row): boolean =>
  sessionStartedAt - createdAt > CREATION_MS || participantCount > 0;

/** A gateway's rewind or fork gives the row a new session id with no counts, and a copy of the turns. */
const holdsCopiedTurns = (row: Row): boolean => Boolean(row.previousSessionId || row.forkSource);

/** A row with no counts may only lack them, so "no turns" needs more than their absence. */
function isUnused(row: Row): boolean {
  const {
    totalTokens,
    systemSent,
    createdAt,
    sessionStartedAt = createdAt,
    lastInteractionAt,
    updatedAt = Infinity,
  } = row;
  if (hasHadTurn(row) || wasResetInPlace(row) || holdsCopiedTurns(row) || row.status !== undefined) return false;
  if ((lastInteractionAt ?? 0) - (sessionStartedAt ?? Infinity) > CREATION_MS) return false;
  return totalTokens === 0 || systemSent === false || updatedAt - (sessionStartedAt ?? 0) <= CREATION_MS;
}

/** `isRunning` comes from a live lease or gateway: a row's own `status` outlives a crash. */
export function stateOf(row: Row, settings: Settings, now: number, isRunning = false): SessionState {
  if (isRunning) return 'running';
  if (row.terminatedAt !== undefined || row.archivedAt !== undefined) return 'terminated';
  if (isUnused(row)) return 'created';
  return now - (row.updatedAt ?? 0) >= dormantAfter(settings) ? 'dormant' : 'active';
}

/** How the last run ended. Undefined also where a later run began and the row kept the earlier one's outcome. */
export const statusOf = ({ status, startedAt = 0, endedAt = Infinity }: Row): string | undefined =>
  status !== 'running' && startedAt > endedAt ? undefined : status;

const FAILURES: Record<string, string> = {
  failed: t`the run failed`,
  timeout: t`the run timed out`,
  interrupted: t`the gateway stopped during the run`,
};

/** The error of the last turn, as far as the row records it. */
export function failureOfRow(row: Row): string | undefined {
  const status = statusOf(row);
  const cause = own(FAILURES, status ?? '');
  return cause && plainError(row.lastRunError || row.mainRestartRecovery?.tombstone?.reason || cause);
}

/** No reset policy applies to such a session. */
export const startsAfreshEachRun = (kind: SessionKind): boolean => kind === 'cron';
