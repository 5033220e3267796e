import { groupedBy } from '../../model/collections.ts';
import type { Finding } from '../../model/finding.ts';
import { sessionsOf } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import {
  briefError,
  errorKind,
  faultBesideHistory,
  isRefusedRequest,
  quotedError,
} from '../../model/provider-error.ts';
import type { Transcript } from '../../model/source.ts';
import { blameIn, poisonsIn } from '../../rules/poison.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { readLiveContext } from '../../storage/live-context.ts';
import type { Digest } from '../scan/digest.ts';
import { type SessionCheck, spotOf } from './check.ts';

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
      ? t` Or go back to the model that last accepted it: /model ${lastGoodModel}`
      : '';
  return {
    code: 'poisoned-session',
    severity: 'error',
    message: t`${model} has refused ${count} turns since it last answered: ${quotedError(error)}. A retry or a restart sends the same history again.`,
    fix: t`Start afresh with /new; the history is kept.${earlier}`,
    error: briefError(error),
    ...(!holdsPoison && { unverified: true }),
    ...spotOf(first),
  };
};

/** An error that several sessions get, with nothing to see in their histories, is not caused by those. */
export function withoutInnocents(findings: Finding[]): Finding[] {
  const refused = findings.filter(
    ({ code, error }) => ['turn-failed', 'poisoned-session'].includes(code) && isRefusedRequest(error),
  );
  const alike = groupedBy(refused, ({ error = '' }) => errorKind(error));
  const isShared = ({ error = '' }: Finding): boolean =>
    new Set(alike.get(errorKind(error))?.flatMap(sessionsOf)).size > 1;
  return findings.filter(
    (finding) => !(finding.code === 'poisoned-session' && finding.unverified && isShared(finding)),
  );
}
