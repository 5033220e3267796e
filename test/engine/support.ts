import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { openEngineBackend } from '../../src/control/engine/backend.ts';
import { Catalog } from '../../src/inspect/catalog.ts';
import { readActivity } from '../../src/inspect/queue/activity.ts';
import { textOf } from '../../src/model/message.ts';
import { open, readJson, readJsonLines, sessionsDir, stateWith, storeFile } from '../support/state.ts';
import { obedient, withoutTimes } from './script.ts';

export const MAIN = 'agent:main:main';
export const NOON = Date.UTC(2026, 2, 16, 12);

const agentOf = (key) => /^agent:([^:]+):/.exec(key)?.[1] ?? 'main';
export const target = (key = MAIN) => ({ key, agentId: agentOf(key) });
export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 5 });
export const textsOf = (messages) => messages.map(({ content }) => withoutTimes(textOf(content)));

/** What is on disk in a state directory. */
export function stored(state) {
  const row = (key = MAIN) => readJson(storeFile(state, agentOf(key)))[key];
  const file = (key = MAIN) =>
    path.join(sessionsDir(state, agentOf(key)), path.basename(row(key).sessionFile ?? `${row(key).sessionId}.jsonl`));
  const entries = (key) => readJsonLines(file(key));
  const messages = (key) => entries(key).flatMap(({ message }) => message ?? []);
  const ofRole = (wanted, key) => textsOf(messages(key).filter(({ role }) => role === wanted));
  const memory = path.join(state, 'workspace/memory');
  return {
    ...{ state, row, file, entries, messages },
    said: (key) => ofRole('user', key),
    results: (key) => ofRole('toolResult', key),
    /** The user messages that each answer followed. */
    turns(key) {
      const turns = [[]];
      for (const { role, content, stopReason } of messages(key)) {
        if (role === 'user') turns.at(-1).push(textOf(content));
        if (role === 'assistant' && stopReason !== 'toolUse') turns.push([]);
      }
      return turns.slice(0, -1);
    },
    archives: () => fs.readdirSync(sessionsDir(state)).filter((name) => name.includes('.reset.')),
    notes: () =>
      (fs.existsSync(memory) ? fs.readdirSync(memory) : [])
        .map((name) => fs.readFileSync(path.join(memory, name), 'utf8'))
        .join(''),
    events: (name) =>
      readJsonLines(path.join(state, 'logs/runtime.log')).filter(({ event }) => !name || event === name),
  };
}

/** The real engine on real files, with a scripted model and a clock that the test moves. `script: null` takes the config's model. */
export async function engineOn(
  state,
  { script = obedient, ask = async () => false, assertNoGateway = () => {}, startRunner, isServer, ...options } = {},
) {
  const catalog = new Catalog(await open(state, options));
  const [calls, emitted, holds] = [[], [], []];
  const clock = { now: NOON };
  const recorded = async (call) => {
    calls.push(call);
    const hold = holds.shift();
    if (hold) {
      call.onText('Thinking');
      await new Promise((resolve, reject) => {
        call.signal.addEventListener('abort', () => reject(call.signal.reason));
        hold(resolve);
      });
    }
    return script(call);
  };
  const host = { emit: (event) => emitted.push(event), ask, assertNoGateway };
  const backend = await openEngineBackend(() => catalog.installation, host, {
    script: script && recorded,
    now: () => clock.now,
    startRunner,
    isServer,
  });
  onTestFinished(() => backend.close('abort'));
  const perform = async (write) => {
    await catalog.refresh();
    return backend.perform(write);
  };
  const send = (text, key = MAIN, more = {}) =>
    perform({ action: 'send', target: target(key), text, wait: true, ...more });
  const inbound = (text, { senderId, senderName, messageId, wait = true, ...from } = {}) => {
    const source = from.kind ? from : { channel: 'telegram', peerId: '111', chatType: 'direct', ...from };
    return perform({ action: 'inbound', message: { text, source, senderId, senderName, messageId }, wait });
  };
  /** Resolves once the next model call has begun, to the function that lets it finish. */
  const holdNextCall = () => new Promise((resolve) => holds.push(resolve));
  return {
    ...stored(state),
    ...{ backend, catalog, clock, calls, emitted, perform, send, inbound, holdNextCall },
    act: (action, key = MAIN, more = {}) => perform({ action, target: target(key), ...more }),
    post: (text, key) => send(text, key, { wait: false }),
    idle: () => eventually(() => backend.runningHere().length === 0 || Promise.reject(new Error('busy'))),
    activity: async (key = MAIN) => (await readActivity(catalog.installation)).sessions.find((one) => one.key === key),
    /** Starts a turn that lasts until `finish` is called. */
    async busyWith(start) {
      const held = holdNextCall();
      const result = typeof start === 'string' ? send(start) : start();
      result.catch(() => {});
      return { finish: await held, result };
    },
  };
}

export const engineWith = (config = {}, options = {}) => engineOn(stateWith(config), options);
/** Every direct chat goes into the main session. */
export const SHARED = { session: { dmScope: 'main' } };
/** The session tools reach all of an agent's sessions. */
export const OPEN_TOOLS = { tools: { sessions: { visibility: 'agent' } } };
export const withQueue = (queue, more = {}) =>
  engineWith({ ...SHARED, messages: { queue: { debounceMs: 0, ...queue } }, ...more });
export const withDefaults = (defaults, options) => engineWith({ agents: { defaults } }, options);
