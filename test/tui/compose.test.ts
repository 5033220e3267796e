import { once } from 'node:events';
import { expect, test } from 'vitest';
import { obedient, tool } from '../engine/script.ts';
import { stored } from '../engine/support.ts';
import { stateWith } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

const endless = async ({ onText, signal }) => {
  onText('Thinking');
  await once(signal, 'abort');
  throw signal.reason;
};

test('a half-typed command stays in the box, and a path goes to the model', async () => {
  const state = stateWith();
  const app = await launch(state, { script: obedient });
  expect(await app.press('i', '/sta', 'enter')).toMatch(/\/sta is not a command[\s\S]*› \/sta/);
  await app.press('^u', '/etc/hosts', 'enter');
  await app.sees(/Re: \/etc\/hosts/);
  expect(stored(state).said()).toEqual(['/etc/hosts']);
});

test('/status is a page, which the next message closes', async () => {
  const app = await launch(stateWith(), { script: obedient });
  await app.press('i', '/status', 'enter');
  await app.sees(/^Model: .*\n^Context: /m);
  await app.press('hello', 'enter');
  await app.sees(/Re: hello/);
});

test('the reset triggers on offer are those of the config', async () => {
  const app = await launch(stateWith({ session: { resetTriggers: ['/fresh'] } }), { script: obedient });
  const screen = await app.press('i', '/');
  expect([screen.includes('/fresh'), screen.includes('/new')]).toEqual([true, false]);
});

test('during a turn, a message says that it waits, and a reset says how not to', async () => {
  const app = await launch(stateWith(), { script: endless });
  await app.press('i', 'first', 'enter');
  await app.sees(/Thinking▍/);
  await app.press('second', 'enter');
  await app.sees(/Accepted during a turn/);
  expect(await app.press('esc', 'X')).toMatch(/1 waiting message[\s\S]*Abort the running turn, then reset/);
});

test("an agent's question that comes while the operator types is asked once the message is sent", async () => {
  const sendPolicy = { requirePermission: true };
  const state = stateWith({ session: { sendPolicy } }, { 'agent:main:main': { updatedAt: Date.now() } });
  let release = () => {};
  const released = new Promise((resolve) => (release = resolve));
  const app = await launch(state, { script: (call) => released.then(() => obedient(call)) });
  await app.press('i', tool('sessions_spawn', { task: 'look it up' }), 'enter', 'y', '/send');
  release();
  await app.sees(/1 question waiting/);
  await app.press('enter');
  await app.sees(/Send policy: allow/);
  await app.sees(/May agent:main:main send this/);
});
