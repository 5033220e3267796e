import { expect, test } from 'vitest';
import { PERSON_TONES } from '../../../src/view/line.ts';
import { personTone } from '../../../src/view/people.ts';
import { cli, cliJson } from '../../support/cli.ts';
import { ana, ben, MARCH, reply } from '../../support/doctor.ts';
import { stateWith } from '../../support/state.ts';
import { answers, asks, fails, gatewayState, keyOf, NOW } from '../../support/trouble.ts';
import { launch } from '../../support/tui.tsx';

/** What a gateway leaves on the row once the operator or a sub-agent has written. */
const OVERWRITTEN = { label: 'clawscope', provider: 'webchat', chatType: 'direct', from: 'telegram:1002' };

test('a chat keeps its name after its row has been overwritten', async () => {
  const entries = [asks(1002, 'hello', 10), answers('hi', 12), asks(1002, 'again', 20), fails('500 boom', 22)];
  const state = await gatewayState({ chats: { 1002: { origin: OVERWRITTEN, entries } } });
  for (const words of [['session', 'list'], ['usage'], ['doctor'], ['search', 'hello']])
    expect((await cli(state, [...words, ...NOW])).stdout).toMatch(/王伟.*direct:1002|direct:1002 王伟/);
  expect((await cli(state, ['session', 'reset', keyOf(1002)])).stderr).toContain(`Reset 王伟 (${keyOf(1002)})`);
  const app = await launch(state);
  await app.sees(/^> . 王伟/m);
  expect(await app.press('X')).toContain(`Reset 王伟 (${keyOf(1002)})?`);
});

test('a question about a shared session names everyone whom it hits', async () => {
  const state = stateWith(MARCH, { 'agent:main:main': { entries: [ana('hi'), reply('hi'), ben('hi'), reply('hi')] } });
  const { stderr } = await cli(state, ['session', 'reset', 'main']);
  expect(stderr).toMatch(/Reset (Ana Reyes, Ben Okafor|Ben Okafor, Ana Reyes) \(agent:main:main\)/);
});

test('people in one session get colours of their own, and keep them', () => {
  const ids = PERSON_TONES.map((_, index) => `${1000 + index * PERSON_TONES.length}`);
  const tones = ids.map((id) => personTone(id, 'one session'));
  expect(new Set(tones).size).toBe(PERSON_TONES.length);
  expect(ids.toReversed().map((id) => personTone(id, 'one session'))).toEqual(tones.toReversed());
});

test('a name is found in either order, and text in either width', async () => {
  const origin = { provider: 'telegram', chatType: 'direct', from: 'telegram:1001', label: '娜 李' };
  const entries = [asks(1001, 'ＡＰＩ　文档', 10), answers('See v2.', 12)];
  const state = await gatewayState({ chats: { 1001: { origin, entries }, 1003: [asks(1003, 'hi', 10)] } });
  expect((await cliJson(state, ['session', 'show', '李娜'])).session.key).toBe(keyOf(1001));
  for (const sought of ['api 文档', 'Ｖ２']) expect((await cliJson(state, ['search', sought])).matches).toHaveLength(1);
  const app = await launch(state);
  expect(await app.press('/', '李娜', 'enter')).toMatch(/1 of 2 match[\s\S]*> . 娜 李/);
  expect(await app.press('2', '/', 'api', 'enter')).not.toContain('No older match');
});
