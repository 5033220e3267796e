import type { Verdict } from '../../model/fate.ts';
import { t } from '../../model/language.ts';
import { fold, own } from '../../model/lenient.ts';
import { counted } from '../../model/numbers.ts';
import { briefError } from '../../model/provider-error.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { kindOf } from '../../rules/keys.ts';
import { failureOfRow } from '../../rules/lifecycle.ts';
import type { Exchange } from '../../rules/turns/exchanges.ts';
import { sourceOf } from '../../storage/installation.ts';
import { runErrorIn } from '../../storage/trajectory.ts';
import { outcomeRowOf } from '../sessions/summary.ts';
import type { Clue } from './clues.ts';
import { type Evidence, quoting, RECORD_MORE, type StoredTurn } from './evidence.ts';

/** A run that has been silent this long, or a lock that has been held this long, is taken for dead. */
export const LONGEST_RUN_MS = 30 * MINUTE;
/** Where no row says whether a turn runs, it may well for this long. */
const UNMARKED_RUN_MS = 5 * MINUTE;
/** A turn's last lines are logged within this time of its last entry. */
const LOGGED_WITHIN_MS = 5 * SECOND;

const STOPPED: Verdict = { outcome: 'failed', cause: t`Its turn was aborted before it had answered.` };
const GIVEN_UP = /failed before reply/;
const BY_SOMEONE = /aborted by user|user abort|stop command/i;

const failed = (error: string): Verdict => ({
  outcome: 'failed',
  fault: 'failed',
  ...quoting(t`Its turn failed`, error),
});

const SILENCES: Record<NonNullable<Exchange['silence']>, string> = {
  NO_REPLY: t`The model answered NO_REPLY, which is never sent.`,
  thinking: t`The model gave only thinking and no text, so there was nothing to send.`,
  empty: t`The model gave an empty reply, so there was nothing to send.`,
};

function silent({ opening, closing, session }: StoredTurn, { installation }: Evidence): Verdict {
  const { silence = 'empty', calls } = closing;
  const isRoom = kindOf(session.key, session.row) === 'group';
  const policy = own(
    Object(Object(installation.config.settings.agents?.defaults).silentReply),
    isRoom ? 'group' : 'direct',
  );
  // A gateway that does not allow it asks the model again.
  const isAllowed =
    silence === 'NO_REPLY' &&
    (policy === 'allow' || (isRoom && policy === undefined && (calls === 1 || closing.toolMs > 0)));
  const cause = SILENCES[silence];
  return {
    outcome: 'silent',
    cause,
    error: cause,
    fault: opening.by === 'person' && !isAllowed ? 'silent' : undefined,
  };
}

function answered({ opening, closing }: StoredTurn, retries: readonly Clue[]): Verdict {
  const error = retries.at(-1)?.quote ?? closing.error ?? opening.error;
  if (closing.by === 'system' && closing !== opening)
    return { outcome: 'answered', cause: t`A restart cut its turn, and the gateway took that up again.` };
  return {
    outcome: 'answered',
    cause: error && quoting(t`It took ${Math.max(1, retries.length) + 1} attempts`, error).cause,
  };
}

function running({ closing }: StoredTurn, clues: readonly Clue[]): Verdict {
  const retries = clues.filter(({ role }) => role === 'retry');
  const latest = retries.at(-1)?.quote ?? closing.error;
  const times = retries.length > 1 ? ` ${counted(retries.length, 'time')}` : '';
  return {
    outcome: 'running',
    ...(latest && quoting(t`The model call has failed${times}, and is tried again`, latest)),
  };
}

/** The gateway that ran it, if that one has stopped since. */
function cutBy(
  { records }: Evidence,
  { opening }: StoredTurn,
  until: number,
): { wasKilled: boolean; isBack: boolean } | undefined {
  const index = records.boots.findLastIndex(({ at }) => at <= opening.storedAt);
  const boot = records.boots[index];
  const next = records.boots[index + 1];
  const endedAt = boot?.endedAt ?? next?.at;
  return endedAt !== undefined && endedAt <= until
    ? { wasKilled: boot?.endedAt === undefined, isBack: next !== undefined }
    : undefined;
}

function isUnderWay(turn: StoredTurn, evidence: Evidence): boolean {
  const { session, closing, next } = turn;
  const { status, startedAt = 0 } = session.row;
  if (next || closing.isBeforeReset) return false;
  const isLive = evidence.activity.sessions.some(({ key, running: isRunning }) => key === session.key && isRunning);
  const quietMs = evidence.now - closing.endedAt;
  const since = evidence.clues.of(session, closing.endedAt);
  if (since.some(({ text }) => GIVEN_UP.test(text))) return false;
  // The gateway may yet answer with a retry or a fallback model, unless it has told the person already.
  if (closing.ending !== 'open') {
    const isSameRun = status === 'running' && closing.endedAt >= startedAt && startedAt > 0;
    return isSameRun && quietMs < LONGEST_RUN_MS && !since.some(({ role }) => role === 'sent');
  }
  if (isLive) return true;
  if (evidence.installation.detection.owner === 'native' || cutBy(evidence, turn, Infinity)) return false;
  return quietMs < (status === 'running' ? LONGEST_RUN_MS : status === undefined ? UNMARKED_RUN_MS : LOGGED_WITHIN_MS);
}

/** For a turn whose transcript does not say how it ended. */
async function fromOtherRecords(turn: StoredTurn, evidence: Evidence, clues: readonly Clue[]): Promise<Verdict> {
  const { session, opening, closing, next } = turn;
  const { installation, records, now } = evidence;
  const until = next?.storedAt ?? Infinity;
  const isWithin = ({ at }: { at: number }): boolean => opening.storedAt - SECOND <= at && at <= until;
  const row = outcomeRowOf(installation, session);
  const inRow = next ? undefined : failureOfRow(row);
  const since = Math.min(opening.at, opening.storedAt) - SECOND;
  const events = await sourceOf(installation, session).trajectory?.(session, {
    holding: '"promptError"',
    most: 1000,
    since,
  });
  const trajectory = events
    ?.flatMap(runErrorIn)
    .filter(({ at }) => at >= since)
    .reverse();
  const logged = clues.findLast(
    ({ level, role, quote }) => level === 'error' && role === 'trouble' && !/outcome=error$/.test(quote),
  );
  const error =
    (inRow && row.lastRunError ? inRow : undefined) ??
    trajectory?.findLast(({ at }) => at <= until)?.error ??
    logged?.quote;
  const end = records.runEnds.findLast((one) => fold(one.sessionKey) === fold(session.key) && isWithin(one));
  const cut = cutBy(evidence, turn, until);
  if (error && BY_SOMEONE.test(error)) return STOPPED;
  if (error) return failed(error);
  if (inRow)
    return {
      outcome: 'failed',
      fault: 'failed',
      cause: t`Its turn failed: ${inRow}, and no error is recorded.`,
      error: inRow,
    };
  if (
    cut &&
    !next &&
    session.row.status === 'running' &&
    (!cut.isBack || now - (records.boots.at(-1)?.at ?? 0) < UNMARKED_RUN_MS)
  )
    return {
      outcome: 'waiting',
      cause: t`The gateway stopped during its turn, and takes that up again once it has started.`,
    };
  if (cut && end?.status !== 'failed') {
    const cause = t`The gateway ${cut.wasKilled ? t`was killed or crashed` : t`was stopped`} during its turn, and did not take that up again.`;
    const isInView = next?.ending === 'answered' && next.storedAt - closing.endedAt < UNMARKED_RUN_MS;
    if (isInView) return { outcome: 'unknown', cause: t`${cause} The answer to the next message may cover it.` };
    return { outcome: 'failed', fault: 'failed', cause, error: cause };
  }
  if (end?.status === 'cancelled' || (!next && row.abortedLastRun)) return STOPPED;
  if (end) return failed(t`the run ended as ${end.status}`);
  const waits = evidence.activity.sessions.some(({ key, stalled }) => key === session.key && stalled);
  if (waits && !next)
    return { outcome: 'waiting', cause: t`The process that ran its turn is gone. The next write takes it up again.` };
  if (!installation.can.readFiles)
    return {
      outcome: 'unknown',
      cause: t`The gateway's history shows no reply, but it leaves out a silent or empty one.`,
    };
  const isReported = !next && (row.status === 'running' || row.mainRestartRecovery?.tombstone !== undefined);
  const cause = t`${closing.calls > 0 ? t`Its turn broke off after a tool call` : t`It was stored, but no reply was`}, and nothing says why.`;
  return {
    outcome: 'unknown',
    cause: `${cause} ${RECORD_MORE}`,
    error: cause,
    fault: opening.by === 'person' && !isReported ? 'lost' : undefined,
  };
}

/** How its turn ended, whatever became of the reply. */
export async function judgeEnding(turn: StoredTurn, evidence: Evidence): Promise<Verdict> {
  const { session, opening, closing, next } = turn;
  const until = Math.min(
    next ? next.storedAt : Infinity,
    closing.ending === 'open' ? Infinity : closing.endedAt + LOGGED_WITHIN_MS,
  );

  const clues = evidence.clues.of(session, Math.min(opening.at, opening.storedAt), until);
  const retries = clues.filter(({ role }) => role === 'retry');
  if (closing.ending !== 'answered' || retries.length > 0 || closing.error)
    for (const clue of clues) evidence.explained.add(clue);
  if (closing.ending === 'answered') return answered(turn, retries);
  if (closing.ending !== 'aborted' && isUnderWay(turn, evidence))
    return running(turn, evidence.clues.of(session, opening.storedAt));
  if (closing.ending === 'silent') return silent(turn, evidence);
  // A run that is still marked as running is reported as stuck.
  const isStuck =
    !next &&
    evidence.now - closing.endedAt >= LONGEST_RUN_MS &&
    session.row.status === 'running' &&
    closing.endedAt >= (session.row.startedAt ?? Infinity);
  // A gateway's history leaves the error out.
  const error = closing.error ?? (next ? undefined : session.row.lastRunError);
  if (closing.ending === 'failed') return { ...failed(briefError(error)), ...(isStuck && { fault: undefined }) };
  if (closing.ending === 'open') return fromOtherRecords(turn, evidence, clues);
  const timeout = clues.find(({ text }) => /\btimed? ?out\b/i.test(text) && !/abort settle/.test(text));
  return timeout ? failed(timeout.quote) : STOPPED;
}
