import { expect, test } from 'vitest';
import { eventually, MAIN, stored } from '../engine/support.ts';
import { ana, reply } from '../support/doctor.ts';
import { fingerprint, sessionsDir, stateWith } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

const chat = { entries: [{ role: 'user', content: 'hello' }] };
const rooms = (count) =>
  stateWith({}, Object.fromEntries(Array.from({ length: count }, (_, at) => [`agent:main:slack:group:${at}`, chat])));

async function untouchedBy(keys, options) {
  const state = rooms(3);
  const app = await launch(state, options);
  const before = fingerprint(sessionsDir(state));
  const screen = await app.press(...keys);
  await app.stores.controller.close('finish');
  expect(fingerprint(sessionsDir(state))).toEqual(before);
  return screen;
}

test.each(['n', 'esc', 'a'])('%s to the question of a bulk write changes nothing', async (key) => {
  expect(await untouchedBy(['V', 'X', key])).toContain('3 marked');
});

test('a name typed in the wrong place answers no question', async () => {
  expect(await untouchedBy([...'Xathy'])).not.toContain('y yes');
});

test('a y that comes before the question could be read cancels it', async () => {
  expect(await untouchedBy(['X', 'y'], { readingMs: 600_000 })).toContain('Cancelled');
});

test('^f opens the box, also after a search', async () => {
  expect(await untouchedBy(['^f', 'hello', 'enter', 'enter', '^f', ...'Cathy'])).toMatch(/search everything.*Cathy/s);
});

test('a confirmed batch goes on when its page is left', async () => {
  const state = rooms(12);
  const app = await launch(state);
  await app.press('V', 'X');
  await app.sees(/y yes/);
  app.stdin.write('y');
  await app.sees(/Reset .* 12 sessions/);
  await app.press('esc');
  await eventually(() => expect(stored(state).archives()).toHaveLength(12));
});

test('a fault that exists only under --set is not cured', async () => {
  const said = [ana('hi'), reply('hello')];
  const state = stateWith(
    { session: { dmScope: 'per-peer' } },
    { 'agent:main:dm:1': { entries: said }, 'agent:main:dm:2': { entries: said } },
  );
  const before = fingerprint(sessionsDir(state));
  const app = await launch(state, { set: ['session.dmScope="main"', 'channels.telegram.allowFrom=["1","2"]'] });
  await app.press('6');
  await app.sees(/> .*shared-dm-scope/);
  expect(await app.press('F')).toContain('under --set');
  expect(fingerprint(sessionsDir(state))).toEqual(before);
});

test('secrets are masked in the clipboard, and before the question of a rewind cuts them', async () => {
  const secret = 'correct-horse-battery-staple-and-a-long-tail-that-is-cut';
  const entries = ['first', `the gateway token is ${secret}`].flatMap((content) => [
    { role: 'user', content },
    reply(content),
  ]);
  const app = await launch(stateWith({ gateway: { auth: { token: secret } } }, { [MAIN]: { entries } }));
  await app.press('2', 'G', 'c');
  expect(app.copied).toEqual([expect.stringContaining('the gateway token is')]);
  expect(app.copied[0] + (await app.press('g', 'r'))).not.toContain('correct-horse');
  expect(app.screen()).toContain('Rewind');
});
