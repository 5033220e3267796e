import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseLine } from '../../src/model/entry.ts';
import { textOf } from '../../src/model/message.ts';
import { readInboxes } from '../../src/storage/inbox.ts';
import { scratch, sessionsDir, stateWith } from '../support/state.ts';
import { CONFIG, interceptWrites, live, openBackend, STEPS } from './ordeal.ts';
import { stored } from './support.ts';

const KILLS = 200;
const count = (text, part) => text.split(part).length - 1;

/** A torn line is no entry. */
const entriesIn = (file) =>
  fs
    .readFileSync(file, 'utf8')
    .split('\n')
    .flatMap((line) => parseLine(line, 0).entry ?? []);

/** The next writer comes a minute later, when a lock that never got its owner's name has gone stale. */
async function recover(state) {
  const earlier = new Date(Date.now() - 60_000);
  for (const name of fs.readdirSync(state, { recursive: true })) {
    if (name.endsWith('.lock')) fs.utimesSync(path.join(state, name), earlier, earlier);
  }
  const { send, close } = await openBackend(state);
  expect((await send('msg-after')).reply).toBe('Re: msg-after');
  await close();
}

/** `sure` must have been carried out, and the step `unsure` may have been. Either way, exactly once or not at all. */
function expectWhole(state, sure, unsure) {
  const { row, file, notes, archives } = stored(state);
  const transcripts = fs.readdirSync(sessionsDir(state)).filter((name) => /\.jsonl(\.reset\.[^l]*)?$/.test(name));
  const entries = transcripts.flatMap((name) => entriesIn(path.join(sessionsDir(state), name)));
  const messages = entries.flatMap(({ message }) => message ?? []);
  const words = (test) =>
    messages
      .filter(test)
      .map(({ content }) => /msg-\w+/.exec(textOf(content))[0])
      .sort();
  const found = {
    said: words(({ role }) => role === 'user'),
    answered: words(({ stopReason }) => stopReason === 'stop'),
    compactions: entries.filter(({ type }) => type === 'compaction').length,
    resets: archives().length,
  };
  const resultOf = (steps) => {
    const said = [...(steps.join().match(/msg-\d/g) ?? []), 'msg-after'];
    return {
      said,
      answered: said,
      compactions: count(steps.join(), '/compact'),
      resets: steps.join().match(/\/new|\/reset/g)?.length ?? 0,
    };
  };
  expect([resultOf(sure), resultOf([...sure, ...unsure])]).toContainEqual(found);
  expect(count(notes(), 'tool-effect')).toBeLessThanOrEqual(1);
  expect(count(notes(), '- The note.')).toBeGreaterThanOrEqual(found.compactions);
  expect(count(notes(), '- The note.\n<!-- end of note -->')).toBeLessThanOrEqual(1);
  expect(transcripts.filter((name) => name.endsWith('.jsonl'))).toEqual([path.basename(file())]);
  expect(row().compactionCount).toBe(entriesIn(file()).filter(({ type }) => type === 'compaction').length);
  expect(readInboxes(state).filter(({ inbox }) => inbox.turn || inbox.waiting?.length !== 0)).toEqual([]);
}

const withContext = (context) => (error) =>
  Promise.reject(Object.assign(error, { message: `${context}: ${error.message}` }));

test(`SIGKILL at ${KILLS} points across send, compact and reset loses nothing accepted and repeats nothing`, {
  timeout: 600_000,
}, async () => {
  const outdir = scratch();
  const banner = { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" };
  const entryPoints = [path.join(import.meta.dirname, 'victim.ts')];
  await build({
    entryPoints,
    outdir,
    splitting: true,
    outExtension: { '.js': '.mjs' },
    banner,
    bundle: true,
    minify: true,
    platform: 'node',
    format: 'esm',
    external: ['libsql', 'openai', '@anthropic-ai/sdk'],
  });
  const run = (...words) =>
    new Promise((resolve) =>
      execFile(process.execPath, [path.join(outdir, 'victim.mjs'), ...words], (error, stdout, stderr) =>
        resolve({ signal: error?.signal, accepted: stdout.split('\n').slice(0, -1), stderr }),
      ),
    );

  const writes = Number((await run(stateWith(CONFIG), '0')).stderr);
  const all = Array.from({ length: writes }, (_, index) => index + 1);
  const [points] = fc.sample(fc.shuffledSubarray(all, { minLength: KILLS, maxLength: KILLS }), {
    seed: 11,
    numRuns: 1,
  });
  const reached = new Set();
  const stop = interceptWrites(() => {});
  const killEach = async () => {
    for (let point = points.pop(); point; point = points.pop()) {
      const state = stateWith(CONFIG);
      const { signal, accepted } = await run(state, `${point}`, point % 2 ? 'torn' : '');
      expect(signal).toBe('SIGKILL');
      reached.add(accepted.at(-1));
      await recover(state)
        .then(() => expectWhole(state, accepted, STEPS.slice(accepted.length).slice(0, 1)))
        .catch(withContext(`write ${point}`));
    }
  };
  await Promise.all([killEach(), killEach()]).finally(stop);
  expect([...reached]).toEqual(expect.arrayContaining(STEPS));
});

test('a disk that fills up at any write is named, and once there is room nothing is lost or repeated', {
  timeout: 600_000,
}, async () => {
  let failures = 0;
  for (let [point, isReached] = [1, true]; isReached; point += 3) {
    const [state, accepted] = [stateWith(CONFIG), []];
    let writes = 0;
    let stop = interceptWrites((name, writeHalf) => {
      if (!name.startsWith('writeFile') || ++writes < point) return;
      writeHalf();
      throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC', syscall: 'write' });
    });
    const failure = await live(state, (text) => accepted.push(text)).catch((error) => error);
    stop();
    isReached = writes >= point;
    if (failure) expect(failure.message).toMatch(new RegExp(`^${state}.*: the disk is full$`));
    failures += Number(failure !== undefined);
    stop = interceptWrites(() => {});
    await recover(state)
      .then(() => expectWhole(state, accepted, []))
      .catch(withContext(`write ${point}`))
      .finally(stop);
  }
  expect(failures).toBeGreaterThan(20);
});
