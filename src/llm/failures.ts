import { variableOf } from '../config/variables.ts';
import { isRecord } from '../model/lenient.ts';
import { redact } from '../model/secrets.ts';
import type { Model } from '../rules/model.ts';
import { ModelFailure, OVERFLOW } from './provider.ts';

const TOO_LONG =
  /prompt is too long|context[_ ](length|window|size)|maximum context|too many tokens|request_too_large/i;
const LONGEST_DETAIL = 400;

/** The provider's own words, or the innermost cause: both SDKs wrap them in several layers. */
function detailOf(error: unknown): string {
  if (!isRecord(error)) return String(error);
  const inner = error.error ?? error.cause;
  return (inner !== undefined && detailOf(inner)) || (typeof error.message === 'string' ? error.message : '');
}

function adviceFor(status: number, { provider }: Model): [code: string, cause: string, hint: string] {
  const later = 'It was tried three times. Try again in a moment.';
  if (status === 429) return ['rate-limited', 'is rate limiting', later];
  if (status === 529 || status === 503) return ['provider-overloaded', 'is overloaded', later];
  if (status >= 500) return ['provider-error', 'failed', later];
  if (status === 401 || status === 403)
    return [
      'provider-auth',
      'refused the key',
      `Check models.providers.${provider}.apiKey, or ${variableOf(provider, 'API_KEY')}.`,
    ];
  return ['provider-error', 'refused the request', `Check agents.defaults.model and models.providers.${provider}.`];
}

/** What an SDK threw, in the operator's terms. */
export function explainFailure(error: unknown, model: Model, baseUrl: string, hasStarted: boolean): ModelFailure {
  const { provider } = model;
  const detail = redact(detailOf(error)).slice(0, LONGEST_DETAIL);
  const status = isRecord(error) && typeof error.status === 'number' ? error.status : undefined;
  if (status === 413 || (status !== 429 && TOO_LONG.test(detail))) {
    const hint = 'Send less at once, start afresh with /new, or correct the contextWindow of the model.';
    return new ModelFailure(OVERFLOW, `The request does not fit the window of ${model.id}: ${detail}`, hint);
  }
  if (status !== undefined) {
    const [code, cause, hint] = adviceFor(status, model);
    return new ModelFailure(code, `${provider} ${cause} (HTTP ${status}): ${detail}`, hint);
  }
  if (hasStarted) return new ModelFailure('stream-dropped', `${provider} broke off its reply: ${detail}`, 'Try again.');
  const hint = `Check the network, and models.providers.${provider}.baseUrl.`;
  return new ModelFailure('provider-unreachable', redact(`${provider} gave no reply at ${baseUrl}: ${detail}`), hint);
}
