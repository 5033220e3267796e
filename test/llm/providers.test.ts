import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { engineOn, eventually } from '../engine/support.ts';
import { cliJson } from '../support/cli.ts';
import { modelServer } from '../support/model-server.ts';
import { fingerprint, stateWith, write } from '../support/state.ts';

async function connected(provider, answers, more) {
  const server = await modelServer(answers);
  return { server, engine: await engineOn(stateWith(server.configFor(provider, more)), { script: null }) };
}

const READ = { call: { name: 'read', input: { path: '笔记.txt' } } };

test('Anthropic gets cache marks, and its usage is priced', async () => {
  const { server, engine } = await connected('anthropic');
  await engine.send('hello');
  const [{ url, headers, body }] = server.requests;
  expect([url, headers.authorization]).toEqual(['/v1/messages', 'Bearer key-of-the-test']);
  expect([body.system[0].cache_control, body.messages[0].content[0].cache_control]).toEqual([
    { type: 'ephemeral' },
    { type: 'ephemeral' },
  ]);
  const { usage } = engine.messages().at(-1);
  expect(usage).toMatchObject({ input: 10, cacheRead: 900, cacheWrite: 90, output: 20, totalTokens: 1020 });
  expect(usage.cost.total).toBeCloseTo((10 * 3 + 900 * 0.3 + 90 * 3.75 + 20 * 15) / 1e6, 9);
});

test('an OpenAI-compatible server gets calls and results in its own shape', async () => {
  const { server, engine } = await connected('local', [READ]);
  write(path.join(engine.state, 'workspace/笔记.txt'), 'the note');
  await engine.send('hello');
  expect(server.requests[1].url).toBe('/v1/chat/completions');
  expect(server.requests[1].body.messages.slice(1)).toEqual([
    { role: 'user', content: expect.stringMatching(/\] hello$/) },
    {
      role: 'assistant',
      content: null,
      tool_calls: [{ id: 'call_1', type: 'function', function: { name: 'read', arguments: '{"path":"笔记.txt"}' } }],
    },
    { role: 'tool', tool_call_id: 'call_1', content: 'the note' },
  ]);
  expect(engine.messages().at(-1).usage).toMatchObject({ input: 100, cacheRead: 900, output: 20 });
});

test('a key from the environment goes only to its own provider', async () => {
  const server = await modelServer();
  const env = { OPENAI_API_KEY: 'key-for-openai', OPENAI_BASE_URL: `${server.url}/v1` };
  await (await engineOn(stateWith({}), { script: null, env })).send('hello');
  await (await engineOn(stateWith(server.configFor('local', { apiKey: undefined })), { script: null, env })).send(
    'hello',
  );
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer key-for-openai', 'Bearer none']);
});

test('with no model, a send says how to configure one and writes nothing', async () => {
  const engine = await engineOn(stateWith({}), { script: null });
  const before = fingerprint(engine.state);
  await expect(engine.send('hello')).rejects.toMatchObject({
    code: 'no-model',
    hint: expect.stringContaining('ANTHROPIC_API_KEY'),
  });
  expect(fingerprint(engine.state)).toEqual(before);
});

describe.each(['anthropic', 'local'])('through the SDK of %s', (provider) => {
  test('the reply streams in, after a tool call', async () => {
    const { engine } = await connected(provider, [READ, { text: '收到 all is well' }]);
    write(path.join(engine.state, 'workspace/笔记.txt'), 'the note');
    expect((await engine.send('hello')).reply).toBe('收到 all is well');
    expect(engine.results()).toEqual(['the note']);
    expect(engine.emitted.flatMap(({ text }) => text ?? [])).toEqual([
      '',
      '收到 al',
      '收到 all is ',
      '收到 all is well',
      '',
    ]);
    expect(engine.row()).toMatchObject({ totalTokens: 1000, outputTokens: 40 });
  });

  test.each([429, 529])('a passing %i is retried, and the message is answered once', async (status) => {
    const { engine } = await connected(provider, [{ status }, { status }]);
    expect((await engine.send('hello')).reply).toBe('Fine.');
    expect(engine.messages()).toHaveLength(2);
  });

  const thrice = (answer) => [answer, answer, answer];
  const half = (breaks) => [{ text: 'Half a reply', breaks }];

  test.each([
    ['keeps answering 429', thrice({ status: 429 }), /is rate limiting \(HTTP 429\)/],
    ['keeps answering 529', thrice({ status: 529 }), /is overloaded \(HTTP 529\)/],
    [
      'refuses the key',
      [{ status: 401, message: 'bad key key-of-the-test' }],
      /refused the key \(HTTP 401\): bad key \[redacted\]$/,
    ],
    ['drops the connection', half('reset'), /broke off its reply/],
    ['ends the stream early', half('end'), /broke off its reply/],
    ['stalls', half('stall'), /stalled: it sent nothing for 1s/, { timeoutSeconds: 1 }],
  ])('when it %s, the error says so, the message is kept and the session goes on', async (_, answers, cause, more) => {
    const { engine, server } = await connected(provider, [...answers], more);
    await expect(engine.send('hello')).rejects.toThrow(cause);
    expect(server.requests).toHaveLength(answers.length);
    expect(engine.messages().at(-1)).toMatchObject({ stopReason: 'error', errorMessage: expect.stringMatching(cause) });
    expect((await engine.send('again')).reply).toBe('Fine.');
    expect(JSON.stringify(server.requests.at(-1).body.messages)).not.toContain('Half');
    expect(engine.turns()).toEqual([['hello'], ['again']]);
  });

  test('/stop ends a call in mid-stream', async () => {
    const { engine } = await connected(provider, half('stall'));
    const result = engine.send('hello');
    await eventually(() => expect(engine.emitted).toContainEqual(expect.objectContaining({ text: 'Half ' })));
    await engine.act('abort');
    expect((await result).status).toBe('aborted');
  });

  test('after an overflow error it compacts and tries once more, but not twice', async () => {
    const overflow = {
      status: 400,
      message:
        provider === 'anthropic'
          ? 'prompt is too long: 201000 tokens'
          : "This model's maximum context length is 8192 tokens",
    };
    const { engine, server } = await connected(provider);
    await engine.send('a long first message');
    server.answers.push(overflow, { text: 'notes' }, { text: 'summary' });
    expect((await engine.send('two')).reply).toBe('Fine.');
    server.answers.push(overflow, { text: 'notes' }, { text: 'summary' }, overflow);
    await expect(engine.send('three')).rejects.toMatchObject({ code: 'context-overflow' });
    expect([engine.row().compactionCount, server.answers]).toEqual([2, []]);
  });
});

test('a turn ends at agents.defaults.timeoutSeconds', async () => {
  const { engine } = await connected('anthropic', [{ text: 'Half a reply', breaks: 'stall' }], {
    defaults: { timeoutSeconds: 0.3 },
  });
  await expect(engine.send('hello')).rejects.toThrow('timed out after 0.3s');
});

test('a server that is down is named', async () => {
  const { engine, server } = await connected('local');
  server.close();
  await expect(engine.send('hello')).rejects.toThrow(`local gave no reply at ${server.url}/v1`);
});

test.each([
  [
    'openai',
    'openai-completions',
    { OPENAI_CUSTOM_HEADERS: 'X-Proxy: ONLY-MINE', OPENAI_ORG_ID: 'ONLY-MINE', OPENAI_PROJECT_ID: 'ONLY-MINE' },
  ],
  [
    'anthropic',
    'anthropic-messages',
    { ANTHROPIC_CUSTOM_HEADERS: 'X-Proxy: ONLY-MINE\nAuthorization: Bearer ONLY-MINE' },
  ],
])("settings for %s in the environment go to no other provider's server", async (owner, api, variables) => {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const headersTo = async (provider) => {
    const { server, engine } = await connected(provider, [], { api });
    await engine.send('hello');
    return JSON.stringify(server.requests[0].headers);
  };
  expect(await headersTo(owner)).toContain('ONLY-MINE');
  expect(await headersTo('elsewhere')).not.toContain('ONLY-MINE');
});

test("OpenAI's commentary is kept out of the reply and sent back as such, and its cache writes are counted", async () => {
  const said = (phase, text) => ({ type: 'message', id: phase, phase, content: [{ type: 'output_text', text }] });
  const usage = { input_tokens: 1000, input_tokens_details: { cached_tokens: 100, cache_write_tokens: 800 } };
  const response = { output: [said('commentary', 'Let me see.'), said('final_answer', 'Yes.')], usage };
  const answer = { raw: [`data: ${JSON.stringify({ type: 'response.completed', response })}\n\n`] };
  const { server, engine } = await connected('openai', [answer, answer], { api: 'openai-responses' });
  expect((await engine.send('hello')).reply).toBe('Yes.');
  expect(engine.messages().at(-1).usage).toMatchObject({ input: 100, cacheRead: 100, cacheWrite: 800 });
  await engine.send('again');
  expect(server.requests[1].body.input.flatMap(({ phase }) => phase ?? [])).toEqual(['commentary', 'final_answer']);
});

test("no limit of Node's own cuts a long silence short", async () => {
  const { engine } = await connected('local');
  await fetch('data:,');
  const dispatch = vi.spyOn(globalThis[Symbol.for('undici.globalDispatcher.1')], 'dispatch');
  onTestFinished(() => dispatch.mockRestore());
  await engine.send('hello');
  expect(dispatch.mock.calls[0][0]).toMatchObject({ headersTimeout: 0, bodyTimeout: 0 });
});

test('Ollama is told no context size that is a guess', async () => {
  const done = { raw: [`${JSON.stringify({ message: { content: 'Fine.' }, done: true })}\n`] };
  const { server, engine } = await connected('ollama', [done], { models: [{ id: 'small' }] });
  await engine.send('hello');
  expect(server.requests[0].body.options).toEqual({});
});

test('a compatible provider that is not configured is told how to be', async () => {
  const state = stateWith({ agents: { defaults: { model: { primary: 'deepseek/deepseek-chat' } } } });
  const { error } = await cliJson(state, ['session', 'send', 'main', 'hello']);
  expect(error.hint).toMatch(/DEEPSEEK_API_KEY.*api\.deepseek\.com.*openai-completions/s);
});
