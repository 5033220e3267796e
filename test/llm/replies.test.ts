import { describe, expect, test } from 'vitest';
import { engineOn, eventually } from '../engine/support.ts';
import { sse } from '../support/anthropic-events.js';
import { cliJson } from '../support/cli.ts';
import { modelServer } from '../support/model-server.ts';
import { stateWith } from '../support/state.ts';

async function connected(provider, answers, more) {
  const server = await modelServer(answers);
  return { ...server, engine: await engineOn(stateWith(server.configFor(provider, more)), { script: null }) };
}

const LIST = { name: 'sessions_list', input: {} };

test.each([
  ['anthropic', { text: '', stop: 'refusal' }, 'model-refused'],
  ['anthropic', { text: 'Half', stop: 'model_context_window_exceeded' }, 'window-exceeded'],
  ['anthropic', { text: '', stop: 'max_tokens' }, 'max-tokens'],
  ['anthropic', { call: LIST, stop: 'max_tokens' }, 'max-tokens'],
  ['anthropic', { text: ' ' }, 'empty-reply'],
  ['local', { text: '', refusal: 'I cannot.' }, 'model-refused'],
  ['local', { text: 'Half', stop: 'content_filter' }, 'content-filtered'],
  ['local', { text: '' }, 'empty-reply'],
])('from %s, %j is the failure %s, and its cost is recorded', async (provider, answer, code) => {
  const { engine } = await connected(provider, [answer]);
  await expect(engine.send('hello')).rejects.toMatchObject({ code });
  expect(engine.messages().slice(1)).toMatchObject([{ stopReason: 'error', usage: { output: 20 } }]);
  expect((await engine.send('again')).reply).toBe('Fine.');
});

test.each([
  "This model's maximum prompt length is 131072 but the request contains 200000 tokens.",
  'The input token count (1196265) exceeds the maximum number of tokens allowed',
  'Please reduce the length of the messages or completion.',
  'Your request exceeded model token limit: 262144',
  'Prompt exceeds max length',
  'tokens in request more than max tokens allowed',
])('"%s" is an overflow', async (message) => {
  const { engine } = await connected('local', [{ status: 400, message }]);
  await expect(engine.send('hello')).rejects.toMatchObject({ code: 'context-overflow' });
});

describe.each([
  ['anthropic', 'max_tokens', 'overloaded_error'],
  ['local', 'length', 'server_error'],
])('%s', (provider, atLimit, overload) => {
  test('a reply that max_tokens cut short says so', async () => {
    const { engine } = await connected(provider, [{ text: 'Half', stop: atLimit }]);
    expect(await engine.send('hello')).toMatchObject({ reply: 'Half', note: expect.stringContaining('max_tokens') });
  });

  test('an overload inside the stream is retried, and its text is void', async () => {
    const { engine } = await connected(provider, [
      { text: 'Half a reply', breaks: { type: overload, message: 'Busy' } },
    ]);
    expect((await engine.send('hello')).reply).toBe('Fine.');
    expect(engine.emitted.flatMap(({ text }) => text ?? []).slice(-3)).toEqual(['', 'Fine.', '']);
  });

  test('pings and Retry-After are not silence', async () => {
    const answers = [
      { status: 429, headers: { 'retry-after': '2.1' } },
      { text: 'Late', pings: 21 },
    ];
    const { engine } = await connected(provider, answers, { timeoutSeconds: 2 });
    expect((await engine.send('hello')).reply).toBe('Late');
  });

  test('the wait for Retry-After can be stopped, and one of an hour is not begun', async () => {
    const answers = ['200', '3600'].map((after) => ({ status: 429, headers: { 'retry-after': after } }));
    const { engine, requests } = await connected(provider, answers);
    const waiting = engine.send('hello');
    await eventually(() => expect(requests).toHaveLength(1));
    await engine.act('abort');
    expect((await waiting).status).toBe('aborted');
    await expect(engine.send('again')).rejects.toMatchObject({ hint: expect.stringContaining('Try again in 1h') });
  });

  test('headers are sent', async () => {
    const { engine, requests } = await connected(provider, [], { headers: { 'X-Team': 'blue' } });
    await engine.send('hello');
    expect(requests[0].headers['x-team']).toBe('blue');
  });
});

test('redacted thinking goes back with its call, and is left out once when it is refused', async () => {
  const first = { type: 'redacted_thinking', data: 'sealed' };
  const refused = { status: 400, message: 'messages.1.content.0: Invalid `signature` in `thinking` block' };
  const { engine, requests, answers } = await connected('anthropic', [{ first, call: LIST }, refused]);
  expect((await engine.send('hello')).reply).toBe('Fine.');
  expect(requests.slice(1).map(({ body }) => body.messages[1].content[0])).toMatchObject([first, { type: 'tool_use' }]);
  expect(requests[0].body.max_tokens).toBe(32_000);
  answers.push({ first, call: LIST }, refused, refused);
  await expect(engine.send('again')).rejects.toThrow('Invalid `signature`');
});

test('a paused reply is carried on', async () => {
  const { engine, requests } = await connected('anthropic', [{ text: 'So far', stop: 'pause_turn' }]);
  expect((await engine.send('hello')).reply).toBe('So far\nFine.');
  expect(requests[1].body.messages.at(-1)).toMatchObject({ role: 'assistant' });
});

describe('openai-responses', () => {
  const usage = { input_tokens: 1000, output_tokens: 20, input_tokens_details: { cached_tokens: 900 } };
  const answer = (output, more) => ({
    raw: sse([{ type: 'response.completed', response: { output, usage, ...more } }]),
  });
  const saying = (part) => [{ type: 'message', content: [part] }];
  const onResponses = (answers) => connected('local', answers, { api: 'openai-responses' });

  test('calls, results and reasoning go in its own shapes', async () => {
    const reasoning = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'sealed' };
    const call = { type: 'function_call', call_id: 'call_1', name: 'sessions_list', arguments: '{}' };
    const { engine, requests } = await onResponses([
      answer([reasoning, call]),
      answer(saying({ type: 'output_text', text: 'Done' })),
    ]);
    expect((await engine.send('hello')).reply).toBe('Done');
    expect(requests[1]).toMatchObject({
      url: '/v1/responses',
      body: {
        store: false,
        input: [{ role: 'user' }, reasoning, call, { type: 'function_call_output', call_id: 'call_1' }],
      },
    });
    expect(engine.messages().at(-1).usage).toMatchObject({ input: 100, cacheRead: 900, output: 20 });
  });

  test.each([
    ['model-refused', answer(saying({ type: 'refusal', refusal: 'No.' }))],
    ['content-filtered', answer([], { incomplete_details: { reason: 'content_filter' } })],
    ['stream-dropped', { raw: sse([{ type: 'response.output_text.delta', delta: 'Half' }]) }],
  ])('%s', async (code, given) => {
    await expect((await onResponses([given])).engine.send('hello')).rejects.toMatchObject({ code });
  });
});

describe('ollama', () => {
  const lines = (...chunks) => ({ raw: chunks.map((chunk) => `${JSON.stringify(chunk)}\n`) });
  const done = { done: true, prompt_eval_count: 50, eval_count: 5 };

  test('through /v1 it cannot be given a context size, and the doctor says so', async () => {
    const { engine, requests } = await connected('ollama', [], { api: 'openai-completions' });
    await engine.send('hello');
    expect(requests[0].url).toBe('/v1/chat/completions');
    expect((await cliJson(engine.state, ['context', 'main'])).fidelity).toBe('estimated');
    expect((await cliJson(engine.state, ['doctor'])).findings).toContainEqual(
      expect.objectContaining({ code: 'ollama-context' }),
    );
  });

  test('is given its context size', async () => {
    const calling = { message: { tool_calls: [{ function: { name: 'sessions_list', arguments: {} } }] } };
    const answers = [lines(calling, done), lines({ message: { content: '收到' } }, done)];
    const { engine, requests } = await connected('ollama', answers);
    expect((await engine.send('hello')).reply).toBe('收到');
    expect(requests[1]).toMatchObject({ url: '/api/chat', body: { options: { num_ctx: 200_000 }, truncate: false } });
    expect(requests[1].body.messages.slice(2)).toMatchObject([
      calling.message,
      { role: 'tool', tool_name: 'sessions_list' },
    ]);
  });

  test.each([
    [{ status: 404, message: 'model not found' }, /HTTP 404\): model not found/],
    [lines({ error: 'the runner died' }), /broke off its reply: the runner died/],
    [lines({ message: { content: 'Half' } }), /ended before the reply did/],
  ])('its failures are named', async (answer, cause) => {
    await expect((await connected('ollama', [answer])).engine.send('hello')).rejects.toThrow(cause);
  });
});

test.each([
  ['none', undefined],
  ['long', { type: 'ephemeral', ttl: '1h' }],
])('cacheRetention %s decides the cache marks', async (cacheRetention, mark) => {
  const defaults = { models: { 'anthropic/small': { params: { cacheRetention } } } };
  const { engine, requests } = await connected('anthropic', [], { defaults });
  await engine.send('hello');
  const { system, messages } = requests[0].body;
  expect([system[0].cache_control, messages[0].content.at(-1).cache_control]).toEqual([mark, mark]);
});
