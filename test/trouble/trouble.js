import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { groupedBy } from '../../src/model/collections.ts';
import { isAtLeast } from '../../src/model/release.ts';
import { withGateway } from '../drift/gateway.js';
import { command } from '../interop/clawscope.js';
import { MockTelegram } from '../interop/telegram.js';
import { compare } from './compare.js';
import { storyOf } from './story.js';
import { configure, World } from './world.js';

/** The records have this long to settle. */
const PATIENCE_MS = 30_000;

async function settled(world, env, rules, known) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(3000)) {
    const { messages = [] } = await command(env, 'trace');
    const result = compare(world.truth(), messages, rules);
    if (result.differences.length <= known || Date.now() > deadline) return result;
  }
}

async function warningsIn(env) {
  const { findings } = await command(env, 'doctor');
  return findings.filter(({ severity }) => severity !== 'info').map(({ code, message }) => `${code}: ${message}`);
}

async function playStory(install, seed, options) {
  const story = storyOf(seed);
  const telegram = await new MockTelegram().start();
  const rules = { allowsUnknown: !isAtLeast(install.release, '2026.9') };
  const play = async (gateway) => {
    const { PATH, HOME, TMPDIR } = gateway.openclaw.env;
    const env = { PATH, HOME, TMPDIR };
    const world = new World(gateway, telegram);
    const standing = await warningsIn(env);
    const falseAlarms = new Set();
    let result = { differences: [] };
    for (const round of story.rounds) {
      await world.play(round);
      result = await settled(world, env, rules, result.differences.length);
      // A gateway can lose a message unprovoked, and then a warning is due.
      const isFaultless =
        round.isCalm && world.truth().every(({ outcome }) => ['answered', 'refused'].includes(outcome));
      for (const warning of isFaultless ? await warningsIn(env) : [])
        if (!standing.includes(warning)) falseAlarms.add(`A warning without a fault: ${warning}`);
      if (result.differences.length + falseAlarms.size > 0 && !options['keep-going']) break;
    }
    fs.writeFileSync(path.join(HOME, 'truth.json'), JSON.stringify({ at: Date.now(), messages: world.truth() }));
    return { ...result, differences: [...result.differences, ...falseAlarms], truth: world.truth() };
  };
  const home = path.join(install.home, `seed-${seed}`);
  const adapt = (config, env) => configure(config, env, telegram, story);
  return withGateway({ ...install, home }, 'off', play, adapt).finally(() => telegram.stop());
}

/** Whether `trace` told the truth of every message. */
export async function trouble(install, options) {
  const all = [];
  let seed = options.seed;
  let unknowns = 0;
  let differed = 0;
  for (; all.length < options.messages && (differed === 0 || options['keep-going']); seed++) {
    const { differences, unknown, truth } = await playStory(install, seed, options);
    all.push(...truth);
    unknowns += unknown;
    differed += differences.length;
    console.log(`${install.release}  seed ${seed}: ${truth.length} messages, ${differences.length} differed`);
    for (const difference of differences) console.log(`  ${difference}`);
  }
  const tally = [...groupedBy(all, ({ outcome }) => outcome)].map(([outcome, { length }]) => `${length} ${outcome}`);
  console.log(
    `${install.release}  seeds ${options.seed} to ${seed - 1}: ${all.length} messages (${tally.join(', ')}).`,
  );
  console.log(`  ${differed} differed, and trace said "unknown" of ${unknowns}.`);
  return differed === 0;
}
