import { json } from 'node:stream/consumers';
import { MockServer } from './mock-server.js';

/** Every request that holds this word is refused. */
export const POISON = 'indigestible';
export const SUMMARY_MARK = 'The operator asked numbered questions';
const SECTIONS = ['Decisions', 'Open TODOs', 'Constraints/Rules', 'Pending user asks', 'Exact identifiers'];
export const SUMMARY = [`## Goal\n${SUMMARY_MARK}.`, ...SECTIONS.map((title) => `## ${title}\n- None.`)].join('\n\n');

/** The Anthropic Messages API on loopback. A turn answers the highest-numbered `question-N` in it with `answer-N`. */
export class MockModel extends MockServer {
  asked = 0;
  /** The messages of each question's first turn, as JSON. */
  turns = new Map();
  stalls = new Map();
  commands = new Map();
  /** While set, every call is refused, as with a key that has been revoked. */
  isFailing = false;

  /** A `slow` question's reply stops after its first words, until `release` is called. One that `runs` a command calls `exec` first. */
  question({ slow = false, runs } = {}) {
    const number = ++this.asked;
    const { promise, resolve: release } = Promise.withResolvers();
    this.commands.set(number, runs);
    if (slow) this.stalls.set(number, promise);
    return { text: `question-${number}`, answer: `answer-${number}`, release, request: () => this.turns.get(number) };
  }

  async respond(request, response) {
    const { model, messages, tools = [] } = await json(request);
    const sent = JSON.stringify(messages);
    const refuse = (status, type, message) =>
      response
        .writeHead(status, { 'content-type': 'application/json' })
        .end(JSON.stringify({ type: 'error', error: { type, message } }));
    if (this.isFailing) return refuse(401, 'authentication_error', 'invalid x-api-key');
    if (sent.includes(POISON))
      return refuse(400, 'invalid_request_error', 'messages.2.content.0: this cannot be processed');
    // A call without tools is no turn: it asks for a summary or a title.
    const numbers = tools.length > 0 ? [...sent.matchAll(/question-(\d+)/g)].map(([, digits]) => Number(digits)) : [];
    const number = Math.max(0, ...numbers);
    const isFirst = !this.turns.has(number);
    if (isFirst) this.turns.set(number, sent);

    const emit = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    const say = (text) => emit('content_block_delta', { index: 0, delta: { type: 'text_delta', text } });
    const usage = { input_tokens: Math.ceil(sent.length / 4), output_tokens: 8 };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    emit('message_start', {
      message: { id: `msg_${Date.now()}`, type: 'message', role: 'assistant', model, content: [], usage },
    });
    emit('content_block_start', { index: 0, content_block: { type: 'text', text: '' } });
    say(tools.length > 0 ? `Working on number ${number}. ` : SUMMARY);
    if (isFirst) await this.stalls.get(number);
    const command = isFirst && this.commands.get(number);
    if (tools.length > 0 && !command) say(`Here is answer-${number}.`);
    emit('content_block_stop', { index: 0 });
    if (command) {
      emit('content_block_start', {
        index: 1,
        content_block: { type: 'tool_use', id: `toolu_${number}`, name: 'exec', input: {} },
      });
      emit('content_block_delta', {
        index: 1,
        delta: { type: 'input_json_delta', partial_json: JSON.stringify({ command }) },
      });
      emit('content_block_stop', { index: 1 });
    }
    emit('message_delta', { delta: { stop_reason: command ? 'tool_use' : 'end_turn' }, usage });
    emit('message_stop');
    response.end();
  }
}
