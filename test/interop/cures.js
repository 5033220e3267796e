// Cures faults on real OpenClaw gateways, and checks what their model is sent afterwards.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { command } from './clawscope.js';
import { ISOLATED, installAndIsolate } from './isolate.js';
import { MockModel } from './model.js';
import { OpenClaw, until } from './openclaw.js';
import { MockTelegram } from './telegram.js';

const POISON = 'indigestible';
const [ALICE, BOB] = [
  { id: 7_000_000_101, first_name: 'Alice' },
  { id: 7_000_000_102, first_name: 'Bob' },
];

/** Refuses every request that holds the poison, as a provider refuses a history that it cannot take. */
class FussyModel extends MockModel {
  async respond(request, response) {
    const body = await buffer(request);
    if (!body.includes(POISON)) return super.respond(Readable.from([body]), response);
    const error = { type: 'invalid_request_error', message: 'messages.2.content.0: this cannot be processed' };
    response.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
  }
}

async function succeeds({ run }, ...words) {
  const result = await run(...words);
  assert.equal(result.code, 0, JSON.stringify(result));
  return result;
}

/** Asks a question as the operator, and gives what the model was sent. */
async function ask(world) {
  const question = world.model.question();
  assert.match((await succeeds(world, 'session', 'send', 'main', question.text)).reply, new RegExp(question.answer));
  return { ...question, sent: question.request() };
}

async function askAs(person, { model, telegram, run }) {
  const question = model.question();
  telegram.write(person, question.text);
  await until(question.answer, () => telegram.sent.some((text) => text.includes(`${question.answer}.`)));
  await until('the turn to end', async () => !(await run('queue')).sessions.some(({ running }) => running));
  return { ...question, sent: question.request() };
}

const holds = ({ sent }, { text }) => new RegExp(`${text}\\b`).test(sent);
const writesGoThrough = ({ run }, via) =>
  until(`writes through the ${via}`, async () => (await run('status')).writes === via);

/** Where the gateway has no call for it, the refusal names the engine, which works while the gateway is stopped. */
async function amend(world, ...words) {
  if (world.hasRewind) return succeeds(world, ...words);
  assert.match(JSON.stringify(await world.run(...words)), /Stop the gateway/);
  await world.openclaw.stop();
  await writesGoThrough(world, 'engine');
  const result = await succeeds(world, ...words);
  await world.openclaw.start();
  await writesGoThrough(world, 'gateway');
  return result;
}

const STORIES = {
  async 'answers again after a poisoned session is cured'(world) {
    const good = await ask(world);
    for (const text of [POISON, 'Are you there?']) await world.run('session', 'send', 'main', text);
    const { fixes } = await amend(world, 'fix', '--code', 'poisoned-session');
    assert.deepEqual(
      fixes.map(({ code, done }) => [code, done]),
      [['poisoned-session', true]],
    );
    assert.ok(holds(await ask(world), good));
    assert.ok((await world.run('search', POISON)).matches.length > 0);
  },

  async 'gets the old history after an undone reset'(world) {
    const [kept, last] = [await ask(world), await ask(world)];
    await succeeds(world, 'session', 'reset', 'main');
    const since = await ask(world);
    assert.ok(!holds(since, kept));
    const { note } = await amend(world, 'session', 'undo', 'main');
    const next = await ask(world);
    assert.deepEqual([holds(next, kept), holds(next, since)], [true, false]);
    assert.equal(note.includes(last.text), !holds(next, last), 'a turn that it costs is named');
    assert.ok((await world.run('search', since.text)).matches.length > 0);
  },

  async 'gets the dropped turns back after an undone rewind'(world) {
    if (!world.hasRewind) return 'skipped';
    const [kept, dropped] = [await ask(world), await ask(world)];
    const { messages } = await succeeds(world, 'session', 'history', 'main');
    await succeeds(
      world,
      'session',
      'rewind',
      'main',
      '--to',
      messages.find(({ text }) => text.includes(kept.answer)).id,
    );
    const since = await ask(world);
    assert.deepEqual([holds(since, kept), holds(since, dropped)], [true, false]);
    await succeeds(world, 'session', 'undo', 'main');
    const next = await ask(world);
    assert.deepEqual([holds(next, dropped), holds(next, since)], [true, false]);
  },

  async 'keeps two people apart after the cross-talk cure'(world) {
    const secret = await askAs(BOB, world);
    assert.ok(holds(await askAs(ALICE, world), secret), 'the leak is there to begin with');
    const { fixes } = await succeeds(world, 'fix', '--unlink', `telegram:${BOB.id}`);
    assert.ok(fixes.length > 0 && fixes.every(({ done }) => done), JSON.stringify(fixes));
    await writesGoThrough(world, 'gateway');
    const bob = await askAs(BOB, world);
    const alice = await askAs(ALICE, world);
    assert.deepEqual(
      [holds(alice, secret), holds(alice, bob), holds(await askAs(BOB, world), alice)],
      [false, false, false],
    );
    assert.ok(!holds(await ask(world), secret), 'the session that they shared is reset');
    assert.deepEqual((await succeeds(world, 'fix', '--unlink', `telegram:${BOB.id}`)).fixes, []);
  },
};

/** Both people are linked as Alice, under the default scope. */
function addTelegram(home, telegram) {
  const file = path.join(home, '.openclaw/openclaw.json');
  const config = JSON.parse(fs.readFileSync(file, 'utf8'));
  const ids = [ALICE, BOB].map(({ id }) => `${id}`);
  config.plugins.allow.push('telegram');
  config.channels = {
    telegram: { enabled: true, botToken: telegram.token, apiRoot: telegram.url, dmPolicy: 'allowlist', allowFrom: ids },
  };
  config.session = { identityLinks: { alice: ids.map((id) => `telegram:${id}`) } };
  fs.writeFileSync(file, JSON.stringify(config, null, 2));
}

async function runStories(release, prefix, home) {
  const [model, telegram] = [await new FussyModel().start(), await new MockTelegram().start()];
  const openclaw = new OpenClaw(prefix, home, model.url);
  addTelegram(home, telegram);
  const run = (...words) => command(openclaw.env, ...words);
  const world = { model, telegram, openclaw, run, hasRewind: !release.startsWith('2026.7') };
  let story = 'starts';
  try {
    await openclaw.start();
    await writesGoThrough(world, 'gateway');
    for (story of Object.keys(STORIES)) if (!(await STORIES[story](world))) console.log(`ok    ${release}  ${story}`);
  } catch (error) {
    console.log(`FAIL  ${release}  ${story}\n${error.stack}`);
    process.exitCode = 1;
  } finally {
    await openclaw.stop();
    for (const mock of [model, telegram]) mock.stop();
  }
}

const words = process.argv.slice(2);
if (words[0] === ISOLATED) await runStories(...words.slice(1));
else installAndIsolate(import.meta.filename, words.length > 0 ? words : ['2026.9.6', '2026.7.35']);
