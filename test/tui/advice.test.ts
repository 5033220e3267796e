import fs from 'node:fs';
import path from 'node:path';
import JSON5 from 'json5';
import { expect, test } from 'vitest';
import { DAY } from '../../src/model/time.ts';
import { START, sessionWith } from '../support/history.ts';
import { pricedConfig, pricedTurns } from '../support/priced-history.ts';
import { write } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

test('A recommends a policy, c copies it, and W applies it after showing the change', async () => {
  const state = sessionWith(pricedTurns({}), pricedConfig());
  const saved = () => JSON5.parse(fs.readFileSync(path.join(state, 'openclaw.json'), 'utf8'));
  const app = await launch(state);
  expect(await app.press('3', 'A')).toMatch(/all sessions[\s\S]*Prune, with ttl 1h[\s\S]*Check: /);
  await app.press('c');
  const { session } = JSON5.parse(app.copied[0]);
  expect(await app.press('W')).toMatch(/Change the config\?[\s\S]*\+.*cache-ttl/);
  expect(saved().session).toBeUndefined();
  await app.press('y');
  expect(saved().session).toEqual(session);
  await expect.poll(() => app.screen(), { timeout: 20_000 }).toContain('configured already');
});

test(':system shows the system prompt with its memory, and the tools', async () => {
  const state = sessionWith(pricedTurns({ count: 1 }));
  write(path.join(state, 'workspace/MEMORY.md'), 'The boat is called Marigold.');
  const app = await launch(state, { rows: 60 });
  await app.press('3');
  expect(await app.run('system')).toMatch(/go with every request[\s\S]*MEMORY\.md[\s\S]*Marigold[\s\S]*\d+ tools/);
  expect(await app.press('esc', 'g', 'enter')).toContain('Marigold');
});

test('a session that another program runs says so, and has no request to show', async () => {
  const app = await launch(sessionWith(pricedTurns({ count: 1 }), {}, { agentHarnessId: 'codex' }));
  expect(await app.press('3')).toContain("Codex builds this session's requests");
  expect(await app.press('y')).toContain('There is no preview.');
});

test('enter on a day says what moved its cost, and esc goes back to the days', async () => {
  const day = (index, count) => pricedTurns({ count, gap: 2, chars: 40, from: START + index * DAY });
  const app = await launch(sessionWith([...day(0, 2), ...day(1, 20)]));
  expect(await app.press('U', 's', 'enter')).toContain('more calls, 40 against the usual 4');
  expect(await app.press('esc')).toMatch(/by day[\s\S]*> 2026-03-17/);
});
