import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { command } from './clawscope.js';
import { SUMMARY_MARK } from './model.js';
import { until } from './openclaw.js';

const includes = (text, part) => assert.ok(text?.includes(part), `expected "${part}" in ${text?.slice(-2000)}`);
const lacks = (text, part) => assert.ok(!text.includes(part), `did not expect "${part}" in ${text.slice(-2000)}`);

export async function succeeds(run, ...words) {
  const result = await run(...words);
  assert.equal(result.code, 0, JSON.stringify(result));
  return result;
}

/** Sends a question and checks the reply. The question's `request()` is then what the model was sent. */
async function ask({ run, model }) {
  const question = model.question();
  includes((await succeeds(run, 'session', 'send', 'main', question.text)).reply, question.answer);
  return question;
}

/** After a reset, a spawn or a restart, that release can fail a turn until its copy of the store has expired. */
export const outlastStaleStore = (release) => release.startsWith('2026.6.11') && sleep(50_000);

async function startSlowTurn({ run, model }) {
  const question = model.question({ slow: true });
  const result = run('session', 'send', 'main', question.text);
  await until('the slow turn to start', question.request);
  return { ...question, result };
}

export const writesGoThrough = ({ run }, via) =>
  until(`writes through the ${via}`, async () => (await run('status')).writes === via);

async function restart(world) {
  await world.openclaw.start();
  await writesGoThrough(world, 'gateway');
}

/** In order, on one session. `screen` is a terminal UI that stays open throughout. */
export const THROUGH_THE_GATEWAY = {
  async 'finds the gateway and sends'(world) {
    await writesGoThrough(world, 'gateway');
    await world.screen.sees('writes via gateway');
    await ask(world);
    assert.equal((await succeeds(world.run, 'pair')).paired, world.release === '2026.6.11');
  },

  async 'shows a reply while it streams, and once it is stored'(world) {
    world.screen.press('2');
    const slow = await startSlowTurn(world);
    await world.screen.sees(`Working on number ${world.model.asked}`);
    lacks(world.screen.text(), slow.answer);
    slow.release();
    await world.screen.sees(slow.answer);
    includes((await slow.result).reply, slow.answer);
  },

  async 'queues behind a slow turn, and both are answered'(world) {
    const { screen, model, run } = world;
    const slow = await startSlowTurn(world);
    const next = model.question();
    screen.press('4');
    await screen.sees('running');
    screen.press('i');
    await screen.sees('to agent:main:main');
    screen.press(`${next.text}\r`);
    await screen.sees('A turn is running');
    await sleep(1500);
    screen.press('y');
    // That release keeps the message in its memory, and tells no one.
    await screen.sees(
      world.release === '2026.8.2' ? 'Waiting +not observable' : `Waiting +1 message[^]*operator ${next.text}`,
    );
    screen.press('\u001b');
    assert.equal((await run('session', 'compact', 'main')).error?.code, 'session-busy');
    slow.release();
    includes((await slow.result).reply, slow.answer);
    await until('the queued answer', async () =>
      JSON.stringify(await run('session', 'history', 'main')).includes(next.answer),
    );
    screen.press('2');
  },

  async 'gives a queued sender the reply of the turn that collects its message'(world) {
    const { model, run } = world;
    await succeeds(run, 'session', 'send', 'main', '/queue collect');
    const slow = await startSlowTurn(world);
    const [first, second] = [model.question(), model.question()];
    const waiting = run('session', 'send', 'main', first.text);
    await succeeds(run, 'session', 'send', 'main', second.text, '--no-wait');
    slow.release();
    const { reply } = await waiting;
    assert.ok(
      [first, second].some(({ answer }) => reply?.includes(answer)),
      reply,
    );
    await until('the session to be idle', async () => !(await run('queue')).sessions.some(({ running }) => running));
  },

  async aborts(world) {
    const slow = await startSlowTurn(world);
    assert.equal((await succeeds(world.run, 'session', 'abort', 'main')).status, 'done');
    assert.equal((await slow.result).status, 'aborted');
    slow.release();
    await ask(world);
  },

  async compacts(world) {
    assert.equal((await succeeds(world.run, 'session', 'compact', 'main')).status, 'done');
    await world.screen.sees('compacted');
    includes((await ask(world)).request(), '<summary>');
  },

  async 'overrides the send policy'(world) {
    await succeeds(world.run, 'session', 'send', 'main', '/send off');
    assert.equal((await world.run('session', 'send', 'main', 'hello')).error?.code, 'send-denied');
    await succeeds(world.run, 'session', 'send', 'main', '/send inherit');
    await ask(world);
  },

  async resets(world) {
    const before = await ask(world);
    await succeeds(world.run, 'session', 'reset', 'main');
    lacks((await ask(world)).request(), before.answer);
    await outlastStaleStore(world.release);
  },

  async 'lists, reads and sends with no local files'({ openclaw, model, screen }) {
    const env = {
      PATH: process.env.PATH,
      HOME: path.join(openclaw.env.HOME, 'laptop'),
      OPENCLAW_GATEWAY_TOKEN: openclaw.token,
    };
    fs.mkdirSync(env.HOME);
    const run = (...words) => command(env, ...words, '--gateway', openclaw.url);
    assert.equal((await succeeds(run, 'status')).storage, 'gateway');
    const { answer } = await ask({ run, model });
    await until('the answer in the history', async () =>
      (await run('session', 'history', 'main')).messages.at(-1).text.includes(answer),
    );
    await screen.sees(answer);
    const traced = await succeeds(run, 'trace', 'main');
    assert.equal(traced.messages.at(-1).outcome, 'answered');
    assert.ok((await succeeds(run, 'usage')).total.calls > 0);
    assert.ok((await run('doctor')).unchecked.length > 0);
  },

  async 'survives a restart of the gateway'(world) {
    const before = await ask(world);
    await world.openclaw.stop();
    await world.screen.sees('read-only ○[^]*Reconnecting');
    await restart(world);
    await world.screen.sees('writes via gateway');
    const after = await ask(world);
    includes(after.request(), before.answer);
    await world.screen.sees(after.answer);
  },

  async 'spawns a child, ends it and starts it afresh'({ run, model, release }) {
    const task = model.question();
    const child = await succeeds(
      run,
      'session',
      'spawn',
      '--kind',
      'group',
      '--name',
      'helper',
      '--parent',
      'main',
      task.text,
    );
    includes(child.reply, task.answer);
    if (release === '2026.6.11') {
      assert.equal((await run('session', 'end', 'helper')).error?.code, 'gateway-too-old');
      return outlastStaleStore(release);
    }
    await until('the child to be idle', async () => (await run('session', 'end', 'helper')).code === 0);
    const { session } = await succeeds(run, 'session', 'show', 'helper');
    assert.deepEqual([session.key, session.kind, session.state], [child.sessionKey, 'group', 'terminated']);
    await succeeds(run, 'session', 'new', 'helper');
    const again = model.question();
    includes((await succeeds(run, 'session', 'send', 'helper', again.text)).reply, again.answer);
  },
};

/** For a release that keeps its sessions in files. */
export const WITH_THE_ENGINE = {
  async 'carries on after the engine has sent and compacted'(world) {
    const fromGateway = await ask(world);
    await world.openclaw.stop();
    await writesGoThrough(world, 'engine');
    includes((await ask(world)).request(), fromGateway.answer);
    assert.equal((await succeeds(world.run, 'session', 'compact', 'main')).status, 'done');
    const fromEngine = await ask(world);
    await restart(world);
    const request = (await ask(world)).request();
    for (const part of [SUMMARY_MARK, fromEngine.text, fromEngine.answer]) includes(request, part);
  },

  async 'carries on after the engine has reset'(world) {
    await world.openclaw.stop();
    const before = await ask(world);
    const { sessionId } = await succeeds(world.run, 'session', 'reset', 'main');
    const fromEngine = await ask(world);
    await restart(world);
    const request = (await ask(world)).request();
    includes(request, fromEngine.answer);
    for (const part of [before.answer, SUMMARY_MARK]) lacks(request, part);
    assert.equal((await world.run('session', 'show', 'main')).session.sessionId, sessionId);
  },
};

/** For a release that keeps them in a database. */
export const WITHOUT_THE_GATEWAY = {
  async 'only reads the database once the gateway has stopped'(world) {
    const last = await ask(world);
    await world.openclaw.stop();
    includes(JSON.stringify(await succeeds(world.run, 'session', 'history', 'main')), last.answer);
    assert.equal((await world.run('session', 'reset', 'main')).error?.code, 'needs-gateway');
  },
};
