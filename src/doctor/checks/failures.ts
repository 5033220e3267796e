import { groupedBy } from '../../model/collections.ts';
import type { Finding } from '../../model/finding.ts';
import {
  ABOUT_THE_ACCOUNT,
  briefError,
  errorKind,
  faultBesideHistory,
  isRefusedRequest,
  quotedError,
} from '../../model/provider-error.ts';
import type { Transcript } from '../../model/source.ts';
import { DAY } from '../../model/time.ts';
import { defaultAgent } from '../../rules/agents.ts';
import { DEFAULT_AGENT } from '../../rules/keys.ts';
import { failureOfRow } from '../../rules/lifecycle.ts';
import { blameIn, poisonsIn } from '../../rules/poison.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { readLiveContext } from '../../storage/live-context.ts';
import type { Digest } from '../scan/digest.ts';
import { type SessionCheck, type StateCheck, spotOf, utcMinute } from './check.ts';

function adviceOnFailure(error = ''): string {
  if (ABOUT_THE_ACCOUNT.test(error) || /\b(402|429)\b/.test(error)) {
    return "Check the account's balance and limits with the provider. A fallback model would answer meanwhile.";
  }
  if (/\b40[13]\b|auth|api.key/i.test(error)) return "Check the provider's key or login, then try again.";
  const beside = faultBesideHistory(error);
  if (beside === 'tool') return 'Mend or remove the tool that it names, or its plugin or MCP server. No reset helps.';
  if (beside === 'model') return "Check the model's id and its options in the config. No reset helps.";
  if (isRefusedRequest(error))
    return 'If the next turn is refused too and other sessions are answered, the history is at fault: start afresh with /new.';
  if (/timed? ?out/i.test(error))
    return 'Check that the provider is reachable, or raise agents.defaults.timeoutSeconds.';
  return 'Try again. If it keeps failing, check the provider, and see "clawscope logs".';
}

export const turnFailed: SessionCheck = ({ session: { row, store }, digest, isOlderThan }) => {
  // The gateway may yet answer with a retry or a fallback model.
  const isUnderWay = row.status === 'running' && (digest.history.failure?.at ?? 0) >= (row.startedAt ?? Infinity);
  const failure = isUnderWay ? undefined : digest.history.failure;
  const inRow = failureOfRow(row);
  if (!failure && (inRow === undefined || row.mainRestartRecovery?.tombstone)) return undefined;
  // A run can fail before any call is stored.
  const isRowNewer = row.lastRunError && inRow && (row.startedAt ?? 0) > (failure?.at ?? 0);
  const stored = isRowNewer ? undefined : failure;
  const error = stored?.error || inRow;
  const at = stored?.at ?? row.endedAt ?? row.updatedAt ?? 0;
  return {
    code: 'turn-failed',
    severity: isOlderThan(at, DAY) ? 'info' : 'warning',
    message: `Its latest turn failed at ${utcMinute(at)}${stored || row.lastRunError ? `: ${quotedError(error)}` : `: ${error}, and no error is recorded`}.`,
    fix: adviceOnFailure(error),
    error: briefError(error),
    ...(stored ? spotOf(stored) : { file: store }),
  };
};

/** A cron run can fail without leaving a trace in any session. */
export const jobFailed: StateCheck = ({ installation, queues: { file, failedJobs }, now }) =>
  failedJobs.map(({ id, name, agentId, error, ranAt = now, failures = 1 }) => ({
    code: 'turn-failed',
    severity: now - ranAt > DAY ? 'info' : 'warning',
    message: `The cron job "${name}" failed at ${utcMinute(ranAt)}${failures > 1 ? `, ${failures} times in a row` : ''}: ${quotedError(error)}.`,
    fix: `"openclaw cron runs --id ${id}" shows its runs. ${adviceOnFailure(error)}`,
    error: briefError(error),
    sessionKey: `agent:${agentId ?? defaultAgent(installation.config.settings, installation.profile) ?? DEFAULT_AGENT}:cron:${id}`,
    file,
  }));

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
