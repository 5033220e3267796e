import { groupedBy } from '../../../model/collections.ts';
import type { Finding } from '../../../model/finding.ts';
import {
  briefError,
  errorKind,
  faultBesideHistory,
  isRefusedRequest,
  quotedError,
} from '../../../model/provider-error.ts';
import type { Transcript } from '../../../model/source.ts';
import { blameIn, poisonsIn } from '../../../rules/poison.ts';
import type { Profile } from '../../../rules/profiles/profile.ts';
import { readLiveContext } from '../../../storage/live-context.ts';
import { type SessionCheck, spotOf } from '../check.ts';
import type { Digest } from '../scan/digest.ts';

const LEAST_REFUSALS = 2;

/** A scan skips images and thinking, so the context of a refused session is read once more. */
export async function seesPoison(
  transcript: Transcript,
  profile: Profile,
  { history: { refusals } }: Digest,
  signal?: AbortSignal,
): Promise<boolean> {
  if (!refusals || refusals.count < LEAST_REFUSALS) return false;
  const blame = blameIn(refusals.error ?? '');
  const { branch } = await readLiveContext(transcript, profile, { signal });
  return branch.some(({ message }) => message && poisonsIn(message, blame).length > 0);
}

export const poisonedSession: SessionCheck = ({ digest: { history }, holdsPoison }) => {
  const { refusals, lastGoodModel } = history;
  if (!refusals || refusals.count < LEAST_REFUSALS) return undefined;
  if (!holdsPoison && faultBesideHistory(refusals.error)) return undefined;
  const { count, model, error, first } = refusals;
  const earlier =
    lastGoodModel && lastGoodModel !== model
      ? ` Or go back to the model that last accepted it: /model ${lastGoodModel}`
      : '';
  return {
    code: 'poisoned-session',
    severity: 'error',
    message: `${model} has refused ${count} turns since it last answered: ${quotedError(error)}. A retry or a restart sends the same history again.`,
    fix: `Start afresh with /new; the history is kept.${earlier}`,
    error: briefError(error),
    ...(!holdsPoison && { unverified: true }),
    ...spotOf(first),
  };
};

/** An error that several sessions get, with nothing to see in their histories, is not caused by those. */
export function withoutInnocents(findings: Finding[]): Finding[] {
  const proven = new Set(
    findings.flatMap(({ code, unverified, sessionKey }) =>
      code === 'poisoned-session' && !unverified ? [sessionKey] : [],
    ),
  );
  const refused = findings.filter(
    ({ code, error }) => ['turn-failed', 'poisoned-session'].includes(code) && isRefusedRequest(error),
  );
  const shared = new Map<Finding, number>();
  for (const alike of groupedBy(refused, ({ error = '' }) => errorKind(error)).values()) {
    const sessions = new Set(alike.map(({ sessionKey }) => sessionKey)).size;
    for (const finding of sessions > 1 ? alike : []) if (!proven.has(finding.sessionKey)) shared.set(finding, sessions);
  }
  if (shared.size === 0) return findings;
  return findings.flatMap((finding) => {
    const sessions = shared.get(finding);
    if (!sessions) return finding;
    if (finding.code === 'poisoned-session') return [];
    const fix = faultBesideHistory(finding.error)
      ? finding.fix
      : 'No reset is likely to help. Look for what changed: the model, its provider or the tools.';
    return { ...finding, message: `${finding.message} That error has hit ${sessions} sessions.`, fix };
  });
}
