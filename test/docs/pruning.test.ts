import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { PROFILE_NAMES } from '../../src/model/release.ts';
import { REQUEST_STEPS } from '../../src/rules/profiles/request.ts';
import { ROOT } from '../support/state.ts';

test.each(PROFILE_NAMES)('docs/contributing/releases.md gives the steps of %s in their order', (profile) => {
  const page = fs.readFileSync(path.join(ROOT, 'docs/contributing/releases.md'), 'utf8');
  const documented = [];
  for (const [, step, places] of page.matchAll(/^\| `([a-z-]+)` +\|[^|]+\|((?: [\d-]+ +\|){7})$/gm)) {
    const place = Number(places.split('|')[PROFILE_NAMES.indexOf(profile)]);
    if (place) documented[place - 1] = step;
  }
  expect(documented).toEqual(REQUEST_STEPS[profile]);
});
