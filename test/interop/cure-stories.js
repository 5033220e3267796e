import assert from 'node:assert/strict';
import { POISON } from './model.js';
import { until } from './openclaw.js';
import { outlastStaleStore, succeeds, writesGoThrough } from './stories.js';

const [ALICE, BOB] = [
  { id: 7_000_000_101, first_name: 'Alice' },
  { id: 7_000_000_102, first_name: 'Bob' },
];

/** Both people are linked as Alice, under the default scope. */
export const withWrongLink = (config, { telegram }) => ({
  ...telegram.joining(config, [ALICE, BOB]),
  session: { identityLinks: { alice: [ALICE, BOB].map(({ id }) => `telegram:${id}`) } },
});

/** As onboarding leaves it. */
export const withMemoryHook = (config) => ({
  ...config,
  hooks: { internal: { enabled: true, entries: { 'session-memory': { enabled: true } } } },
});

/** Asks a question as the operator, and gives what the model was sent. */
async function ask(world) {
  const question = world.model.question();
  assert.match(
    (await succeeds(world.run, 'session', 'send', 'main', question.text)).reply,
    new RegExp(question.answer),
  );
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

async function askFirst(world) {
  const question = await ask(world);
  await outlastStaleStore(world.release);
  return question;
}

/** Where the gateway has no call for it, the refusal names the engine, which works while the gateway is stopped. */
async function amend(world, ...words) {
  if (world.release.startsWith('2026.9')) return succeeds(world.run, ...words);
  assert.match(JSON.stringify(await world.run(...words)), /Stop the gateway/);
  await world.openclaw.stop();
  await writesGoThrough(world, 'engine');
  const result = await succeeds(world.run, ...words);
  await world.openclaw.start();
  await writesGoThrough(world, 'gateway');
  return result;
}

export const CURES = {
  async 'answers again after a poisoned session is cured'(world) {
    await writesGoThrough(world, 'gateway');
    const good = await ask(world);
    for (const text of [POISON, 'Are you there?']) await world.run('session', 'send', 'main', text);
    const { fixes } = await amend(world, 'fix', '--code', 'poisoned-session');
    assert.deepEqual(
      fixes.map(({ code, done }) => [code, done]),
      [['poisoned-session', false]],
      'this poison cannot be seen, so the cure is unverified',
    );
    assert.ok(holds(await ask(world), good));
    assert.ok((await world.run('search', POISON)).matches.length > 0);
  },

  async 'keeps two people apart after the cross-talk cure'(world) {
    const secret = await askAs(BOB, world);
    assert.ok(holds(await askAs(ALICE, world), secret), 'the leak is there to begin with');
    const { fixes } = await succeeds(world.run, 'fix', '--unlink', `telegram:${BOB.id}`);
    assert.ok(fixes.length > 0 && fixes.every(({ done }) => done), JSON.stringify(fixes));
    await writesGoThrough(world, 'gateway');
    const bob = await askAs(BOB, world);
    const alice = await askAs(ALICE, world);
    assert.deepEqual(
      [holds(alice, secret), holds(alice, bob), holds(await askAs(BOB, world), alice)],
      [false, false, false],
    );
    assert.ok(!holds(await ask(world), secret), 'the session that they shared is reset');
    assert.deepEqual((await succeeds(world.run, 'fix', '--unlink', `telegram:${BOB.id}`)).fixes, []);
    assert.deepEqual(
      (await world.run('search', secret.text)).matches.filter(({ file }) => file.endsWith('.md')),
      [],
      'no note holds it',
    );
    assert.ok((await world.run('session', 'undo', 'main')).error, 'no undo brings it back');
  },
};

export const UNDONE_RESET = {
  async 'gets the old history after an undone reset'(world) {
    const kept = await ask(world);
    await succeeds(world.run, 'session', 'reset', 'main');
    const since = await askFirst(world);
    assert.ok(!holds(since, kept));
    await amend(world, 'session', 'undo', 'main');
    const next = await askFirst(world);
    assert.deepEqual([holds(next, kept), holds(next, since)], [true, false]);
    assert.ok((await world.run('search', since.text)).matches.length > 0);
  },
};

export const REWINDS = {
  async 'gets the summarised turns back after an undone compaction'(world) {
    await writesGoThrough(world, 'gateway');
    const first = await ask(world);
    for (let turn = 0; turn < 2; turn++) await ask(world);
    assert.equal((await succeeds(world.run, 'session', 'compact', 'main')).status, 'done');
    assert.ok((await ask(world)).sent.includes('<summary>'));
    await amend(world, 'session', 'undo', 'main');
    const next = await askFirst(world);
    assert.deepEqual([holds(next, first), next.sent.includes('<summary>')], [true, false]);
  },

  async 'gets the dropped turns back after an undone rewind'(world) {
    const [kept, dropped] = [await ask(world), await ask(world)];
    const { messages } = await succeeds(world.run, 'session', 'history', 'main');
    await amend(world, 'session', 'rewind', 'main', '--to', messages.find(({ text }) => text.includes(kept.answer)).id);
    const since = await askFirst(world);
    assert.deepEqual([holds(since, kept), holds(since, dropped)], [true, false]);
    await amend(world, 'session', 'undo', 'main');
    const next = await askFirst(world);
    assert.deepEqual([holds(next, dropped), holds(next, since)], [true, false]);
    const { matches } = await world.run('search', `${kept.text}\\b`, '--regex');
    assert.equal(matches.filter(({ role }) => role === 'user').length, 1);
  },
};
