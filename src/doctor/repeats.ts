import type { Finding } from '../model/finding.ts';
import type { Session } from '../model/session.ts';
import { listedKey } from '../rules/keys.ts';

/** A cron job's row stands for its latest run, so what is wrong in that transcript is reported there, once. */
export function withoutRepeats(findings: Finding[], sessions: readonly Session[]): Finding[] {
  const isOfCron = ({ sessionKey }: Finding): boolean => sessionKey?.includes(':cron:') === true;
  if (!findings.some(isOfCron)) return findings;
  const ids = new Map(sessions.filter(({ key }) => key.includes(':cron:')).map(({ key, row }) => [key, row.sessionId]));
  return findings.filter((finding) => {
    const { sessionKey: key = '', entryId } = finding;
    const job = listedKey(key);
    return !isOfCron(finding) || job === key || !ids.has(job) || ids.get(job) !== ids.get(key) || !entryId;
  });
}
