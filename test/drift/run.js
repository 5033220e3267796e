// Holds the preview and the replay against a real gateway. docs/releases.md says how.
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { ISOLATED, installAndIsolate, stop } from '../interop/isolate.js';

const USAGE = 'Usage: npm run test:drift -- [RELEASE...] [--seed N] [--requests N] [--keep-going] [--save DIRECTORY]';
const OPTIONS = {
  seed: { type: 'string', default: String(randomInt(1e6)) },
  requests: { type: 'string', default: '200' },
  'keep-going': { type: 'boolean' },
  save: { type: 'string' },
};

function parsed(args) {
  try {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const [seed, requests] = [values.seed, values.requests].map(Number);
    if (![seed, requests].every(Number.isInteger)) throw new Error('--seed and --requests take whole numbers.');
    return { releases: positionals, options: { ...values, seed, requests } };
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
// The previews come straight from the source.
const nodeOptions = ['--experimental-transform-types', '--disable-warning=ExperimentalWarning'];
const more = [JSON.stringify(options)];
installAndIsolate(import.meta.filename, releases.length > 0 ? releases : ['2026.9.6'], { more, nodeOptions });
