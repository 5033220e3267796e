import { Failure } from '../model/errors.ts';
import { fold } from '../model/lenient.ts';
import type { Block, Message, Usage } from '../model/message.ts';
import type { Model } from '../rules/model.ts';
import type { ProviderEndpoint } from '../rules/models/endpoint.ts';

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: { type: 'object'; [keyword: string]: unknown };
}

export interface Call {
  /** Only a turn is offered tools. */
  purpose: 'turn' | 'summary' | 'memory';
  sessionKey: string;
  model: Model;
  system: string;
  /** In the transcript's shape, as `buildRequest` leaves them. */
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  signal: AbortSignal;
  /** Takes each new piece of the reply's text. */
  onText(piece: string): void;
  /** The call starts over, so the text so far is void. */
  onRetry?(): void;
  /** The provider has refused an attempt, and another follows after a pause. */
  onRefusal?(why: string): void;
}

/** Why a reply ended before the model had finished. */
export type Cutoff = 'max-tokens' | 'window' | 'refusal' | 'filter';

export interface Reply {
  /** `text`, `thinking` and `toolCall` blocks. */
  content: Block[];
  usage: Usage;
  cutoff?: Cutoff;
  /** The API that answered, where that is not the model's usual one. */
  api?: string;
}

/** One streamed call to a model. It rejects once `call.signal` is aborted. */
export type Provider = (call: Call) => Promise<Reply>;

/** One attempt in one API, through the given `fetch`. Retries and timeouts are the caller's. */
export type Protocol = (endpoint: ProviderEndpoint & { fetch: typeof fetch }, call: Call) => Promise<Reply>;

/** A call that failed for a reason outside clawscope's own files. */
export class ModelFailure extends Failure {}

/** For an SDK, which would give up after ten minutes. Silence is timed by the caller. */
export const NO_TIMEOUT = 2 ** 31 - 1;

/** OpenAI counts what it read from its cache, and what it wrote there, among the prompt's tokens. */
export function openAiUsage(
  prompt = 0,
  output = 0,
  details?: { cached_tokens?: number; cache_write_tokens?: number },
): Usage {
  const cacheRead = details?.cached_tokens ?? 0;
  const cacheWrite = details?.cache_write_tokens ?? 0;
  return { input: Math.max(0, prompt - cacheRead - cacheWrite), output, cacheRead, cacheWrite };
}

export const OVERFLOW = 'context-overflow';

/** An SDK adds its maker's headers from this variable to a request for any server. A null takes one out again. */
export function withoutHeadersIn(variable: string, apiKey: string): Record<string, string | null> {
  const names = [...(process.env[variable] ?? '').matchAll(/^([^:\n]+):/gm)].map(([, name = '']) => name.trim());
  return Object.fromEntries(names.map((name) => [name, fold(name) === 'authorization' ? `Bearer ${apiKey}` : null]));
}
