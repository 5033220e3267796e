import { type Entry, parseLine } from '../../model/entry.ts';
import { bulkParser, isRecord, parseJson } from '../../model/lenient.ts';
import { type Block, type Message, messageSchema, textBlock } from '../../model/message.ts';
import { savedNumber, savedTime } from '../../model/saved-numbers.ts';
import { PROMPT_ERROR } from '../../rules/turns/turn.ts';

// A quick way past the schema, for the fields that a scan reads. A test holds the two to the same result.

/** Why a line is no entry. */
export interface Damage {
  type?: undefined;
  damage: string;
  isJson: boolean;
}

const parseMessage = bulkParser(messageSchema);

const amount = (value: unknown): number | undefined => {
  const number = savedNumber(value) ?? -1;
  return number >= 0 && number <= Number.MAX_SAFE_INTEGER ? number : undefined;
};
const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Of a reply, only its calls and its text matter. */
function outlineBlocks(content: unknown): Block[] {
  if (typeof content === 'string') return [textBlock(content)];
  const blocks: Block[] = [];
  for (const block of Array.isArray(content) ? content : []) {
    if (block?.type === 'toolCall') {
      blocks.push({ type: 'toolCall', id: text(block.id), name: text(block.name), arguments: block.arguments });
    } else if (block?.type === 'text' && typeof block.text === 'string') blocks.push(block);
  }
  return blocks;
}

function outlineMessage(message: Record<string, unknown>): Message | undefined {
  const { role, content, usage } = message;
  if (
    typeof role !== 'string' ||
    message.provenance ||
    message.openclawAbort ||
    (role === 'user' && message.__openclaw)
  ) {
    return parseMessage(message);
  }
  const timestamp = savedTime(message.timestamp);
  if (role === 'user')
    return { role, timestamp, content: outlineBlocks(content), idempotencyKey: message.idempotencyKey };
  return {
    role,
    timestamp,
    provider: text(message.provider),
    model: text(message.model),
    responseId: text(message.responseId),
    stopReason: text(message.stopReason),
    errorMessage: text(message.errorMessage),
    toolCallId: text(message.toolCallId),
    toolName: text(message.toolName),
    content: outlineBlocks(content),
    usage: isRecord(usage)
      ? {
          input: amount(usage.input),
          cacheRead: amount(usage.cacheRead),
          cacheWrite: amount(usage.cacheWrite),
          output: amount(usage.output),
          cost: isRecord(usage.cost) ? { total: amount(usage.cost.total) } : undefined,
        }
      : undefined,
  };
}

/** Validating a whole entry takes twice as long as parsing it, so that is done only for those that name a sender. */
function outlineValue(value: unknown): Entry | undefined {
  if (!isRecord(value) || typeof value.type !== 'string' || value.type === 'custom_message') return undefined;
  if (value.customType === PROMPT_ERROR || value.type === 'compaction') return undefined;
  return {
    type: value.type,
    id: text(value.id),
    parentId: value.parentId === null ? null : text(value.parentId),
    timestamp: text(value.timestamp) ?? savedNumber(value.timestamp),
    firstKeptEntryId: text(value.firstKeptEntryId),
    customType: text(value.customType),
    targetId: value.targetId === null ? null : text(value.targetId),
    appendParentId: text(value.appendParentId),
    appendMode: text(value.appendMode),
    message: isRecord(value.message) ? outlineMessage(value.message) : undefined,
  };
}

/** An entry with only the fields that a scan reads, or what is wrong with the line. */
export function outlineOfLine(line: string): Entry | Damage {
  const value = parseJson(line);
  const outline = outlineValue(value);
  if (outline) return outline;
  const whole = parseLine(line, 0);
  return whole.entry ?? { damage: whole.damage, isJson: value !== undefined };
}

export const isDamage = (outline: Entry | Damage): outline is Damage => outline.type === undefined;

const TOOL_RESULT = '"message":{"role":"toolResult"';
const HEAD_CHARS = 200;
const PAST_ASCII = /[\x80-\xff]/;

/**
 * The same for a line of `bytes`, and undefined for a blank one. Most bytes are tool output, which a scan only compares,
 * and decoding it costs a tenth of the scan. So such a line is parsed byte for byte, if its names and ids are ASCII.
 */
export function outlineAt(bytes: Buffer, start: number, end: number): Entry | Damage | undefined {
  if (bytes.toString('latin1', start, Math.min(end, start + HEAD_CHARS)).includes(TOOL_RESULT)) {
    const entry = outlineValue(parseJson(bytes.toString('latin1', start, end)));
    const { role, toolCallId, toolName } = entry?.message ?? {};
    if (role === 'toolResult' && !PAST_ASCII.test(`${entry?.id}${entry?.parentId}${toolCallId}${toolName}`))
      return entry;
  }
  const line = bytes.toString('utf8', start, end).trim();
  return line === '' ? undefined : outlineOfLine(line);
}
