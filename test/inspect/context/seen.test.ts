import { describe, expect, test } from 'vitest';
import { HOUR } from '../../../src/model/time.ts';
import { cli, cliJson } from '../../support/cli.ts';
import { iso, minute, reply, START, sessionWith, TWO_LOGS, user } from '../../support/history.ts';
import { sessionsDir, stateWith, transcriptText, write } from '../../support/state.ts';
import { launch } from '../../support/tui.tsx';

const SOON = ['--at', iso(minute(10))];
const SEPTEMBER = ['--rules', '2026.9'];
const PRUNING = { session: { pruning: { mode: 'cache-ttl' } } };

const turns = (...words) => words.flatMap((word) => [user(word), reply(`re ${word}`)]);
const compaction = (firstKeptEntryId, fields) => ({
  type: 'compaction',
  summary: 'So far.',
  firstKeptEntryId,
  ...fields,
});

const history = async (state, words = SOON, name = 'main') =>
  (await cliJson(state, ['session', 'history', name, ...words])).messages.filter(({ role }) => role);
/** Of what people said, in order. */
const marks = async (...given) => (await history(...given)).flatMap(({ role, seen }) => (role === 'user' ? seen : []));

test('what a compaction kept is whole, and what it did not is summarised, since then', async () => {
  const state = sessionWith([...turns('one', 'two'), compaction('e2'), ...turns('three')]);
  expect(await marks(state)).toEqual(['summarised', 'whole', 'whole']);
  expect((await history(state))[0]).toMatchObject({
    seenUntil: START + 4000,
    seenCause: expect.stringMatching(/compaction/),
  });
});

test('a message is dated by the compaction that took it, not by one that kept it', async () => {
  const state = sessionWith([...turns('one', 'two'), compaction('e2'), ...turns('three'), compaction('e5')]);
  const times = (await history(state)).flatMap(({ role, seenUntil }) => (role === 'user' ? [seenUntil] : []));
  expect(times).toEqual([START + 4000, START + 7000, undefined]);
});

test('a result is trimmed only once pruning would really take it', async () => {
  const results = async (state, at) =>
    (await history(state, ['--at', iso(minute(at))])).flatMap(({ role, seen }) => (role === 'toolResult' ? seen : []));
  expect(await results(sessionWith(TWO_LOGS, PRUNING), 10)).toEqual(['trimmed', 'trimmed']);
  expect(await results(sessionWith(TWO_LOGS, PRUNING), 1)).toEqual(['whole', 'whole']);
  expect(await results(sessionWith(TWO_LOGS), 10)).toEqual(['whole', 'whole']);
});

test('a message whose call failed is still sent, joined to the next', async () => {
  const failed = reply('', { content: [], stopReason: 'error' });
  const state = sessionWith([user('one'), failed, ...turns('two')]);
  expect(await marks(state, [...SOON, ...SEPTEMBER])).toEqual(['whole', 'whole']);
});

describe('a reset that is due', () => {
  const idle = { session: { reset: { mode: 'idle', idleMinutes: 60 } } };
  const later = ['--at', iso(START + 2 * HOUR)];
  const five = turns('one', 'two', 'three', 'four', 'five');

  test('takes everything, where the rules carry nothing over', async () => {
    expect(new Set(await marks(sessionWith(five, idle), later))).toEqual(new Set(['gone']));
    expect(new Set(await marks(sessionWith(five, idle)))).toEqual(new Set(['whole']));
  });

  test('leaves the last three turns under the rules of 2026.9, and Context says so', async () => {
    const state = sessionWith(five, idle);
    expect(await marks(state, [...later, ...SEPTEMBER])).toEqual(['gone', 'gone', 'whole', 'whole', 'whole']);
    expect((await cliJson(state, ['context', 'main', ...later, ...SEPTEMBER])).notes.join()).toContain('last 3 turns');
  });
});

describe('what a channel quotes back', () => {
  const chatIn = (key, first = 'one') =>
    stateWith(
      {},
      {
        [key]: { updatedAt: START, entries: [...turns('zero', first, 'b', 'c', 'd'), compaction('e8'), ...turns('e')] },
      },
    );
  const marksIn = (key, first) => marks(chatIn(key, first), [...SOON, ...SEPTEMBER], key);

  test('counts as seen, for the last ten messages of a direct chat in Telegram', async () => {
    expect(await marksIn('agent:main:telegram:direct:7')).toEqual(['summarised', ...Array(5).fill('whole')]);
  });

  test("may reach further back in 2026.7, which keeps the person's side in a store of its own", async () => {
    const key = 'agent:main:telegram:direct:7';
    expect(await marks(chatIn(key), [...SOON, '--rules', '2026.7'], key)).toEqual([
      'unknown',
      ...Array(5).fill('whole'),
    ]);
  });

  test('is trimmed where the quotation is', async () => {
    expect((await marksIn('agent:main:telegram:direct:7', 'long '.repeat(500)))[1]).toBe('trimmed');
  });

  test('cannot be known in a group, whose other talk is in no transcript', async () => {
    expect(await marksIn('agent:main:telegram:group:-7')).toEqual([...Array(4).fill('unknown'), 'whole', 'whole']);
  });
});

test.each([
  ['another program', {}, { agentHarnessId: 'codex' }],
  ['a context engine', { plugins: { slots: { contextEngine: 'lossless' } } }, {}],
])('nothing is claimed where %s builds the requests', async (_, config, row) => {
  const state = sessionWith(turns('one'), config, row);
  expect(await marks(state, [...SOON, ...SEPTEMBER])).toEqual(['unknown']);
  expect(await cliJson(state, ['context', 'main', ...SEPTEMBER])).toMatchObject({ fidelity: 'foreign' });
});

test('search marks a match that was summarised, rewound, or archived', async () => {
  const rewound = { type: 'message', parentId: 'e4', message: user('pin three again') };
  const state = sessionWith(
    [...turns('pin one', 'pin two'), compaction('e2'), ...turns('pin three'), rewound],
    {},
    {
      usageFamilySessionIds: ['older'],
    },
  );
  write(
    `${sessionsDir(state)}/older.jsonl.reset.2026-03-15T09-00-00Z`,
    transcriptText([user('pin zero')], START - HOUR),
  );
  const { matches } = await cliJson(state, ['search', 'pin', ...SOON]);
  const said = matches.flatMap(({ role, snippet, seen }) => (role === 'user' ? [[snippet, seen]] : []));
  expect(Object.fromEntries(said)).toEqual({
    'pin zero': 'gone',
    'pin one': 'summarised',
    'pin two': 'whole',
    'pin three': 'gone',
    'pin three again': 'whole',
  });
});

test("a compaction's divider stands at the cut, and its figure leaves out what was kept", async () => {
  const state = sessionWith([
    ...turns('one', 'two'),
    compaction('e2', { tokensBefore: 50_000 }),
    user('three'),
    reply('re three', { usage: { input: 20_000 } }),
  ]);
  const { stdout } = await cli(state, ['session', 'history', 'main', ...SOON]);
  expect(stdout).toMatch(/re one +summarised\n.*the above was summarised · 30k tokens.*\n.*two\n/);
});

test('History tags what the model lacks, and Enter says since when and why', async () => {
  const state = sessionWith([...turns('one', 'two'), compaction('e2'), ...turns('three')]);
  const app = await launch(state, { at: iso(minute(10)) });
  await app.press('2');
  await app.sees(/one +summarised/);
  expect(app.screen()).not.toMatch(/whole|A compaction put/);
  expect(await app.press('g', 'enter')).toMatch(/summarised since 2026-03-16 09:00: A compaction put/);
});
