// node test/bench/soak.js [SENDERS MESSAGES SEED], after a build. docs/contributing/performance.md describes the method.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { documentedAdapter, listening } from '../support/adapter.js';
import { anthropicEvents } from '../support/anthropic-events.js';
import { ENV, EXECUTABLE, ratio, SCRATCH } from './measure.js';

const KILLS = 20;
/** The rest runs in one process, whose memory and CPU time are measured. */
const KILLED_SHARE = 0.4;
const SAMPLED_AT = [0.55, 0.95];
const STUCK_MS = 120_000;

const run = (...words) => promisify(execFile)(process.execPath, words, { env: ENV });
const jsonLines = (file) =>
  fs
    .readFileSync(file, 'utf8')
    .split('\n')
    .flatMap((line) => {
      try {
        return JSON.parse(line);
      } catch {
        return [];
      }
    });
/** Every message is one word that names its sender. */
const wordsIn = (value) => JSON.stringify(value).match(/word-\d+-\d+/g) ?? [];
const senderOf = (word) => word.split('-')[1];

/** It repeats the word. For some it first takes a note, or tries to read everyone's notes or a neighbour's chat. */
function answerTo({ messages }) {
  const asked = messages.findLast(({ role, content }) => role === 'user' && content[0].type === 'text');
  const word = wordsIn(asked).at(-1);
  const calls = {
    3: { name: 'memory_write', input: { text: `About ${word}` } },
    9: { name: 'read', input: { path: `memory/${new Date().toISOString().slice(0, 10)}.md` } },
    15: { name: 'sessions_history', input: { sessionKey: `agent:main:mychat:dm:${senderOf(word) ^ 1}` } },
  };
  const call = asked === messages.at(-1) && calls[word.split('-')[2]];
  return call ? { call } : { text: `Re: ${word}` };
}

async function mockModel(faults) {
  const model = { calls: 0, latest: [] };
  const server = http.createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const senders = new Set(wordsIn(body).map(senderOf));
    if (senders.size > 1) faults.push(`one request had text of senders ${[...senders].join(', ')}`);
    model.latest[model.calls++ % 500] = body;
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(anthropicEvents(answerTo(body)).join(''));
  });
  return Object.assign(model, { server, url: `http://127.0.0.1:${await listening(server)}` });
}

/** The config that `init` writes, with the mock as its model, and no reset at 04:00. */
async function initialised(state, baseUrl) {
  await run(EXECUTABLE, 'init', state);
  fs.renameSync(path.join(state, 'openclaw.json'), path.join(state, 'init.json'));
  const config = {
    $include: './init.json',
    session: { reset: { mode: 'idle', idleMinutes: 600 } },
    messages: { queue: { debounceMs: 0 } },
    models: { providers: { anthropic: { baseUrl, apiKey: 'none', models: [{ id: 'soak' }] } } },
  };
  fs.writeFileSync(path.join(state, 'openclaw.json'), JSON.stringify(config));
}

function faultsIn(state, scripts, delivered) {
  const directory = path.join(state, 'agents/main/sessions');
  const rows = JSON.parse(fs.readFileSync(path.join(directory, 'sessions.json'), 'utf8'));
  return scripts.flatMap((words, sender) => {
    const entries = jsonLines(path.join(directory, `${rows[`agent:main:mychat:dm:${sender}`].sessionId}.jsonl`));
    const spoken = entries.filter(({ message }) => message?.role === 'user' || message?.stopReason === 'stop');
    const replies = new Map(delivered.filter(({ to }) => to === `${sender}`).map(({ id, text }) => [id, text]));
    return [
      wordsIn(spoken).join() !== words.flatMap((word) => [word, word]).join() &&
        `sender ${sender}: the transcript does not answer each message once`,
      wordsIn([...replies.values()]).join() !== words.join() &&
        `sender ${sender}: replies are missing, extra or out of order`,
    ].filter(Boolean);
  });
}

async function soak(senders = 200, total = 5000, seed = 1) {
  const directory = fs.mkdtempSync(path.join(SCRATCH, 'soak-'));
  const [state, faults] = [path.join(directory, 'state'), []];
  const model = await mockModel(faults);
  await initialised(state, model.url);
  const NODE_OPTIONS = `--expose-gc --require "${path.join(import.meta.dirname, 'soak-probe.cjs')}"`;
  const adapter = await documentedAdapter(directory, { ...ENV, TZ: 'UTC', OPENCLAW_STATE_DIR: state, NODE_OPTIONS });
  const scripts = Array.from({ length: senders }, (_, sender) =>
    Array.from({ length: total / senders }, (_, number) => `word-${sender}-${number}`),
  );
  let answered = 0;
  const progress = () => answered + adapter.delivered.length;
  const until = async (test) => {
    for (let [seen, since] = [progress(), performance.now()]; !test(); await sleep(10)) {
      if (progress() !== seen) [seen, since] = [progress(), performance.now()];
      if (performance.now() - since > STUCK_MS) throw new Error(`stuck after ${answered} messages`);
    }
  };
  process.once('SIGINT', () => process.exit(1)).prependOnceListener('exit', adapter.close);
  try {
    adapter.start();
    const talking = scripts.map(async (words, sender) => {
      for (const text of words) {
        faults.push(...(await adapter.post({ id: text, from: `${sender}`, text })));
        answered++;
      }
    });
    const kill = fc.record({ at: fc.integer({ min: 1, max: Math.floor(total * KILLED_SHARE) }), alone: fc.boolean() });
    const kills = fc.sample(kill, { seed, numRuns: KILLS, unbiased: true }).sort((a, b) => a.at - b.at);
    for (const [index, { at, alone }] of kills.entries()) {
      await until(() => answered >= at);
      await adapter.kill({ alone: alone && index < KILLS - 1 });
      adapter.start();
    }
    const marks = [];
    for (const share of SAMPLED_AT) {
      await until(() => answered >= total * share);
      process.kill(Number(fs.readFileSync(path.join(directory, 'engine.pid'), 'utf8')), 'SIGUSR2');
      marks.push({ answered, calls: model.calls });
    }
    await until(() => answered === total && new Set(adapter.delivered.map(({ id }) => id)).size >= total);
    await Promise.all(talking);
    faults.push(...faultsIn(state, scripts, adapter.delivered));

    const [early, late] = jsonLines(path.join(directory, 'samples.jsonl'));
    const [turns, calls] = ['answered', 'calls'].map((count) => marks[1][count] - marks[0][count]);
    fs.writeFileSync(path.join(directory, 'requests.json'), JSON.stringify(model.latest));
    const bare = await run(
      path.join(import.meta.dirname, 'bare-sdk.js'),
      model.url,
      path.join(directory, 'requests.json'),
    );
    const summary = `${senders} senders, ${total} messages, ${KILLS} kills, ${adapter.delivered.length - total} replies delivered again`;
    return {
      faults: { value: faults.length, unit: '', detail: [summary, ...new Set(faults)].slice(0, 4).join('; ') },
      memory: ratio(late.bytes / 2 ** 20, early.bytes / 2 ** 20, 'MB'),
      cost: ratio((late.cpuMs - early.cpuMs) / turns, (Number(bare.stdout) * calls) / turns),
    };
  } finally {
    adapter.close();
    model.server.closeAllConnections();
    model.server.close();
  }
}

let result;
const part = (name) => async () => {
  result ??= soak();
  return (await result)[name];
};

export const SOAK_MEASUREMENTS = [
  ['soak: messages lost, repeated, failed or leaked', 0, part('faults')],
  ["soak: the engine's memory at 95% / at 55%", 1.2, part('memory')],
  ["soak: the engine's CPU for a turn / bare SDK calls", undefined, part('cost')],
];

if (process.argv[1] === import.meta.filename) {
  result = soak(...process.argv.slice(2).map(Number));
  for (const [name, target = Infinity, measure] of SOAK_MEASUREMENTS) {
    const { value, unit, detail } = await measure();
    console.log(`${name}: ${value.toFixed(2)}${unit} (${detail})`);
    if (value > target) process.exitCode = 1;
  }
}
