import OpenAI from 'openai';
import { own } from '../model/lenient.ts';
import { type Message, textBlock, textOf, toolCallsOf } from '../model/message.ts';
import { isOnOwnEndpoint, type Model } from '../rules/model.ts';
import { dataUrlOf, ENDED_EARLY, imagesOf, parsedArguments, resultText, toolCallBlock } from './blocks.ts';
import { type Cutoff, NO_TIMEOUT, openAiUsage, type Protocol, withoutHeadersIn } from './provider.ts';

type WireMessage = OpenAI.ChatCompletionMessageParam;

const CUTOFFS: Record<string, Cutoff> = {
  length: 'max-tokens',
  content_filter: 'filter',
  model_context_window_exceeded: 'window',
};

function assistantMessage(message: Message): WireMessage | [] {
  const content = textOf(message.content);
  const calls = toolCallsOf(message).map(({ id = '', name = '', arguments: given = {} }) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: JSON.stringify(given) },
  }));
  if (calls.length > 0) return { role: 'assistant', content: content || null, tool_calls: calls };
  return content ? { role: 'assistant', content } : [];
}

function wireMessage(message: Message): WireMessage | [] {
  if (message.role === 'assistant') return assistantMessage(message);
  if (message.role === 'toolResult')
    return { role: 'tool', tool_call_id: message.toolCallId ?? '', content: resultText(message) };
  const text = textOf(message.content);
  const images = imagesOf(message).map((image) => ({
    type: 'image_url' as const,
    image_url: { url: dataUrlOf(image) },
  }));
  return { role: 'user', content: images.length > 0 ? [{ type: 'text', text }, ...images] : text };
}

export function openAiClient(
  { baseUrl, apiKey = 'none', headers, fetch }: Parameters<Protocol>[0],
  { provider }: Model,
): OpenAI {
  const isOpenAi = provider === 'openai';
  return new OpenAI({
    ...{ baseURL: baseUrl, apiKey, fetch, maxRetries: 0, timeout: NO_TIMEOUT, logLevel: 'off' },
    ...(!isOpenAi && { organization: null, project: null, adminAPIKey: null }),
    defaultHeaders: { ...(!isOpenAi && withoutHeadersIn('OPENAI_CUSTOM_HEADERS', apiKey)), ...headers },
  });
}

export const callOpenAi: Protocol = async (endpoint, { model, system, messages, tools, signal, onText }) => {
  const stream = await openAiClient(endpoint, model).chat.completions.create(
    {
      model: model.id,
      messages: [{ role: 'system', content: system }, ...messages.flatMap(wireMessage)],
      // OpenAI has retired the name that compatible servers know.
      [isOnOwnEndpoint(model) ? 'max_completion_tokens' : 'max_tokens']: model.maxTokens,
      ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function' as const, function: tool })) }),
      stream: true,
      stream_options: { include_usage: true },
    },
    { signal },
  );

  let text = '';
  let refusal = '';
  let finish: string | undefined;
  let usage: OpenAI.CompletionUsage | undefined;
  const calls: { index: number; id?: string; name?: string; json: string }[] = [];
  for await (const chunk of stream) {
    const [choice] = chunk.choices ?? [];
    const piece = choice?.delta?.content ?? '';
    text += piece;
    refusal += choice?.delta?.refusal ?? '';
    onText(piece);
    for (const { index, id, function: part } of choice?.delta?.tool_calls ?? []) {
      // Some servers give every call the index 0, and tell them apart by id.
      const known = calls.findLast((one) => one.index === index && (!id || id === one.id));
      if (known) known.json += part?.arguments ?? '';
      else calls.push({ index, id, name: part?.name, json: part?.arguments ?? '' });
    }
    finish = choice?.finish_reason ?? finish;
    usage = chunk.usage ?? usage;
  }
  if (finish === undefined) throw new Error(ENDED_EARLY);

  const toolCalls = calls.map(({ id, name, json }) => toolCallBlock(id, name, parsedArguments(json)));
  // DeepSeek has a name of its own for what it read from the cache.
  const details = { cached_tokens: Object(usage).prompt_cache_hit_tokens, ...usage?.prompt_tokens_details };
  return {
    content: [...(text || refusal ? [textBlock(text + refusal)] : []), ...toolCalls],
    usage: openAiUsage(usage?.prompt_tokens, usage?.completion_tokens, details),
    cutoff: refusal ? 'refusal' : own(CUTOFFS, finish),
  };
};
