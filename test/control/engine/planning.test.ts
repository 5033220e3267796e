import fs from 'node:fs';
import { expect, test } from 'vitest';
import { engineOn, engineWith, MAIN, target } from '../../engine/support.ts';
import { fingerprint, storeFile } from '../../support/state.ts';

test.each([
  ['deleted', (file) => fs.rmSync(file)],
  ['cut short', (file) => fs.truncateSync(file, 40)],
])('planning leaves a store that was %s alone, and recovery rebuilds it', async (_, damage) => {
  const first = await engineWith();
  const { sessionId } = await first.send('hello');
  await first.backend.close('finish');
  damage(storeFile(first.state));
  const before = fingerprint(first.state);
  const { backend, row } = await engineOn(first.state);
  expect((await backend.plan({ action: 'compact', target: target() })).effects).not.toEqual([]);
  expect(fingerprint(first.state)).toEqual(before);
  await backend.recover();
  expect(row(MAIN).sessionId).toBe(sessionId);
});
