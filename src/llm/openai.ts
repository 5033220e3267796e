import OpenAI from 'openai';
import { type Block, blocksOf, type Message, textBlock, textOf, toolCallsOf } from '../model/message.ts';
import { isOnOwnEndpoint } from '../rules/model.ts';
import type { Call, ProviderEndpoint, Reply } from './provider.ts';

type WireMessage = OpenAI.ChatCompletionMessageParam;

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
  const text = textOf(message.content);
  const images = blocksOf(message.content)
    .filter(({ type }) => type === 'image')
    .map(({ mimeType, data }) => ({
      type: 'image_url' as const,
      image_url: { url: `data:${mimeType};base64,${data}` },
    }));
  if (message.role === 'toolResult') {
    const content = images.length > 0 ? `${text}\n[This API cannot show you an image from a tool.]` : text;
    return { role: 'tool', tool_call_id: message.toolCallId ?? '', content };
  }
  return { role: 'user', content: images.length > 0 ? [{ type: 'text', text }, ...images] : text };
}

/** Arguments that are not JSON reach the tool as text, and it tells the model what it expected. */
function parsedArguments(json: string): unknown {
  try {
    return JSON.parse(json || '{}');
  } catch {
    return { unparsed: json };
  }
}

export async function callOpenAi({ baseUrl, apiKey }: ProviderEndpoint, call: Call): Promise<Reply> {
  const { model, system, messages, tools, signal, onText } = call;
  const client = new OpenAI({ baseURL: baseUrl, apiKey: apiKey ?? 'none', logLevel: 'off' });
  const stream = await client.chat.completions.create(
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
  let finish: string | undefined;
  let usage: OpenAI.CompletionUsage | undefined;
  const calls: { index: number; id?: string; name?: string; json: string }[] = [];
  for await (const chunk of stream) {
    const [choice] = chunk.choices ?? [];
    const piece = choice?.delta?.content ?? '';
    text += piece;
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
  if (finish === undefined) throw new Error('the stream ended before the reply did');

  const toolCalls = calls.map(
    ({ id = `call_${crypto.randomUUID()}`, name, json }): Block => ({
      type: 'toolCall',
      id,
      name,
      arguments: parsedArguments(json),
    }),
  );
  const cacheRead = usage?.prompt_tokens_details?.cached_tokens ?? 0;
  return {
    content: [...(text ? [textBlock(text)] : []), ...toolCalls],
    usage: { input: (usage?.prompt_tokens ?? 0) - cacheRead, output: usage?.completion_tokens, cacheRead },
    isCutOff: finish === 'length',
  };
}
