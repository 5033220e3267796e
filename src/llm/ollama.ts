import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import * as z from 'zod';
import { number, text } from '../model/lenient.ts';
import { type Block, blocksOf, type Message, textBlock, textOf, toolCallsOf } from '../model/message.ts';
import { ENDED_EARLY, imagesOf, parsedArguments, toolCallBlock } from './blocks.ts';
import type { Protocol } from './provider.ts';

// Ollama's own API. Its /v1 takes no context size, and cuts a longer prompt without a word.

const toolCallSchema = z.looseObject({ id: text, function: z.looseObject({ name: text, arguments: z.unknown() }) });
const chunkSchema = z.looseObject({
  error: text,
  message: z.looseObject({ content: text, thinking: text, tool_calls: z.array(toolCallSchema).nullish() }).optional(),
  done: z.boolean().optional(),
  done_reason: text,
  prompt_eval_count: number,
  eval_count: number,
});

const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

const wireMessage = (message: Message): object => ({
  role: message.role === 'toolResult' ? 'tool' : message.role === 'assistant' ? 'assistant' : 'user',
  content: textOf(message.content),
  thinking: blocksOf(message.content).find(({ thinking }) => thinking)?.thinking,
  images: unlessEmpty(imagesOf(message).map(({ data }) => data)),
  tool_calls: unlessEmpty(
    toolCallsOf(message).map(({ name, arguments: given = {} }) => ({ function: { name, arguments: given } })),
  ),
  tool_name: message.toolName,
});

export const callOllama: Protocol = async ({ baseUrl, apiKey, headers, fetch }, call) => {
  const { model, system, messages, tools, signal, onText } = call;
  const sent = new Headers({
    'content-type': 'application/json',
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
  });
  for (const [name, value] of Object.entries(headers)) sent.set(name, value);
  const body = JSON.stringify({
    model: model.id,
    messages: [{ role: 'system', content: system }, ...messages.map(wireMessage)],
    tools: unlessEmpty(tools.map((tool) => ({ type: 'function', function: tool }))),
    // A guess could make it take more memory than the machine has. Without a size it takes its own.
    options: { num_ctx: model.windowSource === 'config' ? model.window : undefined, num_predict: model.maxTokens },
    truncate: false,
    stream: true,
  });
  const response = await fetch(`${baseUrl}/api/chat`, { method: 'POST', headers: sent, body, signal });
  if (!response.ok || !response.body) {
    const { status, headers: received } = response;
    const said = await response.text();
    throw Object.assign(new Error(said, { cause: parsedArguments(said) }), { status, headers: received });
  }

  let [content, thinking] = ['', ''];
  const calls: Block[] = [];
  for await (const line of createInterface({ input: Readable.from(response.body) })) {
    if (line.trim() === '') continue;
    const { error, message = {}, done, ...totals } = chunkSchema.parse(JSON.parse(line));
    if (error) throw new Error(error);
    content += message.content ?? '';
    thinking += message.thinking ?? '';
    onText(message.content ?? '');
    for (const { id, function: used } of message.tool_calls ?? [])
      calls.push(toolCallBlock(id, used.name, used.arguments));
    if (!done) continue;
    const { prompt_eval_count: input = 0, eval_count: output = 0, done_reason: reason } = totals;
    return {
      content: [
        ...(thinking ? [{ type: 'thinking', thinking }] : []),
        ...(content ? [textBlock(content)] : []),
        ...calls,
      ],
      usage: { input, output },
      cutoff: reason === 'length' ? (input + output >= model.window ? 'window' : 'max-tokens') : undefined,
      api: 'ollama',
    };
  }
  throw new Error(ENDED_EARLY);
};
