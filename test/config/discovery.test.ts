import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { discoverPaths } from '../../src/config/discovery.ts';
import { cliJson } from '../support/cli.ts';
import { agentDatabase, runSql, sqliteState } from '../support/sqlite.ts';
import { open, scratch, stateWith, write } from '../support/state.ts';

function homeWith(...directories) {
  const home = scratch();
  for (const name of directories) fs.mkdirSync(path.join(home, name));
  return home;
}

test.each([
  ['.openclaw', ['.openclaw', '.clawdbot', '.clawscope'], {}, {}],
  ['.clawdbot', ['.clawdbot', '.clawscope'], {}, {}],
  ['.clawscope', [], {}, {}],
  ['.openclaw-work', ['.openclaw'], {}, { profile: 'work' }],
  ['.openclaw', ['.clawdbot'], {}, { profile: 'default' }],
  ['from-env', ['.openclaw'], { OPENCLAW_STATE_DIR: '~/from-env' }, {}],
  ['from-flag', ['.openclaw'], { OPENCLAW_STATE_DIR: '~/from-env' }, { stateDir: '~/from-flag' }],
  ['other/.clawscope', ['.openclaw'], { OPENCLAW_HOME: '~/other' }, {}],
])('the state directory is ~/%s given %j, %j and %j', (expected, directories, env, flags) => {
  const home = homeWith(...directories);
  expect(discoverPaths({ env: { HOME: home, ...env }, ...flags }).stateDir).toBe(path.join(home, expected));
});

test('a profile name cannot lead out of the home directory', () => {
  expect(() => discoverPaths({ env: { HOME: scratch() }, profile: '../etc' })).toThrow(/not a profile name/);
});

test('a --config that does not exist is an error, not an empty config', async () => {
  const answer = await cliJson(stateWith(), ['status', '--config', '/nowhere/openclaw.json']);
  expect(answer).toMatchObject({ code: 2, error: { code: 'no-config' } });
});

test('every agent is listed, also under a session.store template', async () => {
  const state = stateWith({ session: { store: 'stores/{agentId}.json' } });
  write(path.join(state, 'stores/main.json'), { 'agent:main:main': { sessionId: 'a', updatedAt: 1 } });
  write(path.join(state, 'stores/ops.json'), { 'agent:ops:main': { sessionId: 'b', updatedAt: 2 } });
  expect((await open(state)).sessions.map(({ key }) => key)).toEqual(['agent:ops:main', 'agent:main:main']);
  expect((await open(state, { agent: 'main' })).sessions.map(({ key }) => key)).toEqual(['agent:main:main']);
});

test.each([
  ['native', {}, {}],
  ['2026.3', { meta: { lastTouchedVersion: '2026.3.13' } }, {}],
  ['2026.5', { meta: { lastTouchedVersion: '2026.5.2' } }, {}],
  ['2026.6', { meta: { lastTouchedVersion: '2026.6.11' } }, {}],
  ['2026.7', { meta: { lastTouchedVersion: '2026.3.13' } }, { sessionStartedAt: 1, systemSent: true }],
  ['2026.3', {}, { skillsSnapshot: { prompt: '' } }],
])('the rules are %s for the config %j and the row %j', async (expected, config, row) => {
  const state = stateWith(config, { 'agent:main:main': row });
  expect((await cliJson(state, ['status'])).rules.profile).toBe(expected);
  expect((await cliJson(state, ['status', '--rules', '2026.9.6'])).rules.profile).toBe('2026.9');
});

test.each([
  ['2026.8', '2026.8.2', undefined],
  ['2026.9', '2026.9.6', '2026.8.2'],
  ['2026.9', '2026.8.2', '2026.9.6'],
  ['2026.8', '2026.8.2', '2026.7.35'],
])('the rules are %s when the database names %s and the config %s', async (expected, named, lastTouchedVersion) => {
  const state = sqliteState();
  write(path.join(state, 'openclaw.json'), { meta: { lastTouchedVersion } });
  for (const agent of ['main', 'ops'])
    await runSql(agentDatabase(state, agent), `UPDATE schema_meta SET app_version = '${named}'`);
  expect((await cliJson(state, ['status'])).rules.profile).toBe(expected);
});
