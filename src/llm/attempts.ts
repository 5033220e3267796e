import { setTimeout as sleep } from 'node:timers/promises';
import { t } from '../model/language.ts';
import { blocksOf, type Message } from '../model/message.ts';
import { briefError } from '../model/provider-error.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import type { ProviderEndpoint } from '../rules/models/endpoint.ts';
import { explainFailure, isPassing, refusesThinking, retryAfterMs } from './failures.ts';
import { type Call, ModelFailure, type Protocol, type Reply } from './provider.ts';

// Retries are made here and not by the SDKs, which retry nothing inside a stream, and of which one cannot be stopped
// while it waits.

const MOST_ATTEMPTS = 3;
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 5 * MINUTE;
const DEFAULT_SILENCE_SECONDS = 120;

type Dispatcher = { dispatch(options: object, handler: unknown): boolean };

/** Node's `fetch` gives up after 300 s of silence, whatever `timeoutSeconds` says. This is its dispatcher without that. */
const patient: Dispatcher = {
  dispatch: (options, handler) =>
    (Reflect.get(globalThis, Symbol.for('undici.globalDispatcher.1')) as Dispatcher).dispatch(
      { ...options, headersTimeout: 0, bodyTimeout: 0 },
      handler,
    ),
};

/** Any byte counts as a sign of life, a ping included. */
const fetchNoting =
  (onBytes: () => void): typeof fetch =>
  async (url, init) => {
    const response = await fetch(url, { ...init, dispatcher: patient as RequestInit['dispatcher'] });
    if (!response.ok || !response.body) return response;
    const noting = new TransformStream({
      transform(bytes, stream) {
        onBytes();
        stream.enqueue(bytes);
      },
    });
    return new Response(response.body.pipeThrough(noting), response);
  };

type Attempt = { reply: Reply } | { error: unknown; hasStarted: boolean };

async function attempt(protocol: Protocol, endpoint: ProviderEndpoint, call: Call): Promise<Attempt> {
  const { provider, providerSettings } = call.model;
  const seconds = providerSettings?.timeoutSeconds ?? DEFAULT_SILENCE_SECONDS;
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const silence = setTimeout(abort, seconds * SECOND);
  call.signal.addEventListener('abort', abort);
  let hasStarted = false;
  const fetch = fetchNoting(() => {
    hasStarted = true;
    silence.refresh();
  });
  try {
    call.signal.throwIfAborted();
    return { reply: await protocol({ ...endpoint, fetch }, { ...call, signal: stop.signal }) };
  } catch (error) {
    call.signal.throwIfAborted();
    if (!stop.signal.aborted) return { error, hasStarted };
    const hint = t`Try again, or raise models.providers.${provider}.timeoutSeconds.`;
    throw new ModelFailure('provider-stalled', t`${provider} stalled: it sent nothing for ${seconds}s.`, hint);
  } finally {
    clearTimeout(silence);
    call.signal.removeEventListener('abort', abort);
  }
}

/** Undefined if there is none to leave out. */
function withoutThinking(messages: readonly Message[]): Message[] | undefined {
  const bare = messages.map((message) => {
    const content = blocksOf(message.content).filter(({ type }) => !type.endsWith('thinking'));
    return content.length < blocksOf(message.content).length ? { ...message, content } : message;
  });
  return bare.some((message, at) => message !== messages[at]) ? bare : undefined;
}

export async function callWithRetries(protocol: Protocol, endpoint: ProviderEndpoint, call: Call): Promise<Reply> {
  for (let [attempts, { messages }] = [1, call]; ; call.onRetry?.()) {
    const result = await attempt(protocol, endpoint, { ...call, messages });
    if ('reply' in result) return result.reply;
    const { error, hasStarted } = result;
    const bare = refusesThinking(error) && withoutThinking(messages);
    if (bare) {
      messages = bare;
      continue;
    }
    const pause = retryAfterMs(error) ?? FIRST_PAUSE_MS * attempts * (0.75 + Math.random() / 4);
    if (!isPassing(error, hasStarted) || attempts === MOST_ATTEMPTS || pause > LONGEST_PAUSE_MS)
      throw explainFailure(error, call.model, { baseUrl: endpoint.baseUrl, hasStarted, attempts });
    call.onRefusal?.(`retry ${attempts}/${MOST_ATTEMPTS - 1} after ${briefError(`${Object(error).message}`)}`);
    attempts++;
    await sleep(pause, undefined, { signal: call.signal });
  }
}
