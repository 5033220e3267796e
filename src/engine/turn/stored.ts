import type { Reply } from '../../llm/provider.ts';
import type { Entry } from '../../model/entry.ts';
import type { Item, Origin } from '../../model/inbox.ts';
import { fold } from '../../model/lenient.ts';
import { type Block, type Message, textBlock, type Usage } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import type { Model } from '../../rules/model.ts';
import { CACHE_PRICE_FACTORS } from '../../rules/models/cache.ts';
import type { RowPatch } from '../../storage/write/store.ts';

// What the engine stores, in the shapes that OpenClaw reads.

const TOKEN_KINDS = ['input', 'output', 'cacheRead', 'cacheWrite'] as const;
const PRICED_TOKENS = 1_000_000;

function attribution(origin: Origin): Partial<Message> {
  switch (origin.kind) {
    case 'operator':
      return { __openclaw: { senderIsOwner: true, transport: { clients: ['clawscope'] } } };
    case 'chat': {
      const { senderId, senderName, address } = origin;
      return { __openclaw: { senderId, senderName, transport: { channel: fold(address.channel) } } };
    }
    case 'agent':
      return {
        provenance: { kind: 'inter_session', sourceSessionKey: origin.sessionKey, sourceTool: 'sessions_send' },
      };
    default:
      return { provenance: { kind: 'internal_system', sourceTool: origin.kind } };
  }
}

export function userEntry({ id, text, images = [], origin }: Item, now: number, localTime?: string): Entry {
  const body = origin.kind === 'agent' ? `[Inter-session message] from ${origin.sessionKey}\n${text}` : text;
  return {
    type: 'message',
    id,
    message: {
      role: 'user',
      content: [textBlock(body), ...images.map((image) => ({ type: 'image', ...image }))],
      timestamp: now,
      localTime,
      ...attribution(origin),
    },
  };
}

function priced(usage: Usage, { prices }: Model): Usage {
  const each = (amount: (kind: (typeof TOKEN_KINDS)[number]) => number): [Record<string, number>, number] => [
    Object.fromEntries(TOKEN_KINDS.map((kind) => [kind, amount(kind)])),
    sumOf(TOKEN_KINDS, amount),
  ];
  const [tokens, totalTokens] = each((kind) => usage[kind] ?? 0);
  const forAnHour = Number(usage.cacheWrite1h ?? 0);
  const surcharge = prices ? forAnHour * (prices.input * CACHE_PRICE_FACTORS.hourWrite - prices.cacheWrite) : 0;
  const [costs, total] = each(
    (kind) => ((usage[kind] ?? 0) * (prices?.[kind] ?? 0) + (kind === 'cacheWrite' ? surcharge : 0)) / PRICED_TOKENS,
  );
  return { ...tokens, ...(forAnHour > 0 && { cacheWrite1h: forAnHour }), totalTokens, cost: { ...costs, total } };
}

export function assistantMessage({ content, usage, cutoff, api }: Reply, model: Model, now: number): Message {
  const hasCalls = content.some(({ type }) => type === 'toolCall');
  return {
    role: 'assistant',
    content,
    api: api ?? model.api,
    provider: model.provider,
    model: model.id,
    usage: priced(usage, model),
    stopReason: hasCalls ? 'toolUse' : cutoff ? 'length' : 'stop',
    timestamp: now,
  };
}

/** Keeps the text that had come, and what it cost. Without an `errorMessage`, the call was aborted. */
export const brokenOffMessage = (
  text: string,
  errorMessage: string | undefined,
  model: Model,
  now: number,
  usage: Usage = {},
): Message => ({
  ...assistantMessage({ content: text ? [textBlock(text)] : [], usage }, model, now),
  stopReason: errorMessage === undefined ? 'aborted' : 'error',
  errorMessage,
});

export const resultMessage = (call: Block, content: Block[], isError: boolean, now: number): Message => ({
  role: 'toolResult',
  toolCallId: call.id,
  toolName: call.name,
  content,
  isError,
  timestamp: now,
});

/** Where the latest message from a chat came from, and so where a reply would go. */
export function routeFields(origin: Origin): RowPatch {
  if (origin.kind !== 'chat') return {};
  const { peerId, chatType, accountId, threadId } = origin.address;
  const channel = fold(origin.address.channel);
  const [isDirect, to] = [chatType === 'direct', `${channel}:${peerId}`];
  const from = isDirect ? to : `${channel}:${chatType}:${peerId}`;
  const label = isDirect ? origin.senderName : undefined;
  return {
    chatType,
    ...(!isDirect && { channel, groupId: peerId }),
    origin: { label, provider: channel, surface: channel, chatType, from, to, accountId, threadId },
    deliveryContext: { channel, to, accountId, threadId },
    lastChannel: channel,
    lastTo: to,
    lastAccountId: accountId,
    lastThreadId: threadId,
  };
}
