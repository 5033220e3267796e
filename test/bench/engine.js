import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { clawscope, race, SCRATCH } from './measure.js';
import { MAIN, writeState } from './state.js';

const usage = { input_tokens: 9000, output_tokens: 2 };
const REPLY = [
  { type: 'message_start', message: { id: 'msg_1', type: 'message', role: 'assistant', content: [], usage } },
  { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
  { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Measured.' } },
  { type: 'content_block_stop', index: 0 },
  { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage },
  { type: 'message_stop' },
]
  .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
  .join('');

/** A turn writes, so it gets a native directory of its own. The window is wide enough for it never to compact. */
function turnOn(megabytes, baseUrl) {
  const models = [{ id: 'bench', contextWindow: 1_000_000 }];
  const config = {
    agents: { defaults: { model: { primary: 'anthropic/bench' } } },
    models: { providers: { anthropic: { baseUrl, apiKey: 'none', models } } },
  };
  const state = writeState(path.join(SCRATCH, `engine-${megabytes}`), { sessions: 5, megabytes, config });
  fs.writeFileSync(path.join(state.dir, 'clawscope.json'), '{"format":1}');
  return clawscope(state, ['session', 'send', MAIN, 'One more question.'], /"reply": ?"Measured\."/);
}

async function longAgainstShort() {
  const server = http.createServer((request, response) =>
    request.resume().on('end', () => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(REPLY)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const baseUrl = `http://127.0.0.1:${server.address().port}`;
  try {
    return await race(turnOn(1000, baseUrl), turnOn(2, baseUrl), 11);
  } finally {
    server.close();
  }
}

export const ENGINE_MEASUREMENTS = [['engine turn on a 1 GB transcript / on 2 MB', 1.3, longAgainstShort]];
