import { isRecord } from '../../model/lenient.ts';
import { type Block, blocksOf, type Message, textOf } from '../../model/message.ts';
import type { Retention } from '../models/cache.ts';

type Cacheable = { cache_control?: { type: 'ephemeral'; ttl?: '1h' } };
type TextBlock = { type: 'text'; text: string };
type ImageType = 'image/jpeg' | 'image/png' | 'image/gif' | 'image/webp';
type ImageBlock = { type: 'image'; source: { type: 'base64'; media_type: ImageType; data: string } };

type WireBlock =
  | ((TextBlock | ImageBlock) & Cacheable)
  | { type: 'thinking'; thinking: string; signature: string }
  | { type: 'redacted_thinking'; data: string }
  | { type: 'tool_use'; id: string; name: string; input: Record<string, unknown> }
  | ({
      type: 'tool_result';
      tool_use_id: string;
      content: string | (TextBlock | ImageBlock)[];
      is_error: boolean;
    } & Cacheable);

/** A message of Anthropic's Messages API. */
export interface WireMessage {
  role: 'user' | 'assistant';
  content: WireBlock[];
}

export const CACHE_MARKS: Record<Retention, Cacheable['cache_control']> = {
  none: undefined,
  short: { type: 'ephemeral' },
  long: { type: 'ephemeral', ttl: '1h' },
};

/** Half a surrogate pair is not valid JSON text to the API. */
const wellFormed = (text: string): string => text.replace(/\p{Cs}/gu, '');

const wireId = (id = ''): string => id.replace(/[^\w-]/g, '_').slice(0, 64);

function media({ type, text = '', mimeType = 'image/png', data = '' }: Block): (TextBlock | ImageBlock)[] {
  if (type === 'image') return [{ type, source: { type: 'base64', media_type: mimeType as ImageType, data } }];
  return type === 'text' && text.trim() !== '' ? [{ type, text: wellFormed(text) }] : [];
}

function assistantBlock(block: Block): WireBlock[] {
  const { type, thinking = '', thinkingSignature: signature } = block;
  if (type === 'toolCall') {
    const input = isRecord(block.arguments) ? block.arguments : {};
    return [{ type: 'tool_use', id: wireId(block.id), name: block.name ?? '', input }];
  }
  if (type === 'redacted_thinking' || block.redacted === true) {
    return [{ type: 'redacted_thinking', data: block.data ?? signature ?? '' }];
  }
  if (type !== 'thinking') return type === 'text' ? media(block) : [];
  // The API takes thinking back only with its signature.
  return signature ? [{ type, thinking: wellFormed(thinking), signature }] : media({ type: 'text', text: thinking });
}

function resultBlock({ toolCallId, content, isError = false }: Message): WireBlock {
  const blocks = blocksOf(content);
  const body = blocks.some(({ type }) => type === 'image') ? blocks.flatMap(media) : wellFormed(textOf(content));
  return { type: 'tool_result', tool_use_id: wireId(toolCallId), content: body, is_error: isError };
}

/** A run of results becomes one user message, empty messages go, and the newest block marks the end of the cache. */
export function toAnthropic(messages: readonly Message[], retention: Retention = 'short'): WireMessage[] {
  const wire: WireMessage[] = [];
  for (const [at, message] of messages.entries()) {
    if (message.role === 'toolResult') {
      if (messages[at - 1]?.role !== 'toolResult') wire.push({ role: 'user', content: [] });
      wire.at(-1)?.content.push(resultBlock(message));
      continue;
    }
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const content = blocksOf(message.content).flatMap<WireBlock>(role === 'assistant' ? assistantBlock : media);
    if (content.length > 0) wire.push({ role, content });
  }
  const last = wire.at(-1);
  if (last?.role === 'user') Object.assign(last.content.at(-1) ?? {}, { cache_control: CACHE_MARKS[retention] });
  return wire;
}
