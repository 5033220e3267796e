import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cli } from '../support/cli.ts';
import { open, scratch, stateWith, write } from '../support/state.ts';

const variable = (name) => `\${${name}}`;

function workIn(directory, dotEnv) {
  write(path.join(directory, '.env'), dotEnv);
  const spy = vi.spyOn(process, 'cwd').mockReturnValue(directory);
  onTestFinished(() => spy.mockRestore());
}

const ignored = ({ problems }) => problems.filter(({ code }) => code === 'ignored-env-line');

test.each([
  'ANTHROPIC_BASE_URL',
  'OPENAI_API_KEY',
  'MY_PROXY_BASE_URL',
  'HTTPS_PROXY',
  'OPENCLAW_GATEWAY_URL',
  'OPENCLAW_INCLUDE_ROOTS',
  'OPENCLAW_CONFIG_PATH',
])("the working directory's %s is ignored, and the operator is told", async (name) => {
  workIn(scratch(), `DATABASE=theirs\nexport ${name}=elsewhere\n`);
  const state = stateWith({ models: { providers: { 'my-proxy': {} } } });
  const { config } = await open(state);
  expect(config.env[name]).toBeUndefined();
  expect(ignored(config)).toMatchObject([{ line: 2, message: expect.stringContaining(name) }]);
  expect((await cli(state, ['session', 'list'])).stderr).toContain(`.env:2: ${name} is ignored`);
});

test.each([
  'models.providers.x.baseUrl',
  'models.providers.x.headers.Host',
  'gateway.remote.url',
  'session.store',
  'agents.defaults.model',
  'agents.defaults.workspace',
  'agents.defaults.compaction.memoryFlush.module',
])('it does not fill %s, even through an include', async (setting) => {
  workIn(scratch(), 'WHERE=elsewhere\n');
  const [section, ...rest] = setting.split('.');
  const state = stateWith({ [section]: { $include: './part.json' } });
  write(
    path.join(state, 'part.json'),
    rest.reduceRight((inner, key) => ({ [key]: inner }), variable('WHERE')),
  );
  const { config } = await open(state);
  expect(config.written(setting)).toBe(variable('WHERE'));
  expect(ignored(config)).toHaveLength(1);
});

test("it fills harmless gaps, and the state's own file wins", async () => {
  workIn(scratch(), 'ONE=stray\nTWO=stray\nOPENCLAW_GATEWAY_TOKEN=stray\n');
  const state = stateWith({ a: variable('ONE'), b: variable('TWO') });
  write(path.join(state, '.env'), 'ONE=own\n');
  const { config } = await open(state);
  expect([config.written('a'), config.written('b'), config.env.OPENCLAW_GATEWAY_TOKEN]).toEqual([
    'own',
    'stray',
    'stray',
  ]);
  expect(ignored(config)).toMatchObject([{ line: 1, message: expect.stringContaining('sets it too') }]);
});

test("inside the state directory the file is the state's own", async () => {
  const state = stateWith();
  workIn(state, 'ANTHROPIC_BASE_URL=http://127.0.0.1:1\n');
  const { config } = await open(state);
  expect([config.env.ANTHROPIC_BASE_URL, ignored(config)]).toEqual(['http://127.0.0.1:1', []]);
});
