import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { build } from 'esbuild';
import { inkText } from '../../build/ink-text.js';
import { quantile, ratio, SCRATCH, state } from './measure.js';
import { writeState } from './state.js';
import { inTui, keyTimes, quiet, timeFrames, using } from './terminal.js';

const [TOP_ROWS, BOTTOM_ROWS] = [2, 1];

const median = (times) =>
  quantile(
    times.map((one) => one.last),
    0.5,
  );

/** A stretch of a row on the emulator, with its colours. */
function painted(row, from, to) {
  let [text, open] = ['', []];
  const codes = (list) => list.map((code) => `\u001b[${code}m`).join('');
  for (let column = from; column <= to; column++) {
    const cell = column < to ? row.getCell(column) : undefined;
    const styles = [
      cell?.isBold() && [1, 22],
      cell?.isDim() && [2, 22],
      cell?.isInverse() && [7, 27],
      cell?.isFgPalette() && [cell.getFgColor() < 8 ? 30 + cell.getFgColor() : `38;5;${cell.getFgColor()}`, 39],
    ].filter(Boolean);
    if (`${styles}` !== `${open}`)
      text += codes(open.map(([, end]) => end).reverse()) + codes(styles.map(([start]) => start));
    open = styles;
    text += cell?.getWidth() ? cell.getChars() || ' ' : '';
  }
  return text.trimEnd();
}

/** The screen cut into the header, the frames by their columns, and the footer. */
function parts({ emulator }) {
  const rows = Array.from({ length: emulator.rows }, (_, at) => emulator.buffer.active.getLine(at));
  const placesOf = (corner, row) =>
    [...Array(emulator.cols).keys()].filter((at) => row.getCell(at).getChars() === corner);
  const edges = [...placesOf('╭', rows[TOP_ROWS]), emulator.cols];
  const columns = edges.slice(0, -1).map((from, index) => {
    const to = edges[index + 1];
    const rowsWith = (corner) => [...rows.keys()].filter((at) => rows[at].getCell(from).getChars() === corner);
    const frames = rowsWith('╭').map((top, at) => ({
      title: painted(rows[top], from, to),
      rows: rows.slice(top + 1, rowsWith('╰')[at]).map((row) => painted(row, from + 2, to - 2)),
    }));
    return { width: to - from, frames };
  });
  const whole = (some) => some.map((row) => painted(row, 0, emulator.cols));
  return { top: whole(rows.slice(0, TOP_ROWS)), columns, bottom: whole(rows.slice(-BOTTOM_ROWS)) };
}

/** Bundled as clawscope is, so that both have the same Ink. */
async function staticTree(screens) {
  const [program, data] = ['static-tree.mjs', 'screens.json'].map((name) => path.join(SCRATCH, name));
  fs.writeFileSync(data, JSON.stringify(screens));
  await build({
    entryPoints: [path.join(import.meta.dirname, 'static-tree.jsx')],
    outfile: program,
    ...{
      bundle: true,
      splitting: false,
      minify: true,
      platform: 'node',
      format: 'esm',
      jsx: 'automatic',
      plugins: [inkText],
    },
    alias: { 'react-devtools-core': 'node:util' },
    define: { 'process.env.NODE_ENV': '"production"' },
    banner: { js: 'import{createRequire as requireFrom}from"node:module";const require=requireFrom(import.meta.url);' },
  });
  return [program, data];
}

/** In the list each key reads another session and builds its preview. In History it reads nothing. */
const WALKS = { list: { opens: '', keys: 'jk' }, History: { opens: 'j2', keys: 'kj' } };

async function raceKeys(language, { opens, keys }) {
  const on = writeState(path.join(SCRATCH, language), { sessions: 50, megabytes: 2, language, turns: 12 });
  const opened = (story) =>
    inTui(on, async (terminal) => {
      terminal.child.write(opens);
      await quiet(terminal);
      return story(terminal);
    });
  const screens = [];
  await opened((terminal) => keyTimes([terminal], () => screens.push(parts(terminal)), keys));
  const tree = await staticTree(screens);
  const [ours, still] = await opened((ours) =>
    using(tree, /direct:1/, (still) => keyTimes([ours, still], undefined, keys)),
  );
  return ratio(median(ours), median(still));
}

const keyMeasurement = (language, walk) => [
  `key in ${walk === 'list' ? 'the list' : walk}, ${language} / the same tree from static data`,
  1.2,
  () => raceKeys(language, WALKS[walk]),
];

/** BENCH_AGAINST names the executable of another build, which speaks English. */
async function againstOtherBuild(language, { opens, keys }) {
  const on = writeState(path.join(SCRATCH, 'against'), { sessions: 50, megabytes: 2, turns: 12 });
  const story = (ours) => async (theirs) => {
    for (const terminal of [ours, theirs]) terminal.child.write(opens);
    for (const terminal of [ours, theirs]) await quiet(terminal);
    return ratio(...(await keyTimes([ours, theirs], undefined, keys)).map((times) => median(times)));
  };
  const executable = process.env.BENCH_AGAINST;
  return inTui(on, (ours) => inTui(on, story(ours), { executable }), { words: ['--lang', language] });
}

const AGAINST_OTHER_BUILD = Object.keys(WALKS).flatMap((walk) =>
  ['en', 'zh'].map((language) => [
    `key in ${walk}, --lang ${language} / another build`,
    1,
    () => againstOtherBuild(language, WALKS[walk]),
  ]),
);

const keysByStoreSize = () =>
  inTui(state(50_000, 2), (large) =>
    inTui(state(50, 2), async (small) => {
      await quiet(large);
      return ratio(...(await keyTimes([large, small])).map((times) => median(times)));
    }),
  );

/** The doctor's first scan is running too. */
function keysUnderLoad() {
  const on = state(50_000, 2);
  const slow = ([times]) =>
    quantile(
      times.map(({ first }) => first),
      0.95,
    );
  return inTui(on, async (terminal) => {
    const loaded = await keyTimes(
      [terminal],
      (press) => press % 10 === 0 && fs.utimesSync(on.store, new Date(), new Date()),
    );
    await quiet(terminal);
    return ratio(slow(loaded), slow(await keyTimes([terminal])));
  });
}

/** 60 keys a second, which is twice a usual repeat rate. A backlog would make the longer hold take longer to end. */
const heldKey = () =>
  inTui(state(5000, 2), async (terminal) => {
    async function lagAfter(keys) {
      for (let press = 0; press < keys; press++, await sleep(1000 / 60)) terminal.child.write('j');
      return (await timeFrames(terminal, () => terminal.child.write('j'))).last;
    }
    await quiet(terminal);
    const [long, short] = [[], []];
    for (let round = 0; round < 5; round++) {
      long.push(await lagAfter(300));
      short.push(await lagAfter(30));
    }
    return ratio(quantile(long, 0.5), quantile(short, 0.5));
  });

const pasteTime = (kilobytes) =>
  inTui(writeState(path.join(SCRATCH, 'paste'), { sessions: 2, megabytes: 1 }), async (terminal) => {
    await quiet(terminal);
    terminal.child.write('i');
    await terminal.sees(/enter send/);
    const paste = `\u001b[200~${'a pasted line of text\r'.repeat((kilobytes * 1024) / 22)}Ω\u001b[201~`;
    return (await timeFrames(terminal, () => terminal.child.write(paste), 'Ω')).first;
  });

export const KEY_MEASUREMENTS = [
  ...Object.keys(WALKS).flatMap((walk) => ['ASCII', 'Chinese'].map((language) => keyMeasurement(language, walk))),
  ...(process.env.BENCH_AGAINST ? AGAINST_OTHER_BUILD : []),
  ['key to frame at 50,000 sessions / at 50', 1.2, keysByStoreSize],
  ['slow keys during store rewrites and a scan / at rest', undefined, keysUnderLoad],
  ['last key to frame, held for 5 s / for 0.5 s', 1.5, heldKey],
  ['paste of 5 MB / of 500 KB', 10, async () => ratio(await pasteTime(5000), await pasteTime(500))],
];
