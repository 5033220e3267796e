import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { cliJson } from '../../support/cli.ts';
import { vectorCases } from '../../support/rules.ts';
import { stateWith } from '../../support/state.ts';

function expandRecipe(_key, value) {
  if (typeof value?.repeat === 'string') return value.repeat.repeat(value.times);
  return !Array.isArray(value) && Array.isArray(value?.concat) ? value.concat.join('') : value;
}

const digest = (text) => createHash('sha256').update(text).digest('hex');

test.each(vectorCases('pruning'))('prunes $id as $release did', async (vector) => {
  const { settings, contextWindowTokens, sinceCacheTouchMs, release, expected } = vector;
  const idle = sinceCacheTouchMs === undefined ? [] : ['--idle', `${sinceCacheTouchMs ?? 'never'}`];
  const { messages } = await cliJson(
    stateWith({ agents: { defaults: { contextPruning: settings } } }),
    ['prune', '-', '--window', `${contextWindowTokens}`, '--rules', release, ...idle],
    { input: JSON.stringify(JSON.parse(JSON.stringify(vector.messages), expandRecipe)) },
  );
  const outcomes = messages.map(({ action, text }) =>
    action === 'kept' ? action : { action, chars: text.length, sha256: digest(text) },
  );
  expect(outcomes).toEqual(expected);
});
