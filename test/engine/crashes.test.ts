import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cliJson } from '../support/cli.ts';
import { contentsOf, controlOn, filesLost } from '../support/control.ts';
import { scratch, stateWith, storeFile, write } from '../support/state.ts';
import { CONFIG, interceptWrites, live, STEPS } from './ordeal.ts';
import { ageLocks, expectRecovery } from './recovery.ts';
import { stored } from './support.ts';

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
    define: { 'import.meta.url': JSON.stringify(import.meta.url) },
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

const tear = (state) => {
  const { file, entries } = stored(state);
  write(
    file(),
    fs.readFileSync(file(), 'utf8').replace(JSON.stringify(entries()[2]), (line) => line.slice(0, 70)),
  );
  return { action: 'repair' };
};
const rewind = (state) => ({
  action: 'rewind',
  to: stored(state)
    .entries()
    .find(({ message }) => message?.stopReason === 'stop').id,
});
const undo = () => ({ action: 'undo' });

async function conversationIn(state) {
  const { history, row, file } = await controlOn(state);
  const { totalTokens, compactionCount } = row();
  const isCopy = fs.readFileSync(file(), 'utf8').includes('"copy":');
  const ids = [isCopy, ...(await history()).flatMap(({ entry }) => entry?.customType ?? entry?.id ?? [])];
  return { ids, counts: { totalTokens, compactionCount } };
}

test.each([
  ['a rewind', [], rewind],
  ['the undo of a reset', ['/new msg-3'], undo],
  ['the undo of a compaction', ['/compact', 'msg-3'], undo],
  ['a repair', [], tear],
])(
  'SIGKILL at every write of %s leaves the old conversation or the new one',
  { timeout: 300_000 },
  async (_, steps, amendmentFor) => {
    const [run, start] = [await buildVictim(), stateWith(CONFIG)];
    await live(start, ['msg-1', 'msg-2', ...steps]);
    const [text, finished] = [JSON.stringify(amendmentFor(start)), copyOf(start)];
    const { writes } = await run(finished, text, 0);
    const [old, amended] = [await conversationIn(start), await conversationIn(finished)];
    const seen = new Set();
    for (let point = 1; point <= writes; point++) {
      const state = copyOf(start);
      expect((await run(state, text, point)).signal).toBe('SIGKILL');
      const found = await conversationIn(state);
      expect([old.ids, amended.ids], `write ${point}`).toContainEqual(found.ids);
      const isOld = `${found.ids}` === `${old.ids}`;
      seen.add(isOld);
      ageLocks(state);
      if (isOld) {
        expect(found.counts, `write ${point}`).toEqual(old.counts);
        await live(state, [text]);
        expect(await conversationIn(state), `write ${point}, tried again`).toEqual(amended);
      }
      if (stored(state).row().sessionId === stored(start).row().sessionId) {
        fs.rmSync(storeFile(state));
        await cliJson(state, ['fix', '--yes']);
        expect(await conversationIn(state), `write ${point}, after a rebuild`).toEqual(amended);
      }
      expect(filesLost(contentsOf(start), state)).toEqual([]);
    }
    expect(seen.size).toBe(2);
  },
);
