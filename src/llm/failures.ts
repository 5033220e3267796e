import { variableOf } from '../config/variables.ts';
import { t } from '../model/language.ts';
import { isRecord, own } from '../model/lenient.ts';
import { textOf } from '../model/message.ts';
import { counted } from '../model/numbers.ts';
import { redact } from '../model/secrets.ts';
import { MINUTE, roughDuration, SECOND } from '../model/time.ts';
import type { Model } from '../rules/model.ts';
import { ModelFailure, OVERFLOW, type Reply } from './provider.ts';

/** Each provider has its own words for it. */
const TOO_LONG =
  /(prompt|input) (is )?too long|context[_ ](length|window|size|limit)|maximum (context|prompt length)|too many tokens|request_too_large|input token count|reduce the length of the messages|model token limit|exceeds? (the )?max(imum)? length|max tokens allowed/i;
const THINKING_REFUSED =
  /thinking.*(signature|different conversation|modified)|signature.*thinking|different conversation|encrypted.content/is;
/** An error inside a stream comes with HTTP 200, and says by its type what it would have been. */
const STATUS_BY_TYPE = {
  overloaded_error: 529,
  server_is_overloaded: 503,
  api_error: 500,
  server_error: 500,
  rate_limit_error: 429,
  rate_limit_exceeded: 429,
};
const FILTERED = /content[_ ](filter|management policy)/i;
const LONGEST_DETAIL = 400;

/** The provider's own words, or the innermost cause: both SDKs wrap them in several layers. */
function detailOf(error: unknown): string {
  if (!isRecord(error)) return String(error);
  const inner = error.error ?? error.cause;
  return (inner !== undefined && detailOf(inner)) || (typeof error.message === 'string' ? error.message : '');
}

function statusOf(error: unknown): number | undefined {
  if (!isRecord(error)) return undefined;
  const names = [error.status, error.type, error.code];
  const [status] = names.flatMap((name) =>
    typeof name === 'number' && name >= 400 && name < 600 ? name : (own(STATUS_BY_TYPE, String(name)) ?? []),
  );
  return status ?? statusOf(error.error ?? error.cause);
}

const overflows = (error: unknown): boolean =>
  statusOf(error) === 413 || (statusOf(error) !== 429 && TOO_LONG.test(detailOf(error)));

/** Whether the same call may work a moment later. */
export function isPassing(error: unknown, hasStarted: boolean): boolean {
  const status = statusOf(error);
  if (overflows(error)) return false;
  return status === undefined ? !hasStarted : status >= 500 || [408, 409, 429].includes(status);
}

export const refusesThinking = (error: unknown): boolean =>
  statusOf(error) === 400 && THINKING_REFUSED.test(detailOf(error));

export function retryAfterMs(error: unknown): number | undefined {
  const headers = isRecord(error) && error.headers instanceof Headers ? error.headers : undefined;
  const after = headers?.get('retry-after') ?? '';
  const ms = Number(headers?.get('retry-after-ms')) || Number(after) * SECOND || Date.parse(after) - Date.now();
  return ms > 0 ? ms : undefined;
}

function adviceFor(status: number, { provider }: Model, later: string): [code: string, cause: string, hint: string] {
  if (status === 429) return ['rate-limited', t`is rate limiting`, later];
  if (status === 529 || status === 503) return ['provider-overloaded', t`is overloaded`, later];
  if (status >= 500) return ['provider-error', 'failed', later];
  if (status === 401 || status === 403)
    return [
      'provider-auth',
      t`refused the key`,
      t`Check models.providers.${provider}.apiKey, or ${variableOf(provider, 'API_KEY')}.`,
    ];
  return ['provider-error', t`refused the request`, t`Check agents.defaults.model and models.providers.${provider}.`];
}

const REPHRASE = t`Put it another way. If it goes on, start afresh with /new.`;

const filtered = ({ provider }: Model, detail: string): ModelFailure =>
  new ModelFailure('content-filtered', t`The content filter of ${provider} stopped the reply${detail}`, REPHRASE);

/** What an SDK threw, in the operator's terms. */
export function explainFailure(
  error: unknown,
  model: Model,
  { baseUrl, hasStarted, attempts }: { baseUrl: string; hasStarted: boolean; attempts: number },
): ModelFailure {
  const { provider } = model;
  const detail = redact(detailOf(error)).slice(0, LONGEST_DETAIL);
  const status = statusOf(error);
  if (overflows(error)) {
    const hint = t`Send less at once, start afresh with /new, or correct the contextWindow of the model.`;
    return new ModelFailure(OVERFLOW, t`The request does not fit the window of ${model.id}: ${detail}`, hint);
  }
  if (status === 400 && FILTERED.test(detail)) return filtered(model, `: ${detail}`);
  if (status !== undefined) {
    const wait = retryAfterMs(error) ?? 0;
    const later = t`It was tried ${counted(attempts, 'time')}. Try again in ${wait > MINUTE ? roughDuration(wait) : t`a moment`}.`;
    const [code, cause, hint] = adviceFor(status, model, later);
    return new ModelFailure(
      code,
      t`${provider} ${cause} (${hasStarted ? t`in mid-reply` : `HTTP ${status}`}): ${detail}`,
      hint,
    );
  }
  if (hasStarted)
    return new ModelFailure('stream-dropped', t`${provider} broke off its reply: ${detail}`, t`Try again.`);
  const hint = t`Check the network, and models.providers.${provider}.baseUrl.`;
  return new ModelFailure('provider-unreachable', redact(t`${provider} gave no reply at ${baseUrl}: ${detail}`), hint);
}

export const raiseMaxTokens = (provider: string): string => t`Raise maxTokens in models.providers.${provider}.models.`;

/** Why a reply that came with HTTP 200 is no answer. Text that was merely cut short by `max_tokens` still is one. */
export function faultIn(
  { content, cutoff }: Reply,
  model: Model,
  { mayBeEmpty = false } = {},
): ModelFailure | undefined {
  const text = textOf(content).trim();
  const hasCall = content.some(({ type }) => type === 'toolCall');
  if (cutoff === 'filter') return filtered(model, '.');
  if (cutoff === 'refusal') {
    const said = text ? `: ${redact(text).slice(0, LONGEST_DETAIL)}` : '.';
    return new ModelFailure('model-refused', t`${model.id} refused to answer (a refusal)${said}`, REPHRASE);
  }
  if (cutoff === 'window') {
    const hint = t`Make room with /compact or /new, or correct the contextWindow of the model.`;
    return new ModelFailure(
      'window-exceeded',
      t`The reply was cut off: the context window of ${model.id} is full.`,
      hint,
    );
  }
  if (cutoff === 'max-tokens' && (hasCall || !text)) {
    const message = t`${model.id} reached max_tokens ${hasCall ? t`in a tool call, which was not run` : t`before it wrote any reply`}.`;
    return new ModelFailure('max-tokens', message, t`${raiseMaxTokens(model.provider)} Thinking counts against it.`);
  }
  if (text || hasCall || mayBeEmpty) return undefined;
  return new ModelFailure('empty-reply', t`${model.id} gave an empty reply.`, t`Send it again, or put it another way.`);
}
