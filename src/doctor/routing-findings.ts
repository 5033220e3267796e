import type { Sharing } from '../inspect/routes/session-routes.ts';
import type { Finding } from '../model/finding.ts';

/** A session's routing verdict always says these, and the next two when it is "shared". */
const SAID_BY_VERDICT = ['suspect-link', 'unverified-link', 'cannot-tell'];
const SAID_BY_SHARED = ['cross-talk', 'shared-dm-scope'];
const ROUTING_CODES = [
  ...SAID_BY_VERDICT,
  ...SAID_BY_SHARED,
  'identity-link-conflict',
  'route-mismatch',
  'duplicate-session-id',
];

/** Whether it is about who reaches which session. */
export const isAboutRouting = ({ code }: Finding): boolean => ROUTING_CODES.includes(code);

export const misroutedKeys = (findings: readonly Finding[]): string[] => [
  ...new Set(findings.filter(isAboutRouting).flatMap(({ sessionKey }) => sessionKey ?? [])),
];

/** The routing findings that add to a session's verdict. */
export function beyondVerdict(findings: readonly Finding[], sharing: Sharing): Finding[] {
  const said = sharing === 'shared' ? [...SAID_BY_VERDICT, ...SAID_BY_SHARED] : SAID_BY_VERDICT;
  return findings.filter((finding) => isAboutRouting(finding) && !said.includes(finding.code));
}
