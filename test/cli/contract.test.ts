// What scripts rely on. Names may be added here, and none may go.
import path from 'node:path';
import { expect, test } from 'vitest';
import { buildProgram, COMMANDS } from '../../src/cli/program.ts';
import { cli, cliJson } from '../support/cli.ts';
import { copyFixture, scratch, stateWith, write } from '../support/state.ts';

const FLAGS = {
  '': 'state-dir profile dev config agent rules set at json yes read-only gateway',
  demo: '',
  init: '',
  'session list': 'kind active limit',
  'session show': '',
  'session history': 'limit follow full',
  'session send': 'no-wait deliver',
  'session spawn': 'kind name parent',
  'session new': '',
  'session reset': '',
  'session compact': 'extractive',
  'session abort': '',
  'session end': '',
  'session fork': 'turn',
  'session export': 'format no-redact',
  inbound: 'channel peer name chat-type account thread guild team cron hook node no-wait',
  context: 'pruning message window turn request replay',
  prune: 'window idle',
  route: 'channel peer chat-type account thread guild team all acknowledge',
  queue: '',
  doctor: '',
  status: 'sessions deep',
  logs: 'follow session',
  search: 'regex',
  usage: 'by',
};

test.each(Object.entries(FLAGS))('"clawscope %s" keeps its flags, and its help has an example', async (name, flags) => {
  const { code, stdout } = await cli(undefined, [...name.split(' ').filter(Boolean), '--help']);
  expect(code).toBe(0);
  expect(flags.split(' ').filter((flag) => flag && !stdout.includes(`--${flag} `))).toEqual([]);
  expect(stdout).toMatch(/Examples:\n +.*clawscope/);
});

test('every example in the help is a command line that parses', async () => {
  const ran = [];
  const examples = COMMANDS.flatMap((spec) => spec.examples.map((example) => ({ spec, example })));
  for (const { example } of examples) {
    const words = example.split(/ [|<>]+ /)[0].match(/(?:"[^"]*"|'[^']*'|\S)+/g);
    const program = buildProgram(process, async (spec) => void ran.push(spec));
    await program.parseAsync(
      words.map((word) => word.replace(/^(["'])(.*)\1$/, '$2')),
      { from: 'user' },
    );
  }
  expect(ran).toEqual(examples.map(({ spec }) => spec));
});

const ALICE = 'agent:main:direct:alice';
const SUMMARY = 'key agentId sessionId kind state label updatedAt totalTokens contextTokens';
const under = (parent, names) =>
  names
    .split(' ')
    .map((name) => `${parent}.${name}`)
    .join(' ');

function expectFields(answer, fields) {
  for (const field of `schemaVersion ${fields}`.split(' ')) expect(answer).toHaveProperty(field);
}

test.each([
  ['session list', under('sessions.0', SUMMARY)],
  ['sessions list', 'sessions'],
  [`session show ${ALICE}`, `${under('session', `${SUMMARY} compactionCount`)} reset.stale sendPolicy.decision`],
  [`session history ${ALICE}`, under('messages.0', 'role text timestamp sender')],
  [
    `context ${ALICE}`,
    `fidelity before after ${under('gates.0', 'name passed detail')} ${under('messages.0', 'role action reason charsBefore charsAfter')}`,
  ],
  [`context ${ALICE} --request`, 'messages.0.role'],
  ['route --channel telegram --peer 1', 'agentId sessionKey steps.0'],
  ['queue', 'observable sessions'],
  ['doctor', under('findings.0', 'code severity message fix')],
  ['status --sessions --deep', 'rules.profile storage writes sessions findings'],
  ['search deploy', under('matches.0', 'sessionKey snippet')],
  ['session show nobody', under('error', 'code message hint')],
])('the JSON of "%s" keeps its fields', async (command, fields) => {
  expectFields(await cliJson(copyFixture('states/2026.3.13'), command.split(' ')), fields);
});

test('the JSON of writes, of the queue, of the log and of prune keeps its fields', async () => {
  const state = stateWith();
  const json = (command) => cliJson(state, command.split(' '));
  expectFields(await json('session spawn --kind group --name triage'), 'sessionKey sessionId');
  for (const action of ['new', 'reset', 'abort', 'end'])
    expectFields(await json(`session ${action} triage`), 'sessionKey sessionId');
  expectFields(await json('session send main /status'), 'sessionKey status reply');
  expectFields(await json('inbound --channel telegram --peer 1 /new'), 'sessionKey status');
  expectFields(await json('queue triage'), `observable ${under('sessions.0', 'key mode running waiting')}`);
  const [event] = (await cli(state, ['logs', '--json'])).stdout.split('\n');
  expectFields(JSON.parse(event), 'ts trace_id event sessionKey from');
  const file = write(path.join(scratch(), 'messages.json'), [{ role: 'user', content: 'hello' }]);
  expectFields(await cliJson(state, ['prune', file, '--window', '1000']), 'messages.0.action');
});

test.each([
  [0, 'session list'],
  [1, 'doctor'],
  [2, 'session list --limit many'],
  [2, 'session list --at someday'],
  [3, `session reset ${ALICE}`],
  [3, `session reset ${ALICE} --yes --read-only`],
  [4, 'session show nobody'],
])('the exit code is %i for "%s"', async (code, command) => {
  expect((await cli(copyFixture('states/2026.3.13'), command.split(' '))).code).toBe(code);
});
