import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/state.ts';

test("every check's file is named after its code, and docs/doctor.md explains that code", () => {
  const directory = path.join(ROOT, 'src/inspect/doctor/checks');
  const page = fs.readFileSync(path.join(ROOT, 'docs/doctor.md'), 'utf8');
  for (const name of fs.readdirSync(directory).filter((file) => file !== 'index.ts')) {
    const code = path.basename(name, '.ts');
    expect(fs.readFileSync(path.join(directory, name), 'utf8')).toContain(`code: '${code}'`);
    expect(page).toContain(`| \`${code}\` `);
  }
});
