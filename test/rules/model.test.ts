import { expect, test } from 'vitest';
import { modelOf } from '../../src/rules/model.ts';
import { foreignRuntimeOf } from '../../src/rules/models/runtime.ts';
import { profileNamed } from '../../src/rules/profiles/profile.ts';
import { thresholdsOf } from '../../src/rules/thresholds.ts';
import { configFor } from '../support/rules.ts';

const model = (config, user = {}, release = '2026.9', env = {}) =>
  modelOf({ agentId: 'main', row: {}, ...user }, configFor(config, release, env), profileNamed(release));
const using = (name, more = {}) => ({ agents: { defaults: { model: name, ...more } } });
const OPUS = 'anthropic/claude-opus-5';

test('a window comes from the config, the gateway, the row, the table or a guess, in that order', () => {
  const served = [{ provider: 'anthropic', id: 'claude-opus-5', window: 2 }];
  const row = { model: 'claude-opus-5', contextTokens: 3 };
  const models = { providers: { anthropic: { models: [{ id: 'claude-opus-5', contextWindow: 1 }] } } };
  const found = [
    model({ ...using(OPUS), models }, { served, row }),
    model(using(OPUS), { served, row }),
    model(using(OPUS), { row }),
    model(using(OPUS), { row: { ...row, model: 'claude-haiku-4-5' } }),
    model(using('amazon-bedrock/us.anthropic.claude-opus-4-8-20260501-v1:0')),
    model(using('openai/gpt-5.6-sol'), { served: [{ provider: 'openai', id: 'gpt-5.6-sol', window: 1_050_000 }] }),
    model(using('acme/unheard-of')),
  ];
  expect(found.map(({ window, windowSource }) => `${windowSource} ${window}`)).toEqual([
    'config 1',
    'gateway 2',
    'row 3',
    'table 1000000',
    'table 1000000',
    'table 272000',
    'guess 200000',
  ]);
});

test("2026.7 caps the window at an agent's own contextTokens", () => {
  const config = { agents: { defaults: { model: OPUS }, list: [{ id: 'main', contextTokens: 50_000 }] } };
  expect(model(config, {}, '2026.7').window).toBe(50_000);
});

const pinned = (chats) => ({ ...using(OPUS), channels: { modelByChannel: { telegram: chats } } });
const GROUP = { key: 'agent:main:telegram:group:-100:topic:9' };

test.each([
  ['a built-in alias', using('opus'), {}, 'claude-opus-5'],
  [
    'a built-in alias as its release resolved it',
    using('opus'),
    { row: { model: 'claude-opus-4-6' } },
    'claude-opus-4-6',
  ],
  ['a written alias', using('Fast', { models: { 'openai/gpt-5.5': { alias: 'fast' } } }), {}, 'gpt-5.5'],
  ["a topic's group", pinned({ '-100': 'sonnet', '*': 'a/b' }), GROUP, 'claude-sonnet-5'],
  ['a topic', pinned({ '-100': 'a/b', '-100:topic:9': 'a/c' }), GROUP, 'c'],
  ['every chat of a channel', pinned({ '*': 'a/b' }), GROUP, 'b'],
  [
    'a sender',
    pinned({ 7: 'a/b' }),
    { key: 'agent:main:main', row: { origin: { provider: 'telegram', from: 'telegram:7' } } },
    'b',
  ],
  ['no other chat', pinned({ 7: 'a/b' }), GROUP, 'claude-opus-5'],
  ['an override before its chat', pinned({ '*': 'a/b' }), { ...GROUP, row: { modelOverride: 'z' } }, 'z'],
  ['the last call', {}, { lastCall: { provider: 'openai', model: 'gpt-5.5' } }, 'gpt-5.5'],
])('the model is chosen by %s', (_, config, user, id) => {
  expect(model(config, user).id).toBe(id);
});

test('cache retention is read from each of its places, and later ones win', () => {
  const holder = (cacheRetention) => ({ params: { cacheRetention } });
  const retention = (defaults, agent, env) =>
    model({ agents: { defaults: { model: OPUS, ...defaults }, entries: { main: agent } } }, {}, '2026.9', env).cache;
  const env = { OPENCLAW_CACHE_RETENTION: 'long' };
  const ofModel = (value) => ({ models: { [OPUS]: holder(value) } });
  expect(retention({}, {}).retention).toBe('short');
  expect(retention({}, {}, env).retention).toBe('long');
  expect(retention(holder('none'), {}, env).retention).toBe('none');
  expect(retention({ ...holder('none'), ...ofModel('long') }, {})).toEqual({
    retention: 'long',
    changeAt: ['agents', 'defaults', 'models', OPUS, 'params', 'cacheRetention'],
  });
  expect(retention(ofModel('long'), ofModel('none'))).toEqual({ retention: 'none' });
  expect(retention({}, { ...ofModel('none'), ...holder('long') })).toEqual({ retention: 'long' });
});

test.each([
  [using(OPUS), { agentHarnessId: 'openclaw' }, undefined],
  [using(OPUS), { agentHarnessId: 'codex' }, 'Codex'],
  [using(OPUS), { agentRuntime: { id: 'other' } }, 'other'],
  [using(OPUS, { models: { [OPUS]: { agentRuntime: { id: 'claude-cli' } } } }), {}, 'Claude Code'],
  [using('claude-cli/claude-opus-5'), {}, 'Claude Code'],
])('under %j with the row %j the requests are built by %s', (config, row, program) => {
  expect(foreignRuntimeOf({ agentId: 'main', row }, model(config), configFor(config, '2026.9').settings)).toBe(program);
});

test.each([
  [32_768, 24_576, 20_576],
  [1_000_000, 980_000, 976_000],
])('2026.9 with a window of %i compacts at %i and flushes at %i', (window, compactAt, flushAt) => {
  expect(thresholdsOf({}, window, profileNamed('2026.9').pruning)).toMatchObject({ compactAt, flushAt });
});
