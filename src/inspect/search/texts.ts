import type { StoredLine } from '../../model/entry.ts';
import { type Block, blocksOf, type Message, textOf } from '../../model/message.ts';
import { utterancesOf } from '../../rules/speaker.ts';

/** The field names and headings of an envelope, which would make every message a match for "sender". */
const ENVELOPE_WORDS = /^ *"\w+": |^.{0,60}\(untrusted[^)\n]{0,40}\):$|^```json$/gm;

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

/** What was said comes first, and then the envelope's values, so that a sender's id can be found too. */
function userTexts(message: Message): string[] {
  const stored = textOf(message.content);
  const said = utterancesOf(message).map(({ text }) => text);
  return said[0] === stored ? said : [...said, stored.replace(ENVELOPE_WORDS, '')];
}

/** What a person would call the line's text: no ids, no field names, no image data. A damaged line counts whole. */
export function textsOf({ entry, text }: StoredLine): string[] {
  if (!entry) return [text];
  const { message, summary, content } = entry;
  if (message?.role === 'user') return userTexts(message);
  const blocks = blocksOf(message?.content ?? content);
  return [...blocks.flatMap(blockTexts), summary, message?.errorMessage].flatMap((one) => one || []);
}
