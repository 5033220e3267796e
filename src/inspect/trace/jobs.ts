import { excerpt } from '../../model/excerpt.ts';
import type { Fate, Verdict } from '../../model/fate.ts';
import type { Unchecked } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import type { CronJob, JobRun } from '../../model/records.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { defaultAgent } from '../../rules/agents.ts';
import { DEFAULT_AGENT } from '../../rules/keys.ts';
import { isSilent } from '../../rules/turns/calls.ts';
import { findGatewayLock } from '../../storage/gateway-lock.ts';
import type { Installation } from '../../storage/installation.ts';
import { LONGEST_RUN_MS } from './endings.ts';
import { type Evidence, lastSignOfLife, quoting } from './evidence.ts';

/** A scheduler spreads runs over some minutes, and puts them off for two more after a start. */
const LATE_MS = 10 * MINUTE;
const MOST_MISSED = 48;

export const sessionKeyOfJob = ({ config, profile }: Installation, { agentId, id }: CronJob): string =>
  `agent:${agentId ?? defaultAgent(config.settings, profile) ?? DEFAULT_AGENT}:cron:${id}`;

export function verdictOfRun({ status, error, summary, delivery, deliveryError, at }: JobRun, now: number): Verdict {
  if (status === 'running')
    return now - at < LONGEST_RUN_MS
      ? { outcome: 'running' }
      : { outcome: 'unknown', cause: t`It started, and no end is recorded.` };
  if (status === 'skipped')
    return { outcome: 'dropped', ...quoting(t`The scheduler skipped it`, error ?? t`no reason is recorded`) };
  if (status !== 'ok')
    return { outcome: 'failed', fault: 'failed', ...quoting(t`Its run failed`, error ?? t`it ended as ${status}`) };
  if (delivery === 'delivered') return { outcome: 'answered', delivered: true };
  if (summary !== undefined && isSilent(summary)) return { outcome: 'silent', cause: t`It had nothing to say.` };
  if (delivery !== 'not-delivered') return { outcome: 'answered' };
  // A run that had nothing to say is "not delivered" too, and has neither an error nor a summary.
  if (!deliveryError && !summary) return { outcome: 'silent', cause: t`It had nothing to deliver.` };
  return {
    outcome: 'undelivered',
    fault: 'undelivered',
    delivered: false,
    ...quoting(t`Its result was not delivered`, deliveryError ?? t`no error is recorded`),
  };
}

function aliveUntil(evidence: Evidence): number {
  const { installation, records, now } = evidence;
  const ran = records.jobs.map(({ runs }) => runs.at(-1)?.at ?? 0);
  return findGatewayLock(installation)
    ? now
    : Math.max(lastSignOfLife(evidence), installation.sessions[0]?.row.updatedAt ?? 0, ...ran);
}

/** The times at which it was due, and for which no run is on record. */
async function missedTimes(job: CronJob, evidence: Evidence): Promise<number[] | undefined> {
  const { since, now } = evidence;
  const { runs, schedule, scheduledSince, nextAt = 0 } = job;
  const { dueTimes } = await import('../../rules/schedule.ts');
  const late = LATE_MS + (schedule.staggerMs ?? 0);
  // Before the oldest run on record, the records may have been cleared.
  const from = Math.max(since, scheduledSince + SECOND, runs[0]?.at ?? 0);
  // A copy of a state, or a stopped gateway, has missed nothing since its records end.
  const until = Math.min(now - late, Math.max(nextAt - SECOND, aliveUntil(evidence) - late));
  const due = dueTimes(schedule, from, until, MOST_MISSED);
  // After an error the scheduler backs off, and an interval counts from the last run.
  const slack = schedule.kind === 'every' ? (schedule.everyMs ?? 0) : MINUTE;
  return due?.filter((time) => {
    const before = runs.findLast(({ at }) => at <= time + late);
    if (!before) return true;
    const isBackingOff = before.status === 'error' && time - before.at <= 60 * MINUTE;
    return !isBackingOff && (before.endedAt ?? now) <= time - slack;
  });
}

function missed(time: number, job: CronJob, { records }: Evidence): Verdict {
  const boot = records.boots.findLast(({ at }) => at <= time);
  const wasDown = (boot?.endedAt ?? Infinity) < time;
  const isMadeUp = job.runs.some(
    ({ at }) => at > time && records.boots.some((one) => one.at > time && at - one.at < LATE_MS && at > one.at),
  );
  const error = wasDown
    ? t`It did not run: the gateway was down.`
    : t`It was due and did not run: no run is on record.`;
  return { outcome: 'dropped', cause: error, error, fault: isMadeUp ? undefined : 'missed' };
}

/** Each run of each job, and each that its schedule called for in vain. */
export async function jobFates(evidence: Evidence): Promise<{ fates: Fate[]; unchecked: Unchecked[] }> {
  const { installation, records, now } = evidence;
  const fates: Fate[] = [];
  const unchecked: Unchecked[] = [];
  const isSchedulerOn = Object(installation.config.settings.cron).enabled !== false;
  for (const job of records.jobs) {
    const where = { channel: 'cron', peer: job.id, name: job.name, sessionKey: sessionKeyOfJob(installation, job) };
    for (const run of job.runs) {
      const seconds = run.endedAt === undefined ? undefined : (run.endedAt - run.at) / SECOND;
      const verdict = verdictOfRun(run, now);
      if (!job.isHeartbeat || verdict.fault) fates.push({ at: run.at, ...where, seconds, ...verdict });
    }
    // A heartbeat is left out whenever there is nothing for it to do.
    const times = job.isEnabled && isSchedulerOn && !job.isHeartbeat ? await missedTimes(job, evidence) : [];
    if (!times)
      unchecked.push({
        what: t`whether the job "${excerpt(job.name, 60)}" ran on time`,
        why: t`Its schedule cannot be read.`,
      });
    for (const at of times ?? []) fates.push({ at, ...where, ...missed(at, job, evidence) });
  }
  return { fates, unchecked };
}
