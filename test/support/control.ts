import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { Controller } from '../../src/control/controller.ts';
import { openEngineBackend } from '../../src/control/engine/backend.ts';
import { Catalog } from '../../src/inspect/catalog.ts';
import { itemText, readHistory } from '../../src/inspect/history/history.ts';
import { transcriptOf } from '../../src/storage/installation.ts';
import { obedient } from '../engine/script.ts';
import { stored, target } from '../engine/support.ts';
import { modelServer } from './model-server.ts';
import { fingerprint, open, stateWith } from './state.ts';

/** A Controller on real files, with a scripted model. */
export async function controlOn(state, { script = obedient, readOnly = false, ...options } = {}) {
  const catalog = new Catalog(await open(state, options));
  const installation = () => catalog.installation;
  const look = async () => catalog.refresh().then(installation);
  const calls = [];
  const recorded = (call) => calls.push(call) && script(call);
  const openEngine = (host) => openEngineBackend(installation, host, { script: script && recorded });
  const controller = new Controller({ installation, readOnly, openEngine });
  onTestFinished(() => controller.close('abort'));
  const propose = async (write) => look().then(() => controller.propose(write));
  const perform = async (write) => controller.perform(await propose(write));
  const act = (action, more = {}, key) => perform({ action, target: target(key), ...more });
  async function history(key = target().key) {
    const now = await look();
    const transcript = transcriptOf(
      now,
      now.sessions.find((one) => one.key === key),
    );
    return (await readHistory(transcript, now.profile, 1000)).items;
  }
  return {
    ...stored(state),
    ...{ controller, look, calls, propose, perform, act, history },
    texts: async (key) => (await history(key)).map(itemText),
    asked: async (key) => (await history(key)).filter(({ utterances }) => utterances).map(itemText),
    async send(...texts) {
      for (const text of texts) await act('send', { text, wait: true });
    },
  };
}

/** The same with a model on loopback, since no scripted reply is stored in OpenClaw's state. */
export async function controlWithServer(config = {}, answers = []) {
  const server = await modelServer(answers);
  const { agents, ...models } = server.configFor();
  const state = stateWith({
    ...models,
    ...config,
    agents: { defaults: { ...agents.defaults, ...config.agents?.defaults } },
  });
  return {
    ...(await controlOn(state, { script: null })),
    lastRequest: () => JSON.stringify(server.requests.at(-1).body),
  };
}

export const contentsOf = (state) =>
  Object.keys(fingerprint(state)).map((name) => [name, fs.readFileSync(path.join(state, name), 'latin1')]);

/** The files of `before` whose bytes no file now starts with. A store changes row by row, and is left out. */
export function filesLost(before, state) {
  const now = contentsOf(state).map(([, text]) => text);
  const isLost = ([name, text]) => !name.endsWith('sessions.json') && !now.some((kept) => kept.startsWith(text));
  return before.filter(isLost).map(([name]) => name);
}
