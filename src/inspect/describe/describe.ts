import { groupedBy } from '../../model/collections.ts';
import { asFailure } from '../../model/errors.ts';
import type { Fate, FateOutcome } from '../../model/fate.ts';
import { isSettled, wentUnanswered } from '../../model/fate.ts';
import { fold } from '../../model/lenient.ts';
import type { Activity, ActivityReport } from '../../model/queue.ts';
import type { CronJob } from '../../model/records.ts';
import { deliveryOf, type Row, type Session } from '../../model/session.ts';
import { DAY, SECOND } from '../../model/time.ts';
import { listedKey } from '../../rules/keys.ts';
import { failureOfRow, statusOf } from '../../rules/lifecycle.ts';
import { decideReset, type ResetDecision } from '../../rules/reset.ts';
import { decideSend, type SendDecision } from '../../rules/send-policy.ts';
import { judgeTokens, type TokenVerdict } from '../../rules/token-count.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import { type LockInfo, readLock } from '../../storage/locks.ts';
import { outcomeRowOf, type SessionSummary, summarise } from '../sessions/summary.ts';
import type { Account } from '../trace/account.ts';
import { declaredModel } from '../trace/declared.ts';
import { sessionKeyOfJob } from '../trace/jobs.ts';
import type { Tracer } from '../trace/tracer.ts';
import { traceSession } from '../trace/who.ts';
import { readArchives } from './archives.ts';
import { sessionsElsewhere } from './elsewhere.ts';
import type { Forgetting } from './forgetting.ts';
import { recordedIn, unrecordedIn } from './forgetting.ts';
import { readTail, type Tail } from './tail.ts';

/** Why a session is silent, why it forgot or never reset, and whether its token count is right. */
export interface Description extends Pick<Tail, 'lastError'> {
  session: SessionSummary;
  /** The latest message that got no answer: any within a day, and an older one if none was answered after it. */
  unanswered?: Fate;
  /** The newest reply, if it was one that is never delivered. */
  silentReply?: string;
  /** The last day's messages, counted by outcome. */
  outcomes: Partial<Record<FateOutcome, number>>;
  /** Set where the last call went to another model than the config or the operator chose. */
  otherModel?: { answered: string; declared: string };
  job?: Omit<CronJob, 'runs'> & { runs: Fate[] };
  /** OpenClaw reopens such a session only when the operator restores it. */
  isArchived: boolean;
  /** False where only a gateway's API is in reach, which tells nothing of locks and sizes. */
  seesFiles: boolean;
  transcript: { file: string; bytes?: number; startedAt?: number; problem?: string };
  delivery: { channel?: string; to?: string };
  lock?: LockInfo;
  /** `live` is what an engine or a gateway reports. `status` is the row's word, which outlives a crash. */
  run: { live: boolean; status?: string; since?: number; aborted: boolean; cause?: string };
  queue: Pick<ActivityReport, 'observable' | 'note'> & Pick<Activity, 'waiting' | 'stranded'>;
  sendPolicy: SendDecision;
  reset: ResetDecision;
  /** Newest first. */
  timeline: Forgetting[];
  tokens: { stored?: number; lastCall?: Tail['lastCall']; verdict: TokenVerdict };
}

const LATEST_RUNS = 5;

function unansweredIn({ fates, since }: Account): Fate | undefined {
  // A room's talk among its members is not waiting for an answer.
  const asked = fates.filter(
    ({ outcome, fault, room, channel }) => fault || (channel !== 'cron' && (outcome !== 'refused' || !room)),
  );
  const latest = asked.findLast(wentUnanswered);
  const isOver =
    latest && latest.at < since && asked.some(({ at, outcome }) => at > latest.at && outcome === 'answered');
  return isOver ? undefined : latest;
}

/** An error need not be in the transcript: a run can fail before any call is stored, and a send after the last. */
function lastErrorOf(row: Row, { lastError }: Tail, { fates, others }: Account): Tail['lastError'] {
  const hit = [...fates, ...others].findLast(
    ({ fault, error }) => error && (fault === 'failed' || fault === 'undelivered'),
  );
  if (hit?.error && (lastError?.at ?? 0) < hit.at - SECOND) {
    return {
      message: hit.error,
      at: hit.at,
      recovered: fates.some(({ at, outcome }) => at > hit.at && outcome === 'answered'),
    };
  }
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
  tracer?: Tracer,
): Promise<Description> {
  const { config, profile } = installation;
  const { key, row } = session;
  const stored = transcriptOf(installation, session);
  const transcript: Description['transcript'] = { file: stored.file };
  let tail: Tail = { items: [] };
  const timeline: Forgetting[] = [];
  let lock: LockInfo | undefined;
  try {
    tail = await readTail(stored, profile);
    timeline.push(...recordedIn(tail.items, profile));
    if (installation.can.readFiles) timeline.push(...(await unrecordedIn(installation, session, tail.items, timeline)));
    Object.assign(transcript, { bytes: stored.size(), startedAt: tail.startedAt });
    lock = readLock(`${stored.file}.lock`) ?? readLock(`${session.store}.lock`);
  } catch (error) {
    transcript.problem = asFailure(error, stored.file).message;
  }
  const doing = activity.sessions.find((one) => one.key === key);
  const live = doing?.running ?? false;
  const account = await traceSession(installation, session, { since: now - DAY, now, activity }, tracer);
  const { fates } = account;
  const job = account.records.jobs.find((one) => sessionKeyOfJob(installation, one) === listedKey(key));
  const declared = declaredModel(session, config);
  const silence = fates.findLast(isSettled);
  timeline.reverse().push(...(await readArchives(installation, session)));
  timeline.push(...sessionsElsewhere(installation, session, tail.startedAt ?? tail.items[0]?.time));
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
      cause: fates.find(({ outcome }) => outcome === 'running')?.cause,
    },
    unanswered: unansweredIn(account),
    lastError: lastErrorOf(outcomeRowOf(installation, session), tail, account),
    silentReply: silence?.outcome === 'silent' ? (/NO_REPLY/.exec(`${silence.cause}`)?.[0] ?? 'empty') : undefined,
    outcomes: Object.fromEntries(
      [
        ...groupedBy(
          fates.filter(({ at }) => at >= account.since),
          ({ outcome }) => outcome,
        ),
      ].map(([outcome, { length }]) => [outcome, length]),
    ),
    otherModel:
      tail.model &&
      ![declared, `${tail.model.split('/')[0]}/${declared}`].map(fold).some((one) => fold(tail.model).startsWith(one))
        ? { answered: tail.model, declared }
        : undefined,
    job: job && { ...job, runs: fates.filter(({ channel }) => channel === 'cron').slice(-LATEST_RUNS) },
    isArchived: row.archivedAt !== undefined && installation.detection.owner === 'openclaw',
    queue: {
      observable: activity.observable,
      note: activity.note,
      waiting: doing?.waiting ?? [],
      stranded: doing?.stranded,
    },
    sendPolicy: decideSend(session, config.settings, profile),
    reset: decideReset({ key, row, headerTime: tail.startedAt }, config.settings, profile, now),
    timeline: timeline.sort((a, b) => (b.at ?? 0) - (a.at ?? 0)),
    tokens: { stored: row.totalTokens, lastCall: tail.lastCall, verdict: judgeTokens(row, tail.lastCall) },
  };
}
