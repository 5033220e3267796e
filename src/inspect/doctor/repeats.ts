import type { Finding } from '../../model/finding.ts';
import type { Session } from '../../model/session.ts';
import { listedKey } from '../session-tree.ts';

/**
 * A cron job, its runs and the scheduler's own record can each show one failure. The job's row stands for its latest
 * run, so the failure is reported there, once.
 */
export function withoutRepeats(findings: Finding[], sessions: readonly Session[]): Finding[] {
  const isOfCron = ({ sessionKey }: Finding): boolean => sessionKey?.includes(':cron:') === true;
  if (!findings.some(isOfCron)) return findings;
  const ids = new Map(sessions.filter(({ key }) => key.includes(':cron:')).map(({ key, row }) => [key, row.sessionId]));
  const failed = new Set<string>();
  return findings.filter((finding) => {
    const { code, sessionKey: key = '' } = finding;
    if (!isOfCron(finding)) return true;
    const job = listedKey(key);
    const isRunOfListedJob = job !== key && ids.has(job);
    if (code !== 'turn-failed') return !(isRunOfListedJob && finding.entryId && ids.get(job) === ids.get(key));
    return !isRunOfListedJob && !failed.has(key) && Boolean(failed.add(key));
  });
}
