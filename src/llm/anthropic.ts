import Anthropic from '@anthropic-ai/sdk';
import { t } from '../model/language.ts';
import { own } from '../model/lenient.ts';
import { type Block, textBlock } from '../model/message.ts';
import { sumOf } from '../model/numbers.ts';
import { isOnOwnEndpoint, type Model } from '../rules/model.ts';
import { CACHE_MARKS, toAnthropic } from '../rules/request/anthropic.ts';
import { type Cutoff, NO_TIMEOUT, type Protocol, withoutHeadersIn } from './provider.ts';

/** Thinking counts against the limit, and can take most of it. */
const THINKING_MAX_TOKENS = 32_000;
const PLAIN_MAX_TOKENS = 8192;
const MOST_PAUSES = 5;
const CUTOFFS: Record<string, Cutoff> = {
  max_tokens: 'max-tokens',
  model_context_window_exceeded: 'window',
  refusal: 'refusal',
};

function maxTokensOf({ maxTokens, id, window }: Model): number {
  const usual = /claude-3-(?!7)/.test(id) ? PLAIN_MAX_TOKENS : Math.min(THINKING_MAX_TOKENS, Math.floor(window / 4));
  return maxTokens ?? Math.max(PLAIN_MAX_TOKENS, usual);
}

function storedBlock(block: Anthropic.ContentBlock): Block | [] {
  switch (block.type) {
    case 'text':
      return textBlock(block.text);
    case 'tool_use':
      return { type: 'toolCall', id: block.id, name: block.name, arguments: block.input };
    case 'thinking':
      return { type: 'thinking', thinking: block.thinking, thinkingSignature: block.signature };
    case 'redacted_thinking':
      return { type: 'thinking', thinking: '', thinkingSignature: block.data, redacted: true };
    default:
      return [];
  }
}

export const callAnthropic: Protocol = async ({ baseUrl, apiKey = 'none', headers, fetch }, call) => {
  const { model, system, messages, tools, signal, onText } = call;
  const client = new Anthropic({
    ...{ baseURL: baseUrl, apiKey, authToken: null, fetch, logLevel: 'off', maxRetries: 0, streamIdleTimeout: null },
    timeout: NO_TIMEOUT,
    // The SDK sends a bearer token only, which compatible servers may not read.
    defaultHeaders: {
      ...(model.provider !== 'anthropic' && withoutHeadersIn('ANTHROPIC_CUSTOM_HEADERS', apiKey)),
      ...(!isOnOwnEndpoint(model) && { 'x-api-key': apiKey }),
      ...headers,
    },
  });
  const offered = tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters }));
  // With the mark that `toAnthropic` puts on the newest block, the whole request is cached.
  const mark = CACHE_MARKS[model.cache.retention];
  const parts: Anthropic.Message[] = [];
  const soFar = (): Block[] => parts.flatMap(({ content }) => content.flatMap(storedBlock));
  do {
    const stream = client.messages.stream(
      {
        model: model.id,
        max_tokens: maxTokensOf(model),
        system: [{ type: 'text', text: system, cache_control: mark }],
        // A paused reply goes back as it is, and the model carries on from it.
        messages: toAnthropic(
          parts.length > 0 ? [...messages, { role: 'assistant', content: soFar() }] : messages,
          model.cache.retention,
        ),
        ...(offered.length > 0 && { tools: offered }),
      },
      { signal },
    );
    parts.push(await stream.on('text', (piece) => onText(piece)).finalMessage());
    if (parts.length > MOST_PAUSES) throw new Error(t`it paused ${MOST_PAUSES} times without finishing`);
  } while (parts.at(-1)?.stop_reason === 'pause_turn');
  return {
    content: soFar(),
    usage: {
      input: sumOf(parts, ({ usage }) => usage.input_tokens),
      output: sumOf(parts, ({ usage }) => usage.output_tokens),
      cacheRead: sumOf(parts, ({ usage }) => usage.cache_read_input_tokens ?? 0),
      cacheWrite: sumOf(parts, ({ usage }) => usage.cache_creation_input_tokens ?? 0),
      cacheWrite1h: sumOf(parts, ({ usage }) => usage.cache_creation?.ephemeral_1h_input_tokens ?? 0) || undefined,
    },
    cutoff: own(CUTOFFS, parts.at(-1)?.stop_reason ?? undefined),
  };
};
