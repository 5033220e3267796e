// Plays the same stories with pruning on and off, and holds what the replay makes of each run to both bills.
import { command } from '../interop/clawscope.js';
import { PRICES, TTL } from './gateway.js';
import { Player } from './player.js';
import { linesOf, withSession } from './preview.js';
import { longReading, MODELS, storyOf } from './story.js';

/** Of the stories' total cost, and in points of their saving. */
const MOST_ERROR = { cost: 0.1, saving: 0.05 };
/** Bytes of tool output. With more a gateway compacts, and at different times in the two runs. */
const MOST_OUTPUT = 110_000;

const percent = (share) => `${(100 * share).toFixed(1)}%`;

/**
 * The story up to the turn that would take it over that size, and then a few questions after a pause.
 * Left to chance, few stories this short prune anything. So every second one is made to.
 */
function shortStory(seed) {
  const prunes = seed % 2 === 0;
  let output = 0;
  const sizeOf = ({ content = '', input }) => Math.min(Buffer.byteLength(content) + (input.command ? 8000 : 0), 16_000);
  const turns = [...(prunes ? [longReading(seed)] : []), ...storyOf(seed)].filter(({ kind, replies = [] }) => {
    for (const call of replies.flatMap(({ calls = [] }) => calls)) output += sizeOf(call);
    return kind !== 'compact' && output <= MOST_OUTPUT;
  });
  const patch = prunes ? { model: MODELS[0] } : {};
  const question = (idleMinutes, at) => ({ kind: 'chat', idleMinutes, patch, text: `Anything else? (${at})` });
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

const saving = ({ on, off }) => 1 - on / off;
const figures = (costs) => `$${costs.off.toFixed(3)} off, $${costs.on.toFixed(3)} on, saves ${percent(saving(costs))}`;

/** Prints a story's figures, or their totals. True if both replays are close. */
function report(title, { real, ...replays }) {
  console.log(`${title}\n  the two runs:       ${figures(real)}`);
  const verdicts = Object.entries(replays).map(([mode, replay]) => {
    const costError = Math.max(...['on', 'off'].map((side) => Math.abs(replay[side] / real[side] - 1)));
    console.log(`  ${`from the run ${mode}:`.padEnd(19)} ${figures(replay)}; cost within ${percent(costError)}`);
    return costError <= MOST_ERROR.cost && Math.abs(saving(replay) - saving(real)) <= MOST_ERROR.saving;
  });
  return verdicts.every(Boolean);
}

/** True if some stories could be compared, and the replay's totals are close to theirs. */
export function judgeReplay(withPruning, without) {
  const totals = { real: { on: 0, off: 0 }, on: { on: 0, off: 0 }, off: { on: 0, off: 0 } };
  for (const [at, pruned] of withPruning.entries()) {
    const [whole, title] = [without[at], `Replay of seed ${pruned.seed} (${pruned.course})`];
    if (pruned.course !== whole.course) {
      console.log(`${title}: not compared, as the run without pruning had ${whole.course}.`);
      continue;
    }
    const costs = { real: { on: pruned.cost, off: whole.cost }, on: pruned.replay, off: whole.replay };
    report(title, costs);
    for (const [row, total] of Object.entries(totals))
      for (const side of ['on', 'off']) total[side] += costs[row][side];
  }
  const isClose = totals.real.off > 0 && report('In all', totals);
  if (!isClose)
    console.log(
      `DIFFERS  the replay is not within ${percent(MOST_ERROR.cost)} of the cost and ${100 * MOST_ERROR.saving} points of the saving.`,
    );
  return isClose;
}
