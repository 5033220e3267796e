import { quotedError } from '../../../model/provider-error.ts';
import { LONGEST_RUN_MS, type StateCheck } from '../check.ts';

export const subagentUnreported: StateCheck = ({ queues: { file, unreportedRuns }, now }) =>
  unreportedRuns.flatMap(({ runId, requesterKey, childKey, status, endedAt, lastError }) => {
    const isGivenUp = status === 'failed' || status === 'suspended';
    if (!isGivenUp && now - (endedAt ?? now) <= LONGEST_RUN_MS) return [];
    const why = lastError ? `: ${quotedError(lastError)}` : '';
    return {
      code: 'subagent-unreported',
      severity: 'warning',
      message: `A sub-agent finished, but its result never came back here (delivery ${status}${why}). The result is in ${childKey}.`,
      fix: `Hand it over again: openclaw tasks retry ${runId}`,
      sessionKey: requesterKey,
      subject: runId,
      file,
    };
  });
