import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/state.ts';

test('the benchmark behind docs/contributing/performance.md still loads', () => {
  const output = execFileSync(process.execPath, [path.join(ROOT, 'test/bench/run.js'), 'no such row'], {
    encoding: 'utf8',
  });
  expect(output).toContain('| Measurement |');
});
