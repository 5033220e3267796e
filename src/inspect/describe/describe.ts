import { asFailure } from '../../model/errors.ts';
import type { Activity, ActivityReport } from '../../model/queue.ts';
import { deliveryOf, type Row, type Session } from '../../model/session.ts';
import { failureOfRow, statusOf } from '../../rules/lifecycle.ts';
import { decideReset, type ResetDecision } from '../../rules/reset.ts';
import { decideSend, type SendDecision } from '../../rules/send-policy.ts';
import { judgeTokens, type TokenVerdict } from '../../rules/token-count.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import { type LockInfo, readLock } from '../../storage/locks.ts';
import { outcomeRowOf, type SessionSummary, summarise } from '../sessions/summary.ts';
import { readArchives } from './archives.ts';
import { type Forgetting, readTail, type Tail } from './tail.ts';

/** Why a session is silent, why it forgot or never reset, and whether its token count is right. */
export interface Description extends Pick<Tail, 'unanswered' | 'lastError' | 'silentReply'> {
  session: SessionSummary;
  /** False where only a gateway's API is in reach, which tells nothing of locks and sizes. */
  seesFiles: boolean;
  transcript: { file: string; bytes?: number; startedAt?: number; problem?: string };
  delivery: { channel?: string; to?: string };
  lock?: LockInfo;
  /** `live` is what an engine or a gateway reports. `status` is the row's word, which outlives a crash. */
  run: { live: boolean; status?: string; since?: number; aborted: boolean };
  queue: Pick<ActivityReport, 'observable' | 'note'> & Pick<Activity, 'waiting'>;
  sendPolicy: SendDecision;
  reset: ResetDecision;
  /** Newest first. */
  timeline: Forgetting[];
  tokens: { stored?: number; lastCall?: Tail['lastCall']; verdict: TokenVerdict };
}

/** A run can fail before any call is stored, and then only the row tells. */
function lastErrorOf(row: Row, { lastError }: Tail): Tail['lastError'] {
  const message = failureOfRow(row);
  const isStored = lastError?.recovered === false && (!row.lastRunError || (lastError.at ?? 0) >= (row.startedAt ?? 0));
  return message === undefined || isStored
    ? lastError
    : { message, at: row.endedAt ?? row.updatedAt, recovered: false };
}

export async function describeSession(
  installation: Installation,
  session: Session,
  activity: ActivityReport,
  now: number,
): Promise<Description> {
  const { config, profile } = installation;
  const { key, row } = session;
  const stored = transcriptOf(installation, session);
  const transcript: Description['transcript'] = { file: stored.file };
  let tail: Tail = { forgettings: [] };
  let lock: LockInfo | undefined;
  try {
    tail = await readTail(stored, profile);
    Object.assign(transcript, { bytes: stored.size(), startedAt: tail.startedAt });
    lock = readLock(`${stored.file}.lock`) ?? readLock(`${session.store}.lock`);
  } catch (error) {
    transcript.problem = asFailure(error, stored.file).message;
  }
  const doing = activity.sessions.find((one) => one.key === key);
  const live = doing?.running ?? false;
  const timeline = [...tail.forgettings, ...(await readArchives(installation, session))];
  return {
    session: summarise(installation, session, now, live),
    seesFiles: installation.can.readFiles,
    transcript,
    delivery: deliveryOf(row),
    lock,
    run: {
      live,
      status: statusOf(row),
      since: doing?.runningSince ?? row.startedAt,
      aborted: row.abortedLastRun ?? false,
    },
    unanswered: tail.unanswered,
    lastError: lastErrorOf(outcomeRowOf(installation, session), tail),
    silentReply: tail.silentReply,
    queue: { observable: activity.observable, note: activity.note, waiting: doing?.waiting ?? [] },
    sendPolicy: decideSend(session, config.settings, profile),
    reset: decideReset({ key, row, headerTime: tail.startedAt }, config.settings, profile, now),
    timeline: timeline.sort((a, b) => (b.at ?? 0) - (a.at ?? 0)),
    tokens: { stored: row.totalTokens, lastCall: tail.lastCall, verdict: judgeTokens(row, tail.lastCall) },
  };
}
