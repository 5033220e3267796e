import { blocksOf, type Message } from '../../model/message.ts';
import type { PruningRules } from '../profiles/pruning.ts';
import type { Policy } from './policy.ts';

const IMAGE_NOTE = '[image removed during context pruning]';

export const hasImage = (message: Message): boolean => blocksOf(message.content).some(({ type }) => type === 'image');

/** A part of `text` that neither starts nor ends inside a surrogate pair. */
export function wholeSlice(text: string, start: number, end: number = text.length): string {
  const splitsPair = (at: number): boolean => (text.codePointAt(at - 1) ?? 0) > 0xffff;
  return text.slice(start + Number(splitsPair(start)), end - Number(splitsPair(end)));
}

/** What a soft trim makes of a tool result, or undefined when it would stay as it is. */
export function softTrimmed(message: Message, { softTrim }: Policy, rules: PruningRules): string | undefined {
  const { maxChars, headChars, tailChars } = softTrim;
  const text = blocksOf(message.content)
    .flatMap((block) => (block.type === 'text' ? (block.text ?? '') : block.type === 'image' ? IMAGE_NOTE : []))
    .join('\n');
  const { length } = text;
  if (length <= maxChars || length <= headChars + tailChars) return hasImage(message) ? text : undefined;
  const part = (start: number, end: number): string =>
    rules.dropsHalfPairs ? wholeSlice(text, start, end) : text.slice(start, end);
  const note = `[Tool result trimmed: kept first ${headChars} chars and last ${tailChars} chars of ${length} chars.]`;
  return `${part(0, headChars)}\n...\n${part(length - tailChars, length)}\n\n${note}`;
}
