import { describe, expect, test } from 'vitest';
import { DAY } from '../../src/model/time.ts';
import { cli, cliJson } from '../support/cli.ts';
import { iso, minute, reply, START, sessionWith, toolRound, user } from '../support/history.ts';
import { stateWith } from '../support/state.ts';

const SOON = ['--at', iso(minute(10))];
const CODES = /empty-summary|unexplained-prompt-size/;
const SKELETON = '## Goal\nNo prior history.\n\n## Decisions\n- (none)\n';

const turn = (tokens, fields) => [user('Go on'), reply('Done.', { usage: { input: tokens }, ...fields })];
const compaction = (summary, fields) => ({ type: 'compaction', summary, firstKeptEntryId: 'e2', ...fields });
const wide = (entries) => sessionWith(entries, {}, { contextTokens: 1_000_000 });

const found = async (state, words = SOON) =>
  (await cliJson(state, ['doctor', ...words])).findings.filter(({ code }) => CODES.test(code));
const timeline = async (state, name = 'main') =>
  (await cli(state, ['session', 'show', name, ...SOON])).stdout.split(/Why did it forget|Is the token count/)[1];

describe('a change in the size of the prompt', () => {
  test.each([
    ['a jump', [...turn(20_000), ...turn(90_000)], /grew from 20,000 to 90,000/],
    ['a drop', [...turn(90_000), ...turn(20_000)], /shrank from 90,000 to 20,000/],
    [
      'no drop after a compaction',
      [
        user('x'.repeat(300_000)),
        reply('Read.'),
        ...turn(80_000),
        compaction('A long text was read. '.repeat(9)),
        ...turn(80_100),
      ],
      /did not shrink/,
    ],
  ])('%s that nothing explains is a finding', async (_, entries, message) => {
    expect(await found(wide(entries))).toMatchObject([
      { severity: 'warning', message: expect.stringMatching(message) },
    ]);
    expect(await timeline(wide(entries))).toContain('no record says why');
  });

  test.each([
    ['a long message', [...turn(20_000), user('x'.repeat(280_000)), reply('Read.', { usage: { input: 90_000 } })]],
    ['Chinese text', [...turn(20_000), user('日志'.repeat(35_000)), reply('Read.', { usage: { input: 90_000 } })]],
    [
      'a long result',
      [
        ...turn(20_000),
        user('Read'),
        ...toolRound('c', 'read', {}, 'x'.repeat(200_000)),
        reply('Read.', { usage: { input: 70_000 } }),
      ],
    ],
    ['another model', [...turn(20_000), ...turn(90_000, { model: 'claude-opus-4-6' })]],
    ['a second attempt without tools', [...turn(33_000), reply('Again.', { usage: { input: 8000 } }), ...turn(33_100)]],
    ['a new tool', [...turn(20_000), ...turn(26_000)]],
    ['a rewind', [...turn(20_000), ...turn(20_010), { type: 'leaf', targetId: 'e1' }, ...turn(2000)]],
  ])('%s is no finding', async (_, entries) => {
    expect(await found(wide(entries))).toEqual([]);
  });

  test('gets its recorded reason in Describe', async () => {
    const state = wide([...turn(20_000), ...turn(90_000, { model: 'claude-opus-4-6' })]);
    expect(await timeline(state)).toMatch(/the model changed from .* to claude-opus-4-6: 20,000 → 90,000/s);
  });

  test('is a note after a day, and nothing after a week', async () => {
    const state = wide([...turn(20_000), ...turn(90_000)]);
    expect(await found(state, ['--at', iso(START + 2 * DAY)])).toMatchObject([{ severity: 'info' }]);
    expect(await found(state, ['--at', iso(START + 8 * DAY)])).toEqual([]);
  });
});

describe('a summary', () => {
  const compacted = (summary, tokensBefore, ...later) =>
    wide([...turn(100), ...turn(110), compaction(summary, { tokensBefore }), ...later]);

  test.each([
    ['that is empty', '', 1000, true],
    ['that is a skeleton', SKELETON, 1000, true],
    ['of one line, for a large context', 'They talked.', 150_000, true],
    ['of one line, for a small context', 'They talked.', 1000, false],
    ['of a few Chinese sentences', '婚礼定在十一月十四日，八十位客人，不要鱼。'.repeat(2), 150_000, false],
  ])('%s', async (_, summary, tokensBefore, isFinding) => {
    const codes = (await found(compacted(summary, tokensBefore))).map(({ code }) => code);
    expect(codes).toEqual(isFinding ? ['empty-summary'] : []);
  });

  test('that says nothing is undone by fix, after a yes', async () => {
    const state = compacted(SKELETON, 1000);
    expect((await cli(state, ['fix', '--code', 'empty-summary'])).code).toBe(3);
    expect(await found(state)).toHaveLength(1);
    expect((await cli(state, ['fix', '--code', 'empty-summary', '--yes'])).code).toBe(0);
    const { messages } = await cliJson(state, ['session', 'history', 'main']);
    expect(messages.filter(({ role }) => role).map(({ seen }) => seen)).toEqual(Array(4).fill('whole'));
  });

  test('is not undone by fix once more has been said, as that would be lost', async () => {
    const state = compacted(SKELETON, 1000, ...turn(100));
    await cli(state, ['fix', '--code', 'empty-summary', '--yes']);
    expect(await found(state)).toMatchObject([{ fix: expect.stringContaining('with it what was said since') }]);
  });
});

test('Describe lists each round of pruning once', async () => {
  const marker = (...keys) => ({
    type: 'custom',
    customType: 'openclaw.cache-ttl',
    data: { timestamp: START, prunedToolResults: keys.map((key) => ({ key, mode: 'soft' })) },
  });
  const state = wide([
    ...turn(100),
    marker('a', 'b'),
    ...turn(110),
    marker('a', 'b'),
    ...turn(120),
    marker('a', 'b', 'c'),
  ]);
  expect((await timeline(state)).match(/\d old tool results? trimmed/g)).toEqual([
    '1 old tool result trimmed',
    '2 old tool results trimmed',
  ]);
});

test('a person whose key changed is pointed to their earlier session, and to nobody else', async () => {
  const chat = (updatedAt) => ({ updatedAt, entries: [user('Hello', { timestamp: updatedAt })] });
  const state = stateWith(
    {},
    {
      'agent:main:telegram:direct:7000000101': chat(START - DAY),
      'agent:main:telegram:direct:7000000102': chat(START - DAY),
      'agent:main:discord:direct:7000000101': chat(START - DAY),
      'agent:main:telegram:default:direct:7000000101': chat(START),
    },
  );
  const text = await timeline(state, 'agent:main:telegram:default:direct:7000000101');
  expect(text).toMatch(/until then, this chat wrote to\s+agent:main:telegram:direct:7000000101/);
  expect(text).not.toMatch(/7000000102|discord/);
});
