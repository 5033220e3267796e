import path from 'node:path';
import { expect, test } from 'vitest';
import { CATALOGUE, listedModel } from '../../src/rules/models/catalogue.ts';
import { cli, cliJson } from '../support/cli.ts';
import { KEY, reply, sessionWith, user } from '../support/history.ts';
import { ROOT, readJson, stateWith } from '../support/state.ts';

const call = (provider, model, input = 1000) => reply('Done', { provider, model, api: undefined, usage: { input } });
const totalOf = async (message, config) => (await cliJson(sessionWith([message], config), ['usage'])).total;

test('the date that is shown is of the catalogue that is installed', () => {
  expect(readJson(path.join(ROOT, 'node_modules/@pydantic/genai-prices/package.json')).version).toBe(CATALOGUE.version);
});

test.each([
  'anthropic/claude-opus-5-6',
  'amazon-bedrock/us.anthropic.claude-opus-4-6-v1',
  'deepseek/deepseek-chat',
  'moonshot/kimi-k2.5',
  'zai/glm-5',
  'minimax-portal/MiniMax-M2.7',
  'dashscope/qwen3-max',
  'google/gemini-3-flash-preview',
  'my-proxy/gpt-5.4',
])('%s has a price, with its source and date', async (name) => {
  const { cost, priceLists } = await totalOf(call(...name.split('/')));
  expect(cost).toBeGreaterThan(0);
  expect(priceLists).toEqual([expect.stringMatching(/'s.* of 2026-\d\d-\d\d$/)]);
});

test('a large prompt puts the whole call in the dearer tier', async () => {
  const perToken = async (input) => (await totalOf(call('openai', 'gpt-6-sol', input))).cost / input;
  expect((await perToken(300_000)) / (await perToken(200_000))).toBeCloseTo(2);
});

test("a model on one's own machine has neither a listed price nor a listed window", () => {
  expect([listedModel('ollama', 'gpt-oss-120b'), listedModel('openai', 'gpt-5.4-mini').window]).toEqual([
    undefined,
    400_000,
  ]);
});

test.each([
  ['http://192.168.1.9/v1', null],
  ['https://api.deepseek.com', expect.any(Number)],
])('a cost of zero in the config, for %s', async (baseUrl, cost) => {
  const models = [{ id: 'deepseek-chat', cost: { input: 0, output: 0 } }];
  expect(
    (await totalOf(call('deepseek', 'deepseek-chat'), { models: { providers: { deepseek: { baseUrl, models } } } }))
      .cost,
  ).toEqual(cost);
});

test("a subscription's calls are at list price, and marked as no bill", async () => {
  const signedIn = (mode) => ({ auth: { profiles: { one: { provider: 'anthropic', mode } } } });
  const opus = call('anthropic', 'claude-opus-4-6', 100_000);
  expect((await totalOf(opus, signedIn('oauth'))).subscriptionCost).toBe(0.5);
  expect((await totalOf(opus, signedIn('api_key'))).subscriptionCost).toBe(0);
  expect((await cli(sessionWith([call('openai-codex', 'gpt-5.4')]), ['usage'])).stdout).toContain(
    'list price, not a bill',
  );
});

test('spend is split by agent, channel and source', async () => {
  const from = (channel) => user('Hi', { __openclaw: { senderId: '7', transport: { channel } } });
  const paid = (total) => reply('Done', { usage: { input: 1, cost: { total } } });
  const state = stateWith(
    {},
    {
      [KEY]: {
        entries: [from('telegram'), paid(1), from('feishu'), paid(2), user('[OpenClaw heartbeat poll]'), paid(4)],
      },
      'agent:ops:cron:job': { entries: [user('[cron:job Nightly] Go'), paid(8)] },
    },
  );
  const by = async (grouping) =>
    Object.fromEntries((await cliJson(state, ['usage', '--by', grouping])).rows.map(({ name, cost }) => [name, cost]));
  expect(await by('agent')).toEqual({ main: 7, ops: 8 });
  expect(await by('channel')).toEqual({ telegram: 1, feishu: 2, none: 12 });
  expect(await by('source')).toEqual({ person: 3, heartbeat: 4, cron: 8 });
});
