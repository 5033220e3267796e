import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/state.ts';

test('docs/doctor.md explains the code of every check', () => {
  const directory = path.join(ROOT, 'src/doctor/checks');
  const page = fs.readFileSync(path.join(ROOT, 'docs/doctor.md'), 'utf8');
  const source = fs.readdirSync(directory).map((name) => fs.readFileSync(path.join(directory, name), 'utf8'));
  const codes = [...source.join().matchAll(/code: '([\w-]+)'/g)].map(([, code]) => code);
  expect(codes.length).toBeGreaterThan(40);
  expect(codes.filter((code) => !page.includes(`| \`${code}\` `))).toEqual([]);
});
