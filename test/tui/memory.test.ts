import path from 'node:path';
import { expect, test } from 'vitest';
import { ana, ben, linking, reply, WRONG_LINK } from '../support/doctor.ts';
import { sqliteState } from '../support/sqlite.ts';
import { stateWith, write } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

test('the memory page says who gets a file, opens it, and search leads into it', async () => {
  const state = stateWith({}, { 'agent:main:dm:ana': {}, 'agent:main:dm:ben': {} });
  write(path.join(state, 'workspace/MEMORY.md'), '# People\nAna earns 91k.\n');
  const app = await launch(state);
  expect(await app.press('m')).toMatch(/MEMORY\.md +24 +– +yes +2: dm:ana, dm:ben/);
  expect(await app.press('enter')).toMatch(/# People\s+Ana earns 91k/);
  expect(await app.press('esc', 'esc', '^f', 'earns', 'enter')).toMatch(/MEMORY\.md.*line 2 +memory +Ana earns/s);
  expect(await app.press('enter')).toMatch(/from line 2\s+Ana earns 91k/);
});

test('a failing session shows its error in its row', async () => {
  const failed = reply('', { stopReason: 'error', errorMessage: '401 no key', timestamp: Date.now() });
  const app = await launch(
    stateWith({}, { 'agent:main:main': { entries: [ana('hi', { timestamp: Date.now() }), failed] } }),
  );
  await app.sees(/! Ana Reyes · the model's key or login failed · 401/);
});

test('the what-if that Routes proposes holds every change that is needed', async () => {
  const config = linking(WRONG_LINK.session.identityLinks, 'main');
  const app = await launch(stateWith(config, { 'agent:main:main': { entries: [ana('one'), ben('two')] } }));
  await app.press('5');
  await app.sees(/2\s+sessions, none shared.*"clawscope\s+memory"/s);
  expect(await app.press('e', 'enter')).toMatch(/1 session would split.*whatsapp:direct:\+12025550143/s);
});

test.each([['2'], ['d']])('after %s, [ goes to a reset that stays inside the transcript', async (pane) => {
  const app = await launch(sqliteState(), { session: 'direct:333333333' });
  expect(await app.press(pane, '[')).toMatch(/▌.*reset/);
});
