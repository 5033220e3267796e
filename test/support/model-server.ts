import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { anthropicEvents, sse } from './anthropic-events.js';

function openaiEvents({ text, call, stop, refusal }) {
  const asCall = (fields) => ({ tool_calls: [{ index: 0, ...fields }] });
  const pieces = (call ? JSON.stringify(call.input) : text).match(/.{1,5}/gsu) ?? [];
  const deltas = [
    { role: 'assistant', refusal },
    call ? asCall({ id: 'call_1', type: 'function', function: { name: call.name } }) : {},
    ...pieces.map((piece) => (call ? asCall({ function: { arguments: piece } }) : { content: piece })),
  ];
  return [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: stop ?? (call ? 'tool_calls' : 'stop') }] },
    {
      choices: [],
      usage: { prompt_tokens: 1000, completion_tokens: 20, prompt_tokens_details: { cached_tokens: 900 } },
    },
  ]
    .map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`)
    .concat('data: [DONE]\n\n');
}

/**
 * Both protocols on a loopback port. Each request takes the next of `answers`: `{ text }`, `{ call }`, `{ status }`,
 * or a text with `breaks` set to `stall`, `reset` or `end` or to an error, to break off after its first piece.
 * `stop` is a stop reason, `first` a block in front, `pings` a number of them to send first, and `raw` a whole stream.
 * After those it says "Fine."
 */
export async function modelServer(answers = []) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await json(request) });
    const answer = answers.shift() ?? { text: 'Fine.' };
    if (answer.status) {
      response.writeHead(answer.status, {
        'content-type': 'application/json',
        ...(answer.headers ?? { 'retry-after-ms': '1' }),
      });
      return response.end(JSON.stringify({ type: 'error', error: { type: 'error', message: answer.message ?? 'no' } }));
    }
    if (answer.raw) return response.writeHead(200, { 'content-type': 'text/event-stream' }).end(answer.raw.join(''));
    const events = request.url.endsWith('/messages') ? anthropicEvents(answer) : openaiEvents(answer);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (let ping = 0; ping < (answer.pings ?? 0); ping++) {
      response.write(': ping\n\n');
      await sleep(100);
    }
    if (!answer.breaks) return response.end(events.join(''));
    response.write(events.slice(0, 3).join(''));
    if (answer.breaks.type) response.end(sse([{ type: 'error', error: answer.breaks }])[0]);
    if (answer.breaks === 'end') response.end();
    if (answer.breaks === 'reset') response.socket.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  onTestFinished(close);
  const url = `http://127.0.0.1:${server.address().port}`;
  const configFor = (provider = 'anthropic', { defaults, ...more } = {}) => {
    const models = [
      { id: 'small', contextWindow: 200_000, cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 } },
    ];
    const baseUrl = provider === 'anthropic' ? url : `${url}/v1`;
    return {
      agents: { defaults: { model: { primary: `${provider}/small` }, ...defaults } },
      models: { providers: { [provider]: { baseUrl, apiKey: 'key-of-the-test', models, ...more } } },
    };
  };
  return { url, requests, answers, configFor, close };
}
