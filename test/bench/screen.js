import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inTerminal } from '../support/terminal.js';
import { bareStoreParse, ENV, EXECUTABLE, quantile, race, ratio, SCRATCH, state } from './measure.js';
import { EntryChain, writeState } from './state.js';

const END_OF_FRAME = '\u001b[?2026l';
const ROW_START = new RegExp(String.raw`${'\u001b'}\[(\d+)H${'\u001b'}\[2K`);
const SIZE = { columns: 200, rows: 50 };
const BATCH_MS = 30;
const KEYS = 60;
const TICKS_A_SECOND = 100;

async function using(args, ready, story) {
  const terminal = inTerminal(args, { ...SIZE, env: { ...ENV, NODE_ENV: 'production' } });
  try {
    await terminal.sees(ready, 120_000);
    return await story(terminal);
  } finally {
    terminal.child.kill('SIGKILL');
    await terminal.exited;
  }
}

const inTui = ({ dir }, story, nodeFlags = []) =>
  using([...nodeFlags, EXECUTABLE, '--state-dir', dir], /direct:1/, story);

/** Linux only. */
function cpuSeconds({ child }) {
  const fields = fs.readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_A_SECOND;
}

/** Waits for the background doctor. */
async function quiet(terminal) {
  for (let before = -1; cpuSeconds(terminal) - before > 0.05; await sleep(1000)) before = cpuSeconds(terminal);
}

/** From `cause` until the terminal has been sent `marker` and the end of that frame. */
function timeToFrame({ child }, cause, marker = '') {
  return new Promise((resolve) => {
    let received = '';
    const listener = child.onData((data) => {
      received += data;
      if (!received.includes(marker) || !received.includes(END_OF_FRAME, received.indexOf(marker))) return;
      listener.dispose();
      resolve(performance.now() - start);
    });
    const start = performance.now();
    cause();
  });
}

/** Walks down the list and up again. A frame counts once it shows the cursor. */
async function keyTimes(terminal, { marker = '> ', beforeKey = () => {} } = {}) {
  const times = [];
  for (let press = 0; press < KEYS; press++) {
    beforeKey(press);
    times.push(await timeToFrame(terminal, () => terminal.child.write(press < KEYS / 2 ? 'j' : 'k'), marker));
    await sleep(150);
  }
  return times;
}

/** Every screen that was drawn, with its colours. */
function screensIn(written) {
  const rows = [];
  return written.split(END_OF_FRAME).map((frame) => {
    const parts = frame.split(ROW_START).slice(1);
    for (let index = 0; index < parts.length; index += 2) rows[parts[index] - 1] = parts[index + 1];
    return [...rows];
  });
}

const browse = (on) =>
  inTui(on, async (terminal) => {
    await quiet(terminal);
    const median = quantile(await keyTimes(terminal), 0.5);
    return { median, screens: screensIn(terminal.written).slice(-KEYS) };
  });

async function keyAgainstBareInk() {
  const { median, screens } = await browse(state(50, 2));
  const file = path.join(SCRATCH, 'screens.json');
  fs.writeFileSync(file, JSON.stringify({ screens, endOfFrame: END_OF_FRAME }));
  const bareInk = [path.join(import.meta.dirname, 'bare-ink.js'), file];
  return ratio(median, quantile(await using(bareInk, /ready/, (terminal) => keyTimes(terminal, { marker: '' })), 0.5));
}

/** The doctor's first scan is running too. */
function keysUnderLoad() {
  const on = state(50_000, 2);
  return inTui(on, async (terminal) => {
    const touchStore = (press) => press % 10 === 0 && fs.utimesSync(on.store, new Date(), new Date());
    const loaded = await keyTimes(terminal, { beforeKey: touchStore });
    await quiet(terminal);
    return ratio(quantile(loaded, 0.95), quantile(await keyTimes(terminal), 0.95));
  });
}

function growing(name) {
  const on = writeState(path.join(SCRATCH, name), { sessions: 50, megabytes: 2 });
  const chain = new EntryChain(on.tip, 'new');
  return { on, chain, say: (text) => fs.appendFileSync(on.transcript, chain.message('user', text, Date.now())) };
}

function appendToScreen() {
  const { on, say } = growing('appended');
  return inTui(on, async (terminal) => {
    await quiet(terminal);
    const frame = quantile(await keyTimes(terminal), 0.5);
    const times = [];
    for (let count = 0; count < 30; count++) {
      times.push(await timeToFrame(terminal, () => say(`live-${count}.`), `live-${count}.`));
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
  return inTui(on, story, ['--expose-gc', '--import', `data:text/javascript,${report}`]);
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
  ['key to frame / bare Ink', 1.2, keyAgainstBareInk],
  [
    'key to frame at 50,000 sessions / at 50',
    1.2,
    async () => ratio((await browse(state(50_000, 2))).median, (await browse(state(50, 2))).median),
  ],
  ['slow keys during store rewrites and a scan / at rest', undefined, keysUnderLoad],
  ['append to screen / batching interval and two frames', 1, appendToScreen],
  ['idle CPU at 50,000 sessions', 1, idleCpu],
  ['heap after 110,000 appended entries / after 10,000', 1.2, () => memoryOverAppends({ compacts: false })],
  ['heap likewise, in the Context pane, with compactions', 1.2, () => memoryOverAppends({ compacts: true })],
];
