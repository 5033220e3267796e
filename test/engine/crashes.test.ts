import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch, stateWith, write } from '../support/state.ts';
import { CONFIG, interceptWrites, STEPS } from './ordeal.ts';
import { expectRecovery } from './recovery.ts';

const KILLS = 200;

/** Compiling would take most of a victim's life, so those that survive leave their compiled code to the others. */
const LAUNCHER = `const [fs, vm, cache] = [require('node:fs'), require('node:vm'), __dirname + '/code'];
const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
const script = new vm.Script(fs.readFileSync(__dirname + '/victim.js', 'utf8'), { cachedData });
process.on('exit', () => fs.writeFileSync(cache, script.createCachedData()));
script.runInThisContext()(require);`;

async function buildVictim() {
  const outdir = scratch();
  await build({
    entryPoints: [path.join(import.meta.dirname, 'victim.ts')],
    outdir,
    bundle: true,
    minify: true,
    platform: 'node',
    external: ['libsql', 'openai', '@anthropic-ai/sdk'],
    banner: { js: '(require) => {' },
    footer: { js: '}' },
    logLevel: 'error',
  });
  const launcher = write(path.join(outdir, 'launch.cjs'), LAUNCHER);
  return (state, text, point) =>
    new Promise((resolve) =>
      execFile(
        process.execPath,
        ['--single-threaded', launcher, state, text, point],
        { env: { TZ: 'UTC' } },
        (error, stdout, stderr) =>
          resolve({ signal: error?.signal, isAccepted: stdout === 'accepted', writes: Number(stderr) }),
      ),
    );
}

function copyOf(state) {
  const copy = scratch();
  fs.cpSync(state, copy, { recursive: true });
  return copy;
}

/** Every write of every step, with the state that the step starts from. */
async function killPoints(run) {
  const [state, points] = [stateWith(CONFIG), []];
  for (const [step, text] of STEPS.entries()) {
    const before = copyOf(state);
    const { writes } = await run(state, text, 0);
    for (let point = 1; point <= writes; point++) points.push({ step, point, before });
  }
  return points;
}

test(`SIGKILL at ${KILLS} points across send, compact and reset loses nothing accepted and repeats nothing`, {
  timeout: 600_000,
}, async () => {
  const run = await buildVictim();
  const some = fc.shuffledSubarray(await killPoints(run), { minLength: KILLS, maxLength: KILLS });
  const [points] = fc.sample(some, { seed: 11, numRuns: 1 });
  const reached = new Set();
  const stop = interceptWrites(() => {});
  const killEach = async () => {
    while (points.length > 0) {
      const { step, point, before } = points.pop();
      const [state, text, done] = [copyOf(before), STEPS[step], STEPS.slice(0, step)];
      const { signal, isAccepted } = await run(state, text, point);
      expect(signal).toBe('SIGKILL');
      if (isAccepted) reached.add(text);
      await expectRecovery(state, `${point} of ${text}`, ...(isAccepted ? [[...done, text]] : [done, [text]]));
    }
  };
  await Promise.all([killEach(), killEach()]).finally(stop);
  expect(reached).toEqual(new Set(STEPS));
});
