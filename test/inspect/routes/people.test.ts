import { describe, expect, test } from 'vitest';
import { compareNames } from '../../../src/rules/names.ts';
import { cli, cliJson } from '../../support/cli.ts';
import { ana, ben, enveloped, findingsIn, JULY, linking, MARCH, WRONG_LINK } from '../../support/doctor.ts';
import { sessionsDir, stateWith, transcriptText, write } from '../../support/state.ts';

const MAIN = 'agent:main:main';
const from = (id, name) => ({ role: 'user', content: enveloped(id, name, 'hello') });

test.each([
  ['财务部 王芳', '财务部 李强', 'different'],
  ['财务部王芳', '财务部李强', 'different'],
  ['Alice Chen', 'Bob Chen', 'different'],
  ['Alice | Acme', 'Bob | Acme', 'different'],
  ['王伟', '王 伟', 'same'],
  ['财务部王芳', '王芳', 'same'],
  ['Carol Diaz', 'ＣＡＲＯＬ 🌸', 'same'],
  ['Chen Alice', 'Alice Chen', 'same'],
  ['Ana R.', 'Ana Reyes', 'same'],
  ['alicechen', 'Alice Chen', 'same'],
  ['Dan', 'Dana', 'alike'],
  ['José', 'Jose', 'alike'],
])('%s and %s are %s', (one, other, likeness) => {
  expect([compareNames([one], [other]), compareNames([other], [one])]).toEqual([likeness, likeness]);
});

test('a bare surname does not join a family', async () => {
  const entries = [from('1', 'Chen'), from('2', 'Alice Chen'), from('3', 'Bob Chen')];
  const state = stateWith(linking({ chen: ['1', '2', '3'] }), { 'agent:main:direct:chen': { entries } });
  expect(await findingsIn(state)).toContainEqual(
    expect.objectContaining({ code: 'suspect-link', severity: 'warning' }),
  );
});

describe('the advice on a wrong link', () => {
  test.each([
    ['per-peer', 'agent:main:direct:ana', 1],
    ['main', MAIN, 2],
  ])('under dmScope %s parts the two in the simulator, and needs all its changes', async (dmScope, key, count) => {
    const config = linking(WRONG_LINK.session.identityLinks, dmScope);
    const state = stateWith(config, { [key]: { entries: [ana('one'), ben('two')] } });
    const { remedy } = await cliJson(state, ['route', key]);
    const set = remedy.changes.flatMap(({ path, value }) => ['--set', `${path.join('.')}=${JSON.stringify(value)}`]);
    const { routes } = await cliJson(state, ['route', '--all', ...set]);
    expect(new Set(routes.map(({ sessionKey }) => sessionKey)).size).toBe(2);
    expect(remedy.changes).toHaveLength(count);
    expect(remedy.fix).toContain('MEMORY.md');
    expect(remedy.snippet.match(/session:/g)).toHaveLength(1);
    expect((await findingsIn(state)).find(({ code }) => code === 'suspect-link').snippet).toBe(remedy.snippet);
  });

  test('still stands after a reset that archives the transcript', async () => {
    const key = 'agent:main:direct:ana';
    const state = stateWith(WRONG_LINK, { [key]: { entries: [] } });
    const archived = transcriptText([ana('one'), ben('two')]).replace(
      '"id":"header"',
      `"id":"old","sessionKey":"${key}"`,
    );
    write(`${sessionsDir(state)}/old.jsonl.reset.2026-03-16T08-00-00.000Z`, archived);
    expect((await findingsIn(state)).map(({ code }) => code)).toContain('suspect-link');
  });

  test('still stands after a reset that stays in the transcript', async () => {
    const entries = [ana('one'), ben('two'), { type: 'reset' }];
    const state = stateWith(WRONG_LINK, { 'agent:main:direct:ana': { entries } });
    expect((await findingsIn(state)).map(({ code }) => code)).toContain('suspect-link');
    expect((await cli(state, ['route', 'ana'])).stdout).toMatch(/since the reset, but the link.*before the reset Ana/s);
  });
});

test.each([
  ['the row', {}, { origin: { provider: 'dingtalk', from: 'dingtalk:7000000102', chatType: 'direct' } }, 'dingtalk'],
  ['an allow list', { channels: { telegram: { enabled: true }, qq: { allowFrom: ['7000000101'] } } }, {}, 'qq'],
  ['the only channel there is', { channels: { dingtalk: { enabled: true } } }, {}, 'dingtalk'],
  ['its shape, failing those', {}, {}, 'telegram'],
])("an id's channel comes from %s", async (_, config, row, channel) => {
  const state = stateWith({ ...MARCH, ...config }, { [MAIN]: { ...row, entries: [ana('hi')] } });
  expect((await cliJson(state, ['route', 'main'])).senders).toMatchObject([{ channel }]);
  expect((await cliJson(state, ['session', 'history', 'main'])).messages).toMatchObject([{ sender: { channel } }]);
});

describe('a person names a session', () => {
  const origin = { provider: 'telegram', from: 'telegram:9', chatType: 'direct', label: 'Ben Ito id:9' };
  const state = () =>
    stateWith(MARCH, {
      [MAIN]: { entries: [ben('one'), ana('two'), ana('three'), from('7000000103', '王 小明')] },
      'agent:main:direct:9': { origin },
      'agent:main:slack:group:g': { entries: [ana('hi'), from('U0000001', 'Zoe')] },
    });
  test.each([
    ['okafor', MAIN],
    ['Ana Reyes', MAIN],
    ['小明', MAIN],
    ['12025550143', MAIN],
    ['telegram:7000000101', MAIN],
    ['Ben Ito', 'agent:main:direct:9'],
    ['zoe', 'agent:main:slack:group:g'],
  ])('%s', async (name, key) => {
    expect((await cliJson(state(), ['session', 'show', name])).session.key).toBe(key);
  });

  test('two people with the name are listed, and half a name is nobody', async () => {
    expect(await cli(state(), ['session', 'show', 'ben'])).toMatchObject({ code: 2, stderr: /Ben Ito/ });
    expect((await cli(state(), ['session', 'show', 'oka'])).code).toBe(4);
  });

  test('search finds a name once in each transcript, and in a row where only that has it', async () => {
    const keysOf = async (directory, text) =>
      (await cliJson(directory, ['search', text])).matches.map((one) => one.sessionKey);
    expect(await keysOf(state(), 'reyes')).toEqual([MAIN, 'agent:main:slack:group:g']);
    expect(await keysOf(stateWith(JULY, { [MAIN]: { origin } }), 'ben ito')).toEqual([MAIN]);
  });
});
