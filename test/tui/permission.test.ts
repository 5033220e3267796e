import { expect, test } from 'vitest';
import { tool } from '../engine/script.ts';
import { engineWith, eventually, MAIN, OPEN_TOOLS } from '../engine/support.ts';
import { launch } from '../support/tui.tsx';

const QUESTION = /May agent:main:dm:111 send this to agent:main:main\?.*"may I"/s;

/** The bot is an engine of its own, as it would be in another process. */
async function botAsking() {
  const session = { dmScope: 'per-peer', sendPolicy: { requirePermission: true } };
  const bot = await engineWith({ session, ...OPEN_TOOLS }, { ask: async () => undefined });
  await bot.send('hello');
  const app = await launch(bot.state);
  return { bot, app, ask: () => bot.inbound(tool('sessions_send', { sessionKey: MAIN, message: 'may I' })) };
}

test.each([
  ['y', 2],
  ['n', 1],
])("another process's question is answered with %s", async (key, said) => {
  const { bot, app, ask } = await botAsking();
  const turn = ask();
  await app.sees(QUESTION);
  await app.press(key);
  await turn;
  expect(bot.said()).toHaveLength(said);
});

test('a question shows beside a draft without taking its keys, and goes when its turn does', async () => {
  const { bot, app, ask } = await botAsking();
  await app.press('i', 'a draft');
  const turn = ask();
  await app.sees(/1 question waiting/);
  expect(await app.press('y')).toContain('a drafty');
  await bot.act('abort', 'agent:main:dm:111');
  await turn;
  await eventually(() => expect(app.screen()).not.toContain('question waiting'));
  expect(bot.said()).toHaveLength(1);
});
