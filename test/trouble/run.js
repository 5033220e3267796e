// Holds `trace` to what people really received from a real gateway. docs/contributing/testing.md says how.
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { ISOLATED, installAndIsolate, stop } from '../interop/isolate.js';

const USAGE = 'Usage: npm run test:trouble -- [RELEASE...] [--seed N] [--messages N] [--keep-going]';
const OPTIONS = {
  seed: { type: 'string', default: String(randomInt(1e6)) },
  messages: { type: 'string', default: '300' },
  'keep-going': { type: 'boolean' },
};

function parsed(args) {
  try {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    if (!/^\d+$/.test(values.seed) || !/^[1-9]\d*$/.test(values.messages))
      throw new Error('--seed takes a whole number, and --messages one above 0.');
    return {
      releases: positionals,
      options: { ...values, seed: Number(values.seed), messages: Number(values.messages) },
    };
  } catch (error) {
    return stop(`${error.message}\n${USAGE}`);
  }
}

const words = process.argv.slice(2);
if (words[0] === ISOLATED) {
  const [, release, prefix, home, options] = words;
  const { trouble } = await import('./trouble.js');
  process.exit((await trouble({ release, prefix, home }, JSON.parse(options))) ? 0 : 1);
}
const { releases, options } = parsed(words);
const nodeOptions = ['--experimental-transform-types', '--disable-warning=ExperimentalWarning'];
const more = [JSON.stringify(options)];
installAndIsolate(import.meta.filename, releases.length > 0 ? releases : ['2026.9.6'], { more, nodeOptions });
