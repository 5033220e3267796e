import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { licenceTexts } from '../../build/licences.js';
import manifest from '../../package.json';
import { scratch, write } from '../support/state.ts';

const root = path.join(import.meta.dirname, '../..');

test('the package ships the licence texts of what it bundles, and not of its tools', () => {
  const shipped = fs.readFileSync(path.join(root, 'dist/LICENCES.txt'), 'utf8');
  expect(manifest.files).toContain('dist');
  for (const name of ['zod', 'react', 'commander', 'openai', '@anthropic-ai/sdk', 'fzstd']) {
    expect(shipped).toContain(`\n${name} `);
    expect(shipped).toContain(fs.readFileSync(path.join(root, 'node_modules', name, 'LICENSE'), 'utf8').trim());
  }
  expect(shipped).not.toMatch(/^(vitest|esbuild|libsql) \d/m);
});

test('a nested package has its own section, and one with no licence stops the build', () => {
  const outer = path.join(scratch(), 'node_modules/outer');
  const inner = path.join(outer, 'node_modules/@scope/inner');
  write(path.join(outer, 'package.json'), { name: 'outer', version: '1.0.0' });
  write(path.join(inner, 'package.json'), { name: '@scope/inner', version: '2.0.0', license: 'ISC' });
  write(path.join(inner, 'licence.md'), 'The terms of inner.');
  const bundling = (directory) => ({ outputs: { 'main.js': { inputs: { [`${directory}/lib/index.js`]: {} } } } });
  expect(licenceTexts(bundling(inner))).toContain('@scope/inner 2.0.0 (ISC)\n\nThe terms of inner.');
  expect(() => licenceTexts(bundling(outer))).toThrow('outer is bundled, but states no licence.');
});
