import type OpenAI from 'openai';
import { t } from '../model/language.ts';
import { type Block, blocksOf, type Message, phaseOf, textBlock, textOf } from '../model/message.ts';
import { dataUrlOf, ENDED_EARLY, imagesOf, parsedArguments, resultText, toolCallBlock } from './blocks.ts';
import { openAiClient } from './openai.ts';
import type { Cutoff, Protocol } from './provider.ts';
import { openAiUsage } from './provider.ts';

type Input = OpenAI.Responses.ResponseInputItem;
type Output = OpenAI.Responses.ResponseOutputItem;

const API = 'openai-responses';

/** OpenClaw stores `call id|item id`. */
const callIdOf = (id = ''): string => id.split('|')[0] ?? '';

function assistantItem(block: Block): Input | [] {
  const { type, text, id, name = '', arguments: given = {}, thinkingSignature } = block;
  if (type === 'text') return text ? { role: 'assistant', content: text, phase: phaseOf(block) } : [];
  if (type === 'toolCall')
    return { type: 'function_call', call_id: callIdOf(id), name, arguments: JSON.stringify(given) };
  // Nothing is stored at the provider, so reasoning can go back only with its encrypted content.
  const reasoning = parsedArguments(thinkingSignature ?? '') as OpenAI.Responses.ResponseReasoningItem | null;
  return reasoning?.encrypted_content ? reasoning : [];
}

function inputItems(message: Message): Input | Input[] {
  if (message.role === 'assistant') return blocksOf(message.content).flatMap(assistantItem);
  if (message.role === 'toolResult')
    return { type: 'function_call_output', call_id: callIdOf(message.toolCallId), output: resultText(message) };
  const images = imagesOf(message).map(
    (image) => ({ type: 'input_image', detail: 'auto', image_url: dataUrlOf(image) }) as const,
  );
  return { role: 'user', content: [{ type: 'input_text', text: textOf(message.content) }, ...images] };
}

function storedBlocks(item: Output): Block | Block[] {
  switch (item.type) {
    case 'message':
      return item.content.map((part) => ({
        ...textBlock(part.type === 'refusal' ? part.refusal : part.text),
        ...(item.phase && { textSignature: JSON.stringify({ v: 1, id: item.id, phase: item.phase }) }),
      }));
    case 'function_call':
      return toolCallBlock(item.call_id, item.name, parsedArguments(item.arguments));
    case 'reasoning': {
      const thinking = (item.summary ?? []).map(({ text }) => text).join('\n\n');
      return { type: 'thinking', thinking, thinkingSignature: JSON.stringify(item) };
    }
    default:
      return [];
  }
}

function cutoffOf({ incomplete_details: incomplete }: OpenAI.Responses.Response, output: Output[]): Cutoff | undefined {
  if (output.some((item) => item.type === 'message' && item.content.some(({ type }) => type === 'refusal')))
    return 'refusal';
  return incomplete?.reason && (incomplete.reason === 'content_filter' ? 'filter' : 'max-tokens');
}

export const callResponses: Protocol = async (endpoint, { model, system, messages, tools, signal, onText }) => {
  const stream = await openAiClient(endpoint, model).responses.create(
    {
      model: model.id,
      instructions: system,
      input: messages.flatMap(inputItems),
      max_output_tokens: model.maxTokens,
      ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function' as const, strict: false, ...tool })) }),
      ...(model.mayThink && { include: ['reasoning.encrypted_content'] }),
      store: false,
      stream: true,
    },
    { signal },
  );
  // Some servers leave the output out of the closing event.
  const streamed: Output[] = [];
  let response: OpenAI.Responses.Response | undefined;
  let isCommentary = false;
  for await (const event of stream) {
    if (event.type === 'response.output_item.added') isCommentary = Object(event.item).phase === 'commentary';
    else if (event.type === 'response.output_text.delta') onText(isCommentary ? '' : event.delta);
    else if (event.type === 'response.output_item.done') streamed.push(event.item);
    else if (event.type === 'error') throw new Error(event.message, { cause: event });
    else if (event.type === 'response.failed')
      throw new Error(t`it failed`, { cause: event.response.error ?? undefined });
    else if (event.type === 'response.completed' || event.type === 'response.incomplete') response = event.response;
  }
  if (!response) throw new Error(ENDED_EARLY);
  const { usage } = response;
  const output = response.output?.length ? response.output : streamed;

  return {
    content: output.flatMap(storedBlocks),
    usage: openAiUsage(usage?.input_tokens, usage?.output_tokens, usage?.input_tokens_details),
    cutoff: cutoffOf(response, output),
    api: API,
  };
};
