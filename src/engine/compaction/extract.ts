import { excerpt } from '../../model/excerpt.ts';
import { type Message, textOf, toolCallsOf } from '../../model/message.ts';
import { isFailedCall } from '../../rules/turns/calls.ts';
import { speakerOf } from './digest.ts';

// Choosing what to keep without a model. Every line is a quotation.

const LINE_CHARS = 200;
const HEADING = 'Excerpts from the earlier conversation, chosen without a model:';
const SENTENCE_END = /(?<=[.!?])\s+|(?<=[。！？])|\n+/;
const WORTH_KEEPING =
  /\b(remember|important|always|never|must|prefers?|decided?|agreed|deadline|todo|my name|is called|don't forget)\b|记住|重要|必须|不要|决定|截止|偏好|喜欢|我叫|待办/i;

interface Quote {
  line: string;
  /** Marked as worth keeping (2), said by a person (1), or neither. */
  rank: number;
}

function quotesOf(message: Message): Quote[] {
  const text = textOf(message.content).trim();
  const isSpeech = message.role !== 'toolResult' && !isFailedCall(message) && toolCallsOf(message).length === 0;
  if (!isSpeech || text === '') return [];
  const quote = (words: string, rank: number): Quote => ({
    line: `- ${speakerOf(message)}: ${excerpt(words, LINE_CHARS)}`,
    rank,
  });
  const marked = text.split(SENTENCE_END).filter((sentence) => WORTH_KEEPING.test(sentence));
  const isPerson = message.role !== 'assistant';
  const isQuotedWhole = text.length <= LINE_CHARS;
  if (isQuotedWhole || marked.length === 0) return [quote(text, marked.length > 0 ? 2 : Number(isPerson))];
  return [quote(text, Number(isPerson)), ...marked.map((sentence) => quote(sentence, 2))];
}

/** The highest ranks first and then the newest, as far as they fit, in their original order. */
function best(quotes: Quote[], chars: number): string[] {
  const chosen = new Set<string>();
  let left = chars;
  for (const { line } of quotes.toReversed().sort((a, b) => b.rank - a.rank)) {
    if (chosen.has(line) || line.length > left) continue;
    chosen.add(line);
    left -= line.length + 1;
  }
  return quotes.flatMap(({ line }) => (chosen.delete(line) ? line : []));
}

export function extractSummary(messages: readonly Message[], earlier: string | undefined, chars: number): string {
  const carried = (earlier ?? '')
    .split('\n')
    .filter((line) => line.trim() !== '' && line !== HEADING)
    .map((line) => ({ line, rank: WORTH_KEEPING.test(line) || !earlier?.startsWith(HEADING) ? 2 : 1 }));
  return [HEADING, ...best([...carried, ...messages.flatMap(quotesOf)], chars)].join('\n');
}

/** What people said, and whatever anyone marked as worth keeping. */
export const extractNotes = (messages: readonly Message[], chars: number): string =>
  best(
    messages.flatMap(quotesOf).filter(({ rank }) => rank > 0),
    chars,
  ).join('\n');
