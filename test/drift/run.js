// Holds the preview and the replay against a real gateway. docs/contributing/testing.md says how.
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { ISOLATED, installAndIsolate, stop } from '../interop/isolate.js';

const USAGE =
  'Usage: npm run test:drift -- [RELEASE...] [--seed N] [--requests N] [--replays N] [--keep-going] [--save DIRECTORY]';
const OPTIONS = {
  seed: { type: 'string', default: String(randomInt(1e6)) },
  requests: { type: 'string', default: '200' },
  replays: { type: 'string', default: '4' },
  'keep-going': { type: 'boolean' },
  save: { type: 'string' },
};

function parsed(args) {
  try {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const counts = [values.seed, values.requests, values.replays];
    if (!counts.every((count) => /^\d+$/.test(count)))
      throw new Error('--seed, --requests and --replays take whole numbers.');
    const [seed, requests, replays] = counts.map(Number);
    if (requests + replays === 0) throw new Error('That leaves nothing to check.');
    return { releases: positionals, options: { ...values, seed, requests, replays } };
  } catch (error) {
    return stop(`${error.message}\n${USAGE}`);
  }
}

const words = process.argv.slice(2);
if (words[0] === ISOLATED) {
  const [, release, prefix, home, options] = words;
  const { drift } = await import('./drift.js');
  process.exit((await drift({ release, prefix, home }, JSON.parse(options))) ? 0 : 1);
}
const { releases, options } = parsed(words);
// The replays come from the built program, and the previews straight from the source.
if (options.replays > 0) await import('../../esbuild.config.js');
const nodeOptions = ['--experimental-transform-types', '--disable-warning=ExperimentalWarning'];
const more = [JSON.stringify(options)];
installAndIsolate(import.meta.filename, releases.length > 0 ? releases : ['2026.9.6'], { more, nodeOptions });
