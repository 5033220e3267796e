// Plays the same stories with pruning on and off, and holds what the replay makes of each run to both bills.
import { command } from '../interop/clawscope.js';
import { PRICES, TTL } from './gateway.js';
import { Player } from './player.js';
import { linesOf, withSession } from './preview.js';
import { storyOf } from './story.js';

/** Of a story's cost, and in points of its saving. */
const MOST_ERROR = { cost: 0.1, saving: 0.05 };
/** Bytes of tool output. With more a gateway compacts, and at different times in the two runs. */
const MOST_OUTPUT = 110_000;

const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** The story up to the turn that would take it over that size, and then a few questions after a pause. */
function shortStory(seed) {
  let output = 0;
  const sizeOf = ({ content = '', input }) => Math.min(Buffer.byteLength(content) + (input.command ? 8000 : 0), 16_000);
  const turns = storyOf(seed).filter(({ kind, replies = [] }) => {
    for (const call of replies.flatMap(({ calls = [] }) => calls)) output += sizeOf(call);
    return kind !== 'compact' && output <= MOST_OUTPUT;
  });
  const question = (idleMinutes, at) => ({ kind: 'chat', idleMinutes, patch: {}, text: `Anything else? (${at})` });
  return [...turns, ...[2, 6, 2, 20].map(question)];
}

/** What the gateway recorded for the calls that succeeded. */
async function billOf(installation, session) {
  const entries = (await linesOf(installation, session)).trim().split('\n').map(JSON.parse);
  const calls = entries.flatMap(({ message }) =>
    ['stop', 'toolUse'].includes(message?.stopReason) && message.provider !== 'openclaw' ? message.usage : [],
  );
  const costOf = (usage) =>
    ['input', 'cacheRead', 'cacheWrite'].reduce((sum, kind) => sum + usage[kind] * PRICES[kind], 0);
  const course = `${calls.length} calls, ${entries.filter(({ type }) => type === 'compaction').length} compactions`;
  return { course, cost: calls.reduce((sum, usage) => sum + costOf(usage), 0) / 1e6 };
}

async function replayOf({ openclaw }, key) {
  const report = await command({ HOME: openclaw.env.HOME }, 'context', key, '--replay');
  return { off: report.without.cost, on: report.with.find(({ ttl }) => ttl === TTL).cost };
}

export async function playForReplay(gateway, seeds) {
  const runs = [];
  for (const seed of seeds) {
    const key = `agent:main:replay-${seed}`;
    await new Player(gateway, key).play(shortStory(seed));
    runs.push({ seed, ...(await withSession(gateway.stateDir, key, billOf)), replay: await replayOf(gateway, key) });
  }
  return runs;
}

/** Prints each story's figures. True if some could be compared, and the replay is close in all of those. */
export function judgeReplay(withPruning, without) {
  const saving = ({ on, off }) => 1 - on / off;
  const figures = (costs) =>
    `$${costs.off.toFixed(3)} off, $${costs.on.toFixed(3)} on, saves ${percent(saving(costs))}`;
  const verdicts = withPruning.flatMap((pruned, at) => {
    const whole = without[at];
    if (pruned.course !== whole.course) {
      console.log(
        `Replay of seed ${pruned.seed}: not compared, as one run had ${pruned.course} and the other ${whole.course}.`,
      );
      return [];
    }
    const real = { on: pruned.cost, off: whole.cost };
    console.log(`Replay of seed ${pruned.seed} (${pruned.course})\n  the two runs:       ${figures(real)}`);
    return Object.entries({ 'from the run on: ': pruned.replay, 'from the run off:': whole.replay }).map(
      ([name, replay]) => {
        const costError = Math.max(...['on', 'off'].map((mode) => Math.abs(replay[mode] / real[mode] - 1)));
        const isClose = costError <= MOST_ERROR.cost && Math.abs(saving(replay) - saving(real)) <= MOST_ERROR.saving;
        console.log(`  ${name}   ${figures(replay)}; cost within ${percent(costError)}${isClose ? '' : '  DIFFERS'}`);
        return isClose;
      },
    );
  });
  return verdicts.length > 0 && verdicts.every(Boolean);
}
