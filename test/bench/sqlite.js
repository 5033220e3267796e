import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inTerminal } from '../support/terminal.js';
import { clawscope, ENV, EXECUTABLE, race, ratio, SCRATCH, timed } from './measure.js';
import { gatewayLike, LONG, writeSqliteState } from './sqlite-state.js';
import { NEEDLE } from './state.js';

const COMMITS = { count: 60, everyMs: 250 };
const IDLE_SECONDS = 30;

const states = new Map();

function state(sessions, megabytes, use = 'shared') {
  const name = `sqlite-${sessions}x${megabytes}-${use}`;
  if (!states.has(name)) states.set(name, writeSqliteState(path.join(SCRATCH, name), { sessions, megabytes }));
  return states.get(name);
}

const [small, typical, tenfold] = [() => state(50, 2), () => state(5000, 100), () => state(50_000, 1000)];

const list = (on) => clawscope(on, ['session', 'list'], /agent:main:main/);
const newest = (on) => clawscope(on, ['session', 'list', '--limit', '40'], /"sessionId"/);
const search = (on) => clawscope(on, ['search', NEEDLE], /"snippet"/);
const doctor = (on) => clawscope(on, ['doctor'], /"findings"/);
const history = (on) => clawscope(on, ['session', 'history', LONG], /toolResult/);
const context = (on) => clawscope(on, ['context', LONG], /"charsBefore"/);

const OPEN = 'const db = new (require("node:sqlite").DatabaseSync)(`file:` + process.argv[1] + `?immutable=1`);';
const ROWS =
  'for (const row of db.prepare("SELECT entry_json FROM session_nodes").iterate()) JSON.parse(row.entry_json);';
const ENTRIES = `for (const row of db.prepare("SELECT event_json, event_zstd FROM transcript_events").iterate())
  JSON.parse(row.event_json ?? require("zlib").zstdDecompressSync(row.event_zstd).toString());`;

const againstBare = (command, script, on, rounds) => () =>
  race(command(on()), timed(process.execPath, ['-e', OPEN + script, on().database]), rounds);
const flat = (command, on) => () => race(command(on()), command(small()), 9);

/** OpenClaw writes to the directory that it lists, so it gets one of its own, and no network. */
const againstOpenClaw = (sessions, rounds) => () => {
  const words = [process.execPath, process.env.BENCH_OPENCLAW_SQLITE, 'sessions', '--json', '--limit', 'all'];
  const env = { OPENCLAW_STATE_DIR: state(sessions, 1, 'openclaw').dir };
  const theirs = timed('unshare', ['--map-root-user', '--net', ...words], new RegExp(`direct:${1e8 + sessions}`), env);
  return race(list(state(sessions, 1, 'openclaw')), theirs, rounds);
};

/** Linux only. */
function usageOf({ child: { pid } }) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  const peakKb = /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
  return { cpuMs: 10 * (Number(fields[11]) + Number(fields[12])), peakMb: peakKb / 1024 };
}

async function cpuDuring(terminal, work) {
  const before = usageOf(terminal).cpuMs;
  await work();
  return usageOf(terminal).cpuMs - before;
}

/** An open TUI, once its first scan is over. The recorded state has waiting messages. */
async function underTraffic(sessions) {
  const on = state(sessions, 1, 'live');
  const writer = gatewayLike(on, LONG);
  const first = writer.commit();
  const terminal = inTerminal([EXECUTABLE, LONG, '--state-dir', on.dir], { columns: 120, rows: 40, env: ENV });
  try {
    await terminal.sees(new RegExp(first), 120_000);
    while ((await cpuDuring(terminal, () => sleep(2000))) > 200);
    const commitsMs = await cpuDuring(terminal, async () => {
      let last;
      for (let count = 0; count < COMMITS.count; count++) [last] = [writer.commit(), await sleep(COMMITS.everyMs)];
      await terminal.sees(new RegExp(last));
    });
    // For a minute after a commit the list counts seconds.
    if (sessions > 5000) await sleep(65_000);
    const idleMs = sessions > 5000 ? await cpuDuring(terminal, () => sleep(IDLE_SECONDS * 1000)) : undefined;
    return { commitsMs, idleMs, peakMb: usageOf(terminal).peakMb };
  } finally {
    terminal.child.kill('SIGKILL');
    await terminal.exited;
    writer.close();
  }
}

const runs = new Map();
const traffic = (sessions) => runs.get(sessions) ?? runs.set(sessions, underTraffic(sessions)).get(sessions);
const commitCost = (sessions) => async () =>
  ratio((await traffic(sessions)).commitsMs, (await traffic(50)).commitsMs, 'ms of CPU');

async function peakOfTui() {
  return { value: (await traffic(50_000)).peakMb, unit: ' MB', detail: 'first scan, then 60 commits' };
}

async function idleCpu() {
  const value = (await traffic(50_000)).idleMs / IDLE_SECONDS / 10;
  return { value, unit: '%', detail: `over ${IDLE_SECONDS} s` };
}

function peakOf(words, expected) {
  return async () => {
    const file = path.join(SCRATCH, 'peak');
    const note = `import fs from "fs"; process.on("exit", () => fs.writeFileSync("${file}", "" + process.resourceUsage().maxRSS))`;
    const args = [
      '--import',
      `data:text/javascript,${note}`,
      EXECUTABLE,
      ...words,
      '--json',
      '--state-dir',
      tenfold().dir,
    ];
    await timed(process.execPath, args, expected)();
    return { value: fs.readFileSync(file, 'utf8') / 1024, unit: ' MB', detail: 'one run' };
  };
}

const withOpenClaw = (measurement) => (process.env.BENCH_OPENCLAW_SQLITE ? [measurement] : []);

export const SQLITE_MEASUREMENTS = [
  ['SQLite 1x: list / bare parse of every row', 1.5, againstBare(list, ROWS, typical, 7)],
  ['SQLite 1x: the newest 40 / among 50 sessions', 1.3, flat(newest, typical)],
  ['SQLite 1x: search / bare parse of every entry', 1, againstBare(search, ENTRIES, typical, 5)],
  ['SQLite 1x: doctor / bare parse of both', 1.5, againstBare(doctor, ROWS + ENTRIES, typical, 5)],
  ['SQLite 1x: history / among 50 sessions', 1.3, flat(history, typical)],
  ['SQLite 1x: context / among 50 sessions', 1.3, flat(context, typical)],
  ['SQLite 1x: TUI under four commits a second / among 50 sessions', 1.5, commitCost(5000)],
  ...withOpenClaw(['SQLite 1x: list / openclaw sessions', undefined, againstOpenClaw(5000, 3)]),
  ['SQLite 10x: list / bare parse of every row', 1.5, againstBare(list, ROWS, tenfold, 2)],
  ['SQLite 10x: search / bare parse of every entry', 1, againstBare(search, ENTRIES, tenfold, 2)],
  ['SQLite 10x: doctor / bare parse of both', 1.5, againstBare(doctor, ROWS + ENTRIES, tenfold, 1)],
  ['SQLite 10x: history / among 50 sessions', 1.3, flat(history, tenfold)],
  ['SQLite 10x: context / among 50 sessions', 1.3, flat(context, tenfold)],
  ['SQLite 10x: peak memory of history', 300, peakOf(['session', 'history', LONG], /toolResult/)],
  ['SQLite 10x: peak memory of list', 300, peakOf(['session', 'list'], /agent:main:main/)],
  ['SQLite 10x: peak memory of doctor', 300, peakOf(['doctor'], /"findings"/)],
  ['SQLite 10x: TUI under four commits a second / among 50 sessions', 1.5, commitCost(50_000)],
  ['SQLite 10x: TUI, peak memory', 300, peakOfTui],
  ['SQLite 10x: TUI, idle CPU with waiting messages', 1, idleCpu],
  ...withOpenClaw(['SQLite 10x: list / openclaw sessions', undefined, againstOpenClaw(50_000, 1)]),
];
