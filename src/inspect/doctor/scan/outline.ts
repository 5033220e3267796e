import { type Entry, parseLine } from '../../../model/entry.ts';
import { isRecord } from '../../../model/lenient.ts';
import { type Block, type Message, messageSchema } from '../../../model/message.ts';

const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
const number = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);

function callsIn(content: unknown): Block[] {
  if (!Array.isArray(content)) return [];
  const calls = content.filter((block) => isRecord(block) && block.type === 'toolCall');
  return calls.map(({ id, name }) => ({ type: 'toolCall', id: text(id), name: text(name) }));
}

function textsIn(content: unknown): string | undefined {
  if (!Array.isArray(content)) return text(content);
  return content
    .map((block) => (isRecord(block) && block.type === 'text' ? text(block.text) : undefined))
    .filter((one) => one !== undefined)
    .join('\n');
}

function outlineMessage(message: Record<string, unknown>): Message | undefined {
  const { role } = message;
  if (typeof role !== 'string' || message.provenance || (role === 'user' && message.__openclaw)) {
    return messageSchema.safeParse(message).data;
  }
  const timestamp = number(message.timestamp);
  if (role === 'user')
    return { role, timestamp, content: textsIn(message.content), idempotencyKey: message.idempotencyKey };
  const usage = isRecord(message.usage) ? message.usage : {};
  return {
    role,
    timestamp,
    provider: text(message.provider),
    model: text(message.model),
    stopReason: text(message.stopReason),
    toolCallId: text(message.toolCallId),
    toolName: text(message.toolName),
    content: callsIn(message.content),
    usage: { input: number(usage.input), cacheRead: number(usage.cacheRead), cacheWrite: number(usage.cacheWrite) },
  };
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/**
 * An entry with only the fields that a scan reads, or what is wrong with the line. Validating a whole entry takes
 * twice as long as parsing it, so that is done only for those with fields about their sender.
 */
export function outlineOf(line: string): Entry | string {
  const value = parseJson(line);
  if (!isRecord(value) || typeof value.type !== 'string' || value.type === 'custom_message') {
    const whole = parseLine(line, 0);
    return whole.entry ?? whole.damage;
  }
  return {
    type: value.type,
    id: text(value.id),
    parentId: value.parentId === null ? null : text(value.parentId),
    timestamp: text(value.timestamp) ?? number(value.timestamp),
    firstKeptEntryId: text(value.firstKeptEntryId),
    message: isRecord(value.message) ? outlineMessage(value.message) : undefined,
  };
}
