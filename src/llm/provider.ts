import { Failure } from '../model/errors.ts';
import type { Block, Message, Usage } from '../model/message.ts';
import type { Model } from '../rules/model.ts';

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
  /** Takes each new piece of the reply's text. An empty piece only shows that the provider is still there. */
  onText(piece: string): void;
}

export interface Reply {
  /** `text` and `toolCall` blocks. */
  content: Block[];
  usage: Usage;
  /** It ran into the limit on output tokens. */
  isCutOff?: boolean;
}

/** One streamed call to a model. It rejects once `call.signal` is aborted. */
export type Provider = (call: Call) => Promise<Reply>;

export interface ProviderEndpoint {
  baseUrl: string;
  apiKey?: string;
}

/** A call that failed for a reason outside clawscope's own files. */
export class ModelFailure extends Failure {}

export const OVERFLOW = 'context-overflow';
