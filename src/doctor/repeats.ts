import type { Finding } from '../model/finding.ts';
import type { Session } from '../model/session.ts';
import { listedKey } from '../rules/keys.ts';

/**
 * A cron job, its runs and the scheduler's own record can each show one failure. The job's row stands for its latest
 * run, so the failure is reported there, once.
 */
export function withoutRepeats(findings: Finding[], sessions: readonly Session[]): Finding[] {
  const isOfCron = ({ sessionKey }: Finding): boolean => sessionKey?.includes(':cron:') === true;
  if (!findings.some(isOfCron)) return findings;
  const ids = new Map(sessions.filter(({ key }) => key.includes(':cron:')).map(({ key, row }) => [key, row.sessionId]));
  const failed = new Set<string>();
  return findings.flatMap((finding) => {
    const { code, sessionKey: key = '' } = finding;
    if (!isOfCron(finding)) return finding;
    const job = ids.has(listedKey(key)) ? listedKey(key) : key;
    const isLatestRun = ids.get(job) === ids.get(key);
    if (code !== 'turn-failed') return job !== key && isLatestRun && finding.entryId ? [] : finding;
    if (!isLatestRun || failed.has(job)) return [];
    failed.add(job);
    return { ...finding, sessionKey: job };
  });
}
