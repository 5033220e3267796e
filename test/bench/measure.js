import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { writeState } from './state.js';

export const EXECUTABLE = path.resolve(import.meta.dirname, '../../bin/clawscope.js');
export const SCRATCH = fs.mkdtempSync(path.join(os.tmpdir(), 'clawscope-bench-'));
export const ENV = { PATH: process.env.PATH, HOME: SCRATCH, LANG: 'C.UTF-8', OPENCLAW_GATEWAY_PORT: '0' };
process.on('exit', () => fs.rmSync(SCRATCH, { recursive: true, force: true }));

const states = new Map();

/** Written once, and shared by the measurements that only read it. */
export function state(sessions, megabytes) {
  const name = `${sessions}x${megabytes}`;
  if (!states.has(name)) states.set(name, writeState(path.join(SCRATCH, name), { sessions, megabytes }));
  return states.get(name);
}

/** A function that runs the program, and returns its wall time. A run that prints the wrong thing is no measurement. */
export function timed(program, args, expected = /^/, env = {}) {
  return async () => {
    const start = performance.now();
    const options = { env: { ...ENV, ...env }, maxBuffer: 2 ** 30 };
    const { stdout, stderr, code } = await promisify(execFile)(program, args, options).catch((error) => error);
    const elapsed = performance.now() - start;
    if (!expected.test(stdout) || (code && !stdout))
      throw new Error(`${args.join(' ')} failed: ${stderr}${stdout.slice(0, 300)}`);
    return elapsed;
  };
}

export const clawscope = ({ dir }, words, expected) =>
  timed(process.execPath, [EXECUTABLE, ...words, '--json', '--state-dir', dir], expected);

export const quantile = (times, share) => times.toSorted((a, b) => a - b)[Math.floor((times.length - 1) * share)];

export const ratio = (ours, theirs, unit = 'ms') => ({
  value: ours / theirs,
  unit: 'x',
  detail: `${ours.toFixed(ours < 100 ? 1 : 0)} / ${theirs.toFixed(theirs < 100 ? 1 : 0)} ${unit}`,
});

/** Fastest against fastest, taken in turns: other work on the machine only ever adds time. */
export async function race(subject, reference, rounds = 7) {
  const [ours, theirs] = [[], []];
  for (let round = 0; round < rounds; round++) {
    ours.push(await subject());
    theirs.push(await reference());
  }
  return ratio(Math.min(...ours), Math.min(...theirs));
}

const PARSE_STORE =
  'const fs = require("fs"); JSON.parse(fs.readFileSync(process.argv[1] + "/sessions.json", "utf8"));';
const PARSE_LINES = `for (const name of fs.readdirSync(process.argv[1])) if (name.endsWith(".jsonl"))
  for (const line of fs.readFileSync(process.argv[1] + "/" + name, "utf8").split("\\n")) if (line) JSON.parse(line);`;

export const bareStoreParse = ({ directory }) => timed(process.execPath, ['-e', PARSE_STORE, directory]);
export const bareLineParse = ({ directory }) => timed(process.execPath, ['-e', PARSE_STORE + PARSE_LINES, directory]);
