import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { INK_TABLE_FILE, inkTableAsModule } from './build/ink-table.js';
import { inkText } from './build/ink-text.js';
import { licenceTexts } from './build/licences.js';

process.chdir(import.meta.dirname);

// Lets `npm start` and `npm test` work alone on a fresh clone. The flags undo what a global install passes down.
if (!fs.existsSync('node_modules/esbuild')) {
  console.error('Installing what clawscope needs, which happens once…');
  const quietly = '--loglevel=error --no-audit --no-fund --no-progress';
  execSync(`npm ci --global=false --ignore-scripts --include=dev ${quietly}`, { stdio: ['ignore', 'ignore', 2] });
}

const { build } = await import('esbuild');

const inkTable = {
  name: 'ink-table',
  setup: ({ onLoad }) =>
    onLoad({ filter: INK_TABLE_FILE }, ({ path }) => ({ contents: inkTableAsModule(fs.readFileSync(path, 'utf8')) })),
};

fs.rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ['src/cli/main.ts'],
  outdir: 'dist',
  bundle: true,
  // Each command loads only its own chunks: no Ink for scripts, no provider SDK until a turn runs.
  splitting: true,
  minify: true,
  platform: 'node',
  target: 'node20.19',
  // As literals, Unicode set patterns are parsed when their file loads, used or not. One takes 20 ms.
  supported: { 'regexp-set-notation': false },
  format: 'esm',
  jsx: 'automatic',
  legalComments: 'eof',
  define: { 'process.env.NODE_ENV': '"production"' },
  external: ['@pydantic/genai-prices', 'react-devtools-core', 'libsql', 'bufferutil', 'utf-8-validate'],
  banner: { js: 'import{createRequire as requireFrom}from"node:module";const require=requireFrom(import.meta.url);' },
  plugins: [inkTable, inkText],
  metafile: true,
  logLevel: 'warning',
});
fs.writeFileSync('dist/LICENCES.txt', licenceTexts(metafile));
