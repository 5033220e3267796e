import path from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/model/limits.ts';
import { cli, cliJson } from '../support/cli.ts';
import { isolatedEnv, open, scratch, stateWith, write } from '../support/state.ts';

const ROWS = { 'agent:main:main': { updatedAt: 1 } };

async function configOf(text, files = {}, options = {}) {
  const state = stateWith(text, ROWS);
  for (const [name, content] of Object.entries(files)) write(path.join(state, name), content);
  const { config, sessions } = await open(state, options);
  expect(sessions, 'no config hides a session').toHaveLength(1);
  return config;
}

test('a setting remembers its file and line through an include', async () => {
  const config = await configOf('{\n  // chats\n  session: { $include: "./session.json5", mainKey: "home" },\n}', {
    'session.json5': '{\n\n  dmScope: "per-peer",\n  mainKey: "overridden",\n}',
  });
  expect(config.settings.session).toMatchObject({ dmScope: 'per-peer', mainKey: 'home' });
  expect(config.locate('session.dmScope')).toEqual({ file: expect.stringMatching(/session\.json5$/), line: 3 });
  expect(config.locate('session.mainKey')).toEqual({ file: expect.stringMatching(/openclaw\.json$/), line: 3 });
});

test('variables come from the environment, then from .env, and can be escaped', async () => {
  const variable = (name) => `\${${name}}`;
  const config = await configOf(
    { a: variable('ONE'), b: variable('TWO'), c: `$${variable('ONE')}`, d: variable('UNSET') },
    { '.env': 'ONE=file\nTWO=file\n' },
    { env: isolatedEnv({ ONE: 'process' }) },
  );
  expect(['a', 'b', 'c'].map(config.written)).toEqual(['process', 'file', variable('ONE')]);
  expect(config.problems).toMatchObject([{ code: 'unset-variable', message: expect.stringContaining('UNSET') }]);
});

test('one bad value costs one setting, and is named with its line', async () => {
  const config = await configOf('{ session: {\n dmScope: "per-peer",\n reset: { mode: "daily", atHour: 99 } } }');
  expect(config.settings.session).toMatchObject({ dmScope: 'per-peer', reset: { mode: 'daily' } });
  expect(config.settings.session.reset.atHour).toBeUndefined();
  expect(config.problems).toMatchObject([{ code: 'invalid-config', line: 3 }]);
});

test('keys of other parts of OpenClaw pass without a word', async () => {
  const config = await configOf({ plugins: { anything: [1] }, browser: { enabled: true } });
  expect(config.problems).toEqual([]);
});

test.each([
  ['broken syntax', '{\n  session: {\n    dmScope: per-peer\n}', /does not parse/, 3],
  ['an array', '[]', /not an object/, 1],
  ['a missing include', '{\n$include: "./gone.json" }', /does not exist/, 2],
  ['an include of itself', '{ $include: "./openclaw.json" }', /includes itself/, 1],
  ['too much nesting', `{a:${'['.repeat(5000)}${']'.repeat(5000)}}`, /nests over 64/, undefined],
  ['too many bytes', `{a:"${'x'.repeat(LIMITS.configFileBytes)}"}`, /over 2 MiB/, undefined],
])('a config with %s is reported', async (_, text, message, line) => {
  const [problem] = (await configOf(text)).problems;
  expect(problem).toMatchObject({ code: 'invalid-config', message: expect.stringMatching(message) });
  expect(problem.line).toBe(line);
});

test("an include outside the config's directory is refused", async () => {
  const outside = write(path.join(scratch(), 'other.json'), { dmScope: 'per-peer' });
  const config = await configOf({ session: { $include: outside } });
  expect(config.settings.session?.dmScope).toBeUndefined();
  expect(config.problems[0].message).toMatch(/outside/);
});

test('--set changes the answer, and a malformed one is bad usage', async () => {
  const route = ['route', '--channel', 'telegram', '--peer', '42'];
  const state = stateWith();
  expect((await cliJson(state, route)).sessionKey).toBe('agent:main:telegram:dm:42');
  expect((await cliJson(state, [...route, '--set', 'session.dmScope="per-peer"'])).sessionKey).toBe('agent:main:dm:42');
  expect((await cliJson(state, [...route, '--set', 'no-value'])).code).toBe(2);
});

test('a mistyped section gets a suggestion, and the sections of others pass', async () => {
  const agents = { defaults: { contextPrunning: {}, contextTokens: 9000 } };
  const { problems } = await configOf({ sesion: {}, agents, hooks: {}, secrets: {}, version: 1 });
  expect(problems.map(({ fix }) => fix)).toEqual(['Did you mean "session"?', 'Did you mean "contextPruning"?']);
  const { code, stdout, stderr } = await cli(stateWith(), ['route', '--all', '--set', 'sesion.dmScope=per-peer']);
  expect([code, stdout + stderr]).toEqual([2, expect.stringContaining('Did you mean "session"?')]);
});

test("the config's secrets are masked wherever they turn up", async () => {
  const token = 'correct-horse-battery';
  const entries = [{ role: 'user', content: `my token is ${token}` }];
  const state = stateWith({ gateway: { auth: { token } } }, { 'agent:main:main': { entries, label: token } });
  for (const words of [
    ['session', 'list'],
    ['session', 'history', 'main'],
  ]) {
    for (const format of [[], ['--json']]) {
      const { stdout } = await cli(state, [...words, ...format]);
      expect(stdout).toContain('[redacted]');
      expect(stdout).not.toContain(token);
    }
  }
});

test('an include may lie under a root that the environment names, with ~ for the home', async () => {
  const env = isolatedEnv({ OPENCLAW_INCLUDE_ROOTS: '~/shared' });
  const file = write(path.join(env.HOME, 'shared/session.json5'), { mainKey: 'home' });
  expect((await configOf({ session: { $include: file } }, {}, { env })).settings.session.mainKey).toBe('home');
});
