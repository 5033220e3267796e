import type { StoredLine } from '../../model/entry.ts';
import { type Block, blocksOf, type Message, textOf } from '../../model/message.ts';
import { isPromptUpdate } from '../../rules/request/pinned-prompt.ts';
import { isRuntimeContext, utterancesOf } from '../../rules/turns/speakers.ts';

/** Names and labels that are repeated on every message of a chat, and would make each one a match. */
const CHAT_DETAILS = /^(?:Conversation info|Sender) \(untrusted metadata\):\n```json\n(?:(?!```).*\n){0,200}```/gm;

function valuesIn(root: unknown): string[] {
  const values = [root];
  for (const value of values) {
    if (typeof value === 'object' && value !== null) for (const inner of Object.values(value)) values.push(inner);
  }
  return values.flatMap((value) => (typeof value === 'string' || typeof value === 'number' ? `${value}` : []));
}

function blockTexts(block: Block): (string | undefined)[] {
  return block.type === 'toolCall' ? [...valuesIn(block.arguments), block.name] : [block.text, block.thinking];
}

/** What was said comes first, then the sender's id and whatever else came with it, such as a quoted message. */
function userTexts(message: Message): string[] {
  const stored = textOf(message.content);
  const utterances = utterancesOf(message);
  const rest = utterances[0]?.text === stored ? [] : [stored.replace(CHAT_DETAILS, '')];
  return [...utterances.map(({ text }) => text), ...utterances.flatMap(({ sender }) => sender?.id ?? []), ...rest];
}

/** The names of those who wrote a user message. */
export const senderNamesOf = ({ entry }: StoredLine): string[] =>
  entry?.message?.role === 'user' || (entry && isRuntimeContext(entry))
    ? utterancesOf(entry.message ?? { role: 'user', content: entry.content }).flatMap(
        ({ sender }) => sender?.name ?? [],
      )
    : [];

/** What a person would call the line's text: no ids, no field names, no image data. A damaged line counts whole. */
export function textsOf({ entry, text }: StoredLine): string[] {
  if (!entry) return [text];
  const { message, summary, content } = entry;
  if (message?.role === 'user') return userTexts(message);
  // Nobody said what the gateway tells the model on the side. In 2026.5 that is where a sender's id is.
  if (isRuntimeContext(entry)) return utterancesOf({ role: 'user', content }).flatMap(({ sender }) => sender?.id ?? []);
  if (isPromptUpdate(entry)) return [];
  const blocks = blocksOf(message?.content ?? content);
  return [...blocks.flatMap(blockTexts), summary, message?.errorMessage].flatMap((one) => one || []);
}
