import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { inTerminal } from '../support/terminal.js';
import { ENV, EXECUTABLE } from './measure.js';

const END_OF_FRAME = '\u001b[?2026l';
const SIZE = { columns: 200, rows: 50 };
const TICKS_A_SECOND = 100;
const KEYS = 60;
/** A key's frames are over when none has come for this long. */
const CALM_MS = 150;
const PATIENCE_MS = 60_000;

export async function using(args, ready, story) {
  const terminal = inTerminal(args, { ...SIZE, env: { ...ENV, NODE_ENV: 'production' } });
  try {
    await terminal.sees(ready, 120_000);
    return await story(terminal);
  } finally {
    terminal.child.kill('SIGKILL');
    await terminal.exited;
  }
}

export const inTui = ({ dir }, story, { nodeFlags = [], executable = EXECUTABLE, words = [] } = {}) =>
  using([...nodeFlags, executable, '--state-dir', dir, ...words], /direct:1/, story);

/** Linux only. */
export function cpuSeconds({ child }) {
  const fields = fs.readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_A_SECOND;
}

/** Waits for the background doctor. */
export async function quiet(terminal) {
  for (let before = -1; cpuSeconds(terminal) - before > 0.05; await sleep(1000)) before = cpuSeconds(terminal);
}

/** The times from `cause` to the end of the first frame that follows it, and to the end of the last. */
export async function timeFrames({ child }, cause, marker = '') {
  const ends = [];
  let received = '';
  const listener = child.onData((data) => {
    received += data;
    if (received.includes(marker) && received.endsWith(END_OF_FRAME)) ends.push(performance.now() - start);
  });
  const start = performance.now();
  cause();
  const isOver = (waited) => (ends.length > 0 ? waited - ends.at(-1) >= CALM_MS : waited >= PATIENCE_MS);
  while (!isOver(performance.now() - start)) await sleep(50);
  listener.dispose();
  if (ends.length === 0) throw new Error('No frame was drawn.');
  return { first: ends[0], last: ends.at(-1) };
}

/** Walks down the list and up again. Several terminals take each key in turn, so that they share the machine's moods. */
export async function keyTimes(terminals, beforeKey = () => {}, [away, back] = 'jk') {
  const times = terminals.map(() => []);
  for (let press = 0; press < KEYS; press++) {
    beforeKey(press);
    for (const [index, terminal] of terminals.entries())
      times[index].push(await timeFrames(terminal, () => terminal.child.write(press < KEYS / 2 ? away : back)));
  }
  return times;
}
