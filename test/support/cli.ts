import { execFile } from 'node:child_process';
import path from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { runProgram } from '../../src/cli/program.ts';
import { isolatedEnv, ROOT } from './state.ts';

export const EXECUTABLE = path.join(ROOT, 'bin/clawscope.js');

const withState = (state, words) => (state ? [...words, '--state-dir', state] : words);

/** Runs a command line in this process. */
export async function cli(state, words, { env = {}, input = '' } = {}) {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const printed = Promise.all([text(stdout), text(stderr)]);
  const stdin = Readable.from([Buffer.from(input)]);
  const code = await runProgram(withState(state, words), { stdin, stdout, stderr, env: isolatedEnv(env) });
  stdout.end();
  stderr.end();
  const [out, err] = await printed;
  return { code, stdout: out, stderr: err };
}

/** The parsed `--json` answer, with the exit code as `code`. */
export async function cliJson(state, words, options) {
  const { code, stdout } = await cli(state, [...words, '--json'], options);
  return { code, ...JSON.parse(stdout) };
}

/** Runs the built executable. The promise's `child` is the process. */
export function spawnCli(state, words, { env = {}, input = '' } = {}) {
  const finished = {};
  const result = new Promise((resolve) => {
    finished.resolve = resolve;
  });
  const options = { env: isolatedEnv(env), maxBuffer: 2 ** 28 };
  const child = execFile(process.execPath, [EXECUTABLE, ...withState(state, words)], options, (error, stdout, stderr) =>
    finished.resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
  );
  child.stdin.on('error', () => {}).end(input);
  return Object.assign(result, { child });
}
