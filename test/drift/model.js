import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { SUMMARY } from '../interop/model.js';
import { blocksIn, inAnthropicShape } from './compare.js';

const CACHE_MS = 300_000;
const idOf = (prefix) => `${prefix}_01${randomBytes(11).toString('hex')}`;
const failure = { type: 'error', error: { type: 'invalid_request_error', message: 'scripted failure' } };

/** Streams one reply as Anthropic does. `pause` says whether to go on, once the text is out. */
async function streamMessage(response, { model, usage, thinking, text, calls, pause }) {
  const emit = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  let index = -1;
  const open = (content_block, ...deltas) => {
    if (index >= 0) emit('content_block_stop', { index });
    emit('content_block_start', { index: ++index, content_block });
    for (const delta of deltas) emit('content_block_delta', { index, delta });
  };
  emit('message_start', {
    message: { id: idOf('msg'), type: 'message', role: 'assistant', model, content: [], usage },
  });
  const signed = { type: 'signature_delta', signature: randomBytes(96).toString('base64') };
  if (thinking) open({ type: 'thinking', thinking: '' }, { type: 'thinking_delta', thinking }, signed);
  if (text) open({ type: 'text', text: '' }, { type: 'text_delta', text });
  if (!(await pause())) return emit('error', failure);
  for (const { name, input } of calls) {
    const delta = { type: 'input_json_delta', partial_json: JSON.stringify(input) };
    open({ type: 'tool_use', id: idOf('toolu'), name, input: {} }, delta);
  }
  emit('content_block_stop', { index });
  emit('message_delta', { delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' }, usage });
  emit('message_stop');
}

async function streamCompletion(response, { model, usage, thinking, text, calls, pause }) {
  const emit = (data) => response.write(`data: ${JSON.stringify(data)}\n\n`);
  const chunk = (delta, finish_reason = null, more = {}) =>
    emit({
      id: 'chat',
      object: 'chat.completion.chunk',
      model,
      choices: [{ index: 0, delta, finish_reason }],
      ...more,
    });
  if (thinking) chunk({ role: 'assistant', reasoning_content: thinking });
  if (text) chunk({ role: 'assistant', content: text });
  if (!(await pause())) return emit(failure);
  for (const [index, { name, input }] of calls.entries()) {
    const call = { index, id: idOf('call'), type: 'function', function: { name, arguments: JSON.stringify(input) } };
    chunk({ tool_calls: [call] });
  }
  const prompt_tokens = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
  const prompt_tokens_details = { cached_tokens: usage.cache_read_input_tokens };
  const counts = { prompt_tokens, prompt_tokens_details, completion_tokens: usage.output_tokens };
  chunk({}, calls.length > 0 ? 'tool_calls' : 'stop', { usage: counts });
  response.write('data: [DONE]\n\n');
}

/** Anthropic's Messages API and chat completions on loopback, with a prompt cache. */
export class ScriptedModel {
  /** When each cached prefix was last used. */
  cache = new Map();
  /** Is shown each request of a turn, and gives the reply. */
  onRequest;

  constructor(clock) {
    this.clock = clock;
  }

  async start() {
    // A fault in here, or a preview that throws, ends the run.
    this.server = http.createServer((request, response) => void this.respond(request, response));
    // Closing an idle connection just as the gateway reuses it would make it try again, with a prompt of its own.
    this.server.keepAliveTimeout = 0;
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.server.address().port}`;
    return this;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  /** A token is four bytes. A read is the longest prefix that an earlier request marked, if it is still alive. Chat completions need no marks. */
  usageOf({ model, system, tools, messages }, cachesAll) {
    const blocks = [
      { model, system, tools, cache_control: true },
      ...(cachesAll ? messages : messages.flatMap(blocksIn)),
    ];
    const [hash, now] = [createHash('sha1'), this.clock.now()];
    let [tokens, read, cached] = [0, 0, 0];
    for (const block of blocks) {
      const text = JSON.stringify(block, (key, value) => (key === 'cache_control' ? undefined : value));
      const prefix = hash.update(text).copy().digest('hex');
      const isHit = now - (this.cache.get(prefix) ?? 0) < CACHE_MS;
      tokens += Math.ceil(Buffer.byteLength(text) / 4);
      if (isHit) read = tokens;
      if (!isHit && !block.cache_control && !cachesAll) continue;
      cached = tokens;
      this.cache.set(prefix, now);
    }
    const prompt = { input_tokens: tokens - cached, cache_creation_input_tokens: cached - read };
    return { ...prompt, cache_read_input_tokens: read, output_tokens: 20 };
  }

  async respond(request, response) {
    const body = await json(request);
    const isChat = request.url.endsWith('/completions');
    const messages = isChat ? inAnthropicShape(body.messages) : body.messages;
    const usage = this.usageOf(body, isChat);
    // A call without tools is no turn: it asks for a summary or a title.
    const reply = body.tools?.length > 0 ? await this.onRequest({ messages, usage, isChat }) : { text: SUMMARY };
    if (reply.mishap === 'refused') {
      const { status = 400, error = failure.error } = reply;
      const headers = { 'content-type': 'application/json' };
      return response.writeHead(status, headers).end(JSON.stringify({ ...failure, error }));
    }
    const thinks = isChat || (body.thinking?.type ?? 'disabled') !== 'disabled';
    const { text, calls = [], pause = () => true } = reply;
    const parts = { model: body.model, usage, thinking: thinks && reply.thinking, text, calls, pause };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    await (isChat ? streamCompletion : streamMessage)(response, parts);
    response.end();
  }
}
