import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../src/model/limits.ts';
import { cli, cliJson } from '../support/cli.ts';
import { reply, sessionWith, user } from '../support/history.ts';
import { scratch, sessionsDir } from '../support/state.ts';

const SCANS = [[['search', 'zebra']], [['usage']], [['context', '--replay']]];
const call = (usage) => reply('zebra', { usage });

function lowerLimit(name, value) {
  const usual = LIMITS[name];
  LIMITS[name] = value;
  onTestFinished(() => void Object.assign(LIMITS, { [name]: usual }));
}

test.each(SCANS)('%j names the agent that cannot be read, and reads the others', async (words) => {
  const state = sessionWith([user('Hi'), call({ input: 10 })]);
  // Permissions mean nothing to root, but nobody can read a link to itself.
  fs.mkdirSync(path.dirname(sessionsDir(state, 'ops')));
  fs.symlinkSync('sessions', sessionsDir(state, 'ops'));
  const { code, skipped, matches, total, calls } = await cliJson(state, words);
  expect(skipped).toEqual([expect.stringContaining(sessionsDir(state, 'ops'))]);
  expect([code, matches?.length ?? total?.calls ?? calls]).toEqual([0, 1]);
});

test.each(SCANS)('%j says why there is nothing to go through', async (words) => {
  const printed = async (state, ...more) => Object.values(await cli(state, [...words, ...more])).join();
  expect(await printed(path.join(scratch(), 'typo'))).toContain('No state found');
  expect(await printed(sessionWith([]), '--agent', 'nope')).toContain('Agent "nope" has no sessions');
});

test('an impossible token count spoils no total', async () => {
  const state = sessionWith([call({ input: -5, output: 1e308 }), call({ input: 10 })], {}, { totalTokens: -4 });
  expect((await cliJson(state, ['usage'])).total.totalTokens).toBe(10);
  expect((await cliJson(state, ['status'])).tokens.inContext).toBe(0);
});

test.each(['session history', 'session export', 'search'])(
  '%s refuses to make one answer of too much',
  async (command) => {
    lowerLimit('answerChars', 100);
    const state = sessionWith([user('main '.repeat(40))]);
    expect(await cliJson(state, [...command.split(' '), 'main'])).toMatchObject({
      code: 2,
      error: { code: 'too-large' },
    });
  },
);

test('a pattern that takes for ever is stopped', async () => {
  lowerLimit('regexMs', 100);
  const answer = await cliJson(sessionWith([user(`${'a'.repeat(60)}!`)]), ['search', '--regex', '(a+)+$']);
  expect(answer).toMatchObject({ code: 2, error: { code: 'slow-regex' } });
});

test('lines that end in CRLF are exported as lines', async () => {
  expect((await cli(sessionWith([user('one\r\ntwo')]), ['session', 'export', 'main'])).stdout).toContain(
    '> one\n> two',
  );
});
