import Anthropic from '@anthropic-ai/sdk';
import { type Block, textBlock } from '../model/message.ts';
import { toAnthropic } from '../rules/request/anthropic.ts';
import type { Call, ProviderEndpoint, Reply } from './provider.ts';

const DEFAULT_MAX_TOKENS = 8192;

function storedBlock(block: Anthropic.ContentBlock): Block | [] {
  switch (block.type) {
    case 'text':
      return textBlock(block.text);
    case 'tool_use':
      return { type: 'toolCall', id: block.id, name: block.name, arguments: block.input };
    case 'thinking':
      return { type: 'thinking', thinking: block.thinking, thinkingSignature: block.signature };
    default:
      return [];
  }
}

export async function callAnthropic({ baseUrl, apiKey }: ProviderEndpoint, call: Call): Promise<Reply> {
  const { model, system, messages, tools, signal, onText } = call;
  const client = new Anthropic({ baseURL: baseUrl, apiKey: apiKey ?? 'none', authToken: null, logLevel: 'off' });
  const offered = tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters }));
  const stream = client.messages.stream(
    {
      model: model.id,
      max_tokens: model.maxTokens ?? DEFAULT_MAX_TOKENS,
      // With the mark that `toAnthropic` puts on the newest block, the whole request is cached.
      system: [{ type: 'text', text: system, cache_control: { type: 'ephemeral' } }],
      messages: toAnthropic(messages),
      ...(offered.length > 0 && { tools: offered }),
    },
    { signal },
  );
  stream.on('streamEvent', (event) =>
    onText(event.type === 'content_block_delta' && event.delta.type === 'text_delta' ? event.delta.text : ''),
  );
  const { content, usage, stop_reason: stopReason } = await stream.finalMessage();
  return {
    content: content.flatMap(storedBlock),
    usage: {
      input: usage.input_tokens,
      output: usage.output_tokens,
      cacheRead: usage.cache_read_input_tokens ?? 0,
      cacheWrite: usage.cache_creation_input_tokens ?? 0,
    },
    isCutOff: stopReason === 'max_tokens',
  };
}
