import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../src/model/time.ts';
import { cliJson } from '../support/cli.ts';
import { isolatedEnv, open, ROOT, stateWith, write } from '../support/state.ts';
import { tool } from './script.ts';
import { engineOn, MAIN, textsOf } from './support.ts';

// Configs in the spellings that tutorials use, each loaded without complaint and then seen at work.

async function loaded(config, options) {
  const engine = await engineOn(stateWith(config), options);
  expect(engine.catalog.installation.config.problems.filter(({ severity }) => severity !== 'info')).toEqual([]);
  return engine;
}

async function resultAfterPause(engine) {
  write(path.join(engine.state, 'workspace/log.txt'), `START${'.'.repeat(60_000)}END`);
  await engine.send(tool('read', { path: 'log.txt' }));
  for (const text of ['two', 'three']) await engine.send(text);
  engine.clock.now += 11 * MINUTE;
  await engine.send('four');
  return textsOf(engine.calls.at(-1).messages)[2];
}

test('pruning under session, beside a send policy by kind', async () => {
  const engine = await loaded(`{
    // Prune once the cache is cold.
    "session": {
      "pruning": { "mode": "cache-ttl", "ttl": "10m", "keepLastAssistants": 2, "softTrimRatio": 0.01, "hardClearRatio": 0.6, "minPrunableToolChars": 40000 },
      "sendPolicy": { "allowedTargets": ["group", "main"], "requirePermission": true },
    },
  }`);
  expect(await resultAfterPause(engine)).toMatch(/^START.{1495}\n.*END.*trimmed/s);
  expect(
    (await cliJson(engine.state, ['session', 'send', 'main', 'hi'], { env: { ANTHROPIC_API_KEY: 'never-used' } })).error
      .code,
  ).toBe('not-confirmed');
});

test.each([
  ['["bash"]', /^（已清除）$/],
  ['["read"]', /^START\.{60000}END$/],
])('trim sizes, a placeholder and tool filters that deny %s', async (deny, sent) => {
  const engine = await loaded(`{ session: { pruning: {
    mode: "cache-ttl", softTrimRatio: 0, hardClearRatio: 0, minPrunableToolChars: 0, keepLastAssistants: 1,
    softTrim: { maxChars: 3000, headChars: 1000, tailChars: 500 },
    hardClear: { enabled: true, placeholder: "（已清除）" },
    toolFilters: { allow: ["write", "read"], deny: ${deny} },
  } } }`);
  expect(await resultAfterPause(engine)).toMatch(sent);
});

test.each([
  ['per-sender', 'main', ['agent:main:home', 'agent:main:home']],
  ['per-sender', 'direct', ['agent:main:home', 'agent:main:home']],
  ['per-sender', 'per-channel-peer', ['agent:main:dm:erin', 'agent:main:signal:dm:9']],
  ['global', 'per-peer', ['global', 'global']],
])('scope %s with dmScope %s, a mainKey and a link', async (scope, dmScope, keys) => {
  const engine = await loaded({
    session: { scope, dmScope, mainKey: 'home', identityLinks: { erin: ['telegram:111', 'discord:222'] } },
  });
  const results = [await engine.inbound('hi'), await engine.inbound('hi', { channel: 'signal', peerId: '9' })];
  expect(results.map(({ sessionKey }) => sessionKey)).toEqual(keys);
});

test('resets by type, with triggers', async () => {
  const resetByType = {
    dm: { mode: 'idle', idleMinutes: 300 },
    group: { mode: 'idle', idleMinutes: 90 },
    thread: { mode: 'daily', atHour: 13 },
  };
  const engine = await loaded({
    session: { reset: { mode: 'daily', atHour: 5, idleMinutes: 200 }, resetByType, resetTriggers: ['/reset', '/new'] },
  });
  const chats = [{}, { chatType: 'group' }, { chatType: 'group', threadId: '4' }];
  for (const pause of [0, 2 * HOUR]) {
    engine.clock.now += pause;
    for (const chat of chats) await engine.inbound('hi', chat);
  }
  expect(engine.events('session.reset')).toMatchObject([
    { sessionKey: 'agent:main:telegram:group:111', reason: 'idle' },
    { sessionKey: 'agent:main:telegram:group:111:topic:4', reason: 'daily' },
  ]);
});

test('a queue with every setting', async () => {
  const engine = await loaded({
    messages: {
      queue: {
        mode: 'collect',
        debounceMs: 750,
        cap: 8,
        drop: 'summarize',
        byChannel: { telegram: 'steer', discord: 'collect' },
      },
    },
  });
  await engine.inbound('hi');
  expect((await engine.inbound('/queue')).reply).toBe(
    'Queue: steer (from messages.queue.byChannel.telegram) · debounce 750ms · cap 8 · drop summarize',
  );
});

test('a store under the home directory', async () => {
  const env = isolatedEnv();
  const engine = await loaded({ session: { store: '~/chats/{agentId}/sessions.json' } }, { env });
  await engine.send('hi');
  expect(fs.readFileSync(path.join(env.HOME, 'chats/main/sessions.json'), 'utf8')).toContain(MAIN);
});

test('a link between two people lets one see the chat of the other, and the log shows both', async () => {
  const engine = await loaded({
    session: { dmScope: 'per-channel-peer', identityLinks: { dana: ['telegram:dana', 'whatsapp:omar'] } },
  });
  await engine.inbound('the payroll', { channel: 'whatsapp', peerId: 'omar' });
  await engine.inbound('how do I deploy?', { peerId: 'dana' });
  expect(textsOf(engine.calls[1].messages)).toContain('the payroll');
  expect(engine.events('message.received').map(({ sessionKey, from }) => `${sessionKey} ${from}`)).toEqual([
    'agent:main:dm:dana whatsapp:omar',
    'agent:main:dm:dana telegram:dana',
  ]);
});

test('every config in the manual is valid', async () => {
  const pages = fs.readFileSync(path.join(ROOT, 'docs/engine.md'), 'utf8');
  const examples = [...pages.matchAll(/```json5\n(.*?)```/gs)].map(([, text]) => text);
  expect(examples.length).toBeGreaterThan(0);
  for (const example of examples) expect((await open(stateWith(example))).config.problems).toEqual([]);
});

test('native state takes "dm" without a word, and says that pruning with no mode is off', async () => {
  const session = { resetByType: { dm: { mode: 'idle' } }, pruning: { ttl: '5m' } };
  const { findings } = await cliJson(stateWith({ session }), ['doctor']);
  expect(findings).toMatchObject([{ code: 'pruning-inactive', message: expect.stringContaining('Pruning is off') }]);
});
