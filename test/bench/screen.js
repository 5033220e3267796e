import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { KEY_MEASUREMENTS } from './keys.js';
import { bareStoreParse, quantile, race, ratio, SCRATCH, state } from './measure.js';
import { EntryChain, writeState } from './state.js';
import { cpuSeconds, inTui, keyTimes, quiet, timeFrames } from './terminal.js';

const BATCH_MS = 30;

function growing(name) {
  const on = writeState(path.join(SCRATCH, name), { sessions: 50, megabytes: 2 });
  const chain = new EntryChain(on.tip, 'new');
  return { on, chain, say: (text) => fs.appendFileSync(on.transcript, chain.message('user', text, Date.now())) };
}

function appendToScreen() {
  const { on, say } = growing('appended');
  return inTui(on, async (terminal) => {
    await quiet(terminal);
    const frame = quantile(
      (await keyTimes([terminal]))[0].map(({ last }) => last),
      0.5,
    );
    const times = [];
    for (let count = 0; count < 30; count++) {
      times.push((await timeFrames(terminal, () => say(`${count} Ω`), 'Ω')).first);
      await sleep(300);
    }
    return ratio(quantile(times, 0.5), BATCH_MS + 2 * frame);
  });
}

const idleCpu = () =>
  inTui(state(50_000, 2), async (terminal) => {
    await quiet(terminal);
    // V8 compacts its heap for a while after the first scan.
    await sleep(60_000);
    const before = cpuSeconds(terminal);
    await sleep(60_000);
    return { value: ((cpuSeconds(terminal) - before) / 60) * 100, unit: '%', detail: 'over a minute' };
  });

/** A session that is never compacted, watched from the list, or one that is, watched from the Context pane. */
function memoryOverAppends({ compacts }) {
  const { on, chain, say } = growing(`grown-${compacts}`);
  const compaction = () =>
    chain.line({ type: 'compaction', summary: 'So far.', firstKeptEntryId: chain.parentId }, Date.now());
  const report = 'process.on("SIGUSR2",()=>{gc();process.stdout.write("heap="+process.memoryUsage().heapUsed+";")})';
  const story = async (terminal) => {
    async function heapAfter(entries) {
      while (chain.count < entries) {
        if (compacts) fs.appendFileSync(on.transcript, compaction());
        fs.appendFileSync(on.transcript, Array.from({ length: 125 }, () => chain.turn(Date.now(), 40)).join(''));
        say(`mark-${chain.count}.`);
        await terminal.sees(new RegExp(`mark-${chain.count - 1}\\.`));
      }
      await quiet(terminal);
      terminal.child.kill('SIGUSR2');
      await sleep(2000);
      return Number([...terminal.written.matchAll(/heap=(\d+);/g)].at(-1)[1]) / 2 ** 20;
    }
    if (compacts) terminal.child.write('3');
    const early = await heapAfter(10_000);
    return ratio(await heapAfter(110_000), early, 'MB');
  };
  return inTui(on, story, { nodeFlags: ['--expose-gc', '--import', `data:text/javascript,${report}`] });
}

function firstFrame(on) {
  return () => {
    const start = performance.now();
    return inTui(on, () => performance.now() - start);
  };
}

export const SCREEN_MEASUREMENTS = [
  [
    'TUI on 5,000 sessions / bare parse of the store',
    2.5,
    () => race(firstFrame(state(5000, 100)), bareStoreParse(state(5000, 100))),
  ],
  ...KEY_MEASUREMENTS,
  ['append to screen / batching interval and two frames', 1, appendToScreen],
  ['idle CPU at 50,000 sessions', 1, idleCpu],
  ['heap after 110,000 appended entries / after 10,000', 1.2, () => memoryOverAppends({ compacts: false })],
  ['heap likewise, in the Context pane, with compactions', 1.2, () => memoryOverAppends({ compacts: true })],
];
