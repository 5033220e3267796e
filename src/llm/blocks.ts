import { t } from '../model/language.ts';
import { type Block, blocksOf, type Message, textOf } from '../model/message.ts';

// What the APIs other than Anthropic's have in common.

export const ENDED_EARLY = t`the stream ended before the reply did`;

export const imagesOf = ({ content }: Message): Block[] => blocksOf(content).filter(({ type }) => type === 'image');

export const dataUrlOf = ({ mimeType, data }: Block): string => `data:${mimeType};base64,${data}`;

export function resultText(result: Message): string {
  const text = textOf(result.content);
  return imagesOf(result).length > 0 ? `${text}\n[This API cannot show you an image from a tool.]` : text;
}

/** Arguments that are not JSON reach the tool as text, and it tells the model what it expected. */
export function parsedArguments(json: string): unknown {
  try {
    return JSON.parse(json || '{}');
  } catch {
    return { unparsed: json };
  }
}

export const toolCallBlock = (id: string | undefined, name: string | undefined, given: unknown): Block => ({
  type: 'toolCall',
  id: id ?? `call_${crypto.randomUUID()}`,
  name,
  arguments: given,
});
