import { expect, test } from 'vitest';
import { MAIN } from '../engine/support.ts';
import { cliJson } from '../support/cli.ts';
import { stateWith } from '../support/state.ts';

test('a pointer back past a reset is ignored, as OpenClaw ignores it', async () => {
  const said = (content, more) => ({ type: 'message', message: { role: 'user', content }, ...more });
  const entries = [
    said('one'),
    said('two'),
    { type: 'reset' },
    said('three'),
    { type: 'leaf', targetId: 'e0' },
    said('four', { parentId: 'e0' }),
  ];
  const { messages } = await cliJson(stateWith({}, { [MAIN]: { entries } }), [
    'session',
    'history',
    MAIN,
    '--rules',
    '2026.9',
  ]);
  expect(messages.map(({ text, behindGap }) => behindGap ?? text)).toEqual(['one', 'two', '', 'three', 'four']);
});
