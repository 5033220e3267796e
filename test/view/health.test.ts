import { expect, test } from 'vitest';
import { healthLine } from '../../src/view/health.ts';
import { plainText } from '../../src/view/line.ts';

const NOW = Date.parse('2026-10-01T12:00Z');
const ago = (minutes) => NOW - minutes * 60_000;
const channels = [
  { channel: 'slack', state: 'up' },
  { channel: 'telegram', state: 'stopped', since: ago(4) },
];
const health = {
  gateway: { state: 'up', since: ago(185), channels },
  failing: 2,
  spentToday: { dollars: 3.1, isPartial: false },
};
const shown = (changes, width = 200) => plainText(healthLine({ ...health, ...changes }, NOW, width));

test('the good news goes first when there is no room', () => {
  expect([200, 70, 50, 40].map((width) => shown({}, width))).toEqual([
    'gateway ● 3h · telegram ✗ stopped 4m · slack ● · 2 failing · today $3.10',
    'gateway ● 3h · telegram ✗ stopped 4m · 2 failing · today $3.10',
    'gateway ● 3h · telegram ✗ stopped 4m · 2 failing',
    'gateway ● · telegram ✗ · 2 failing',
  ]);
});

test('what a lost gateway last said is kept, and marked', () => {
  const gateway = { state: 'absent', wasUp: true, since: ago(2), channels, channelDoubt: { readAt: ago(3) } };
  expect(shown({ gateway })).toContain('gateway ✗ down 2m · telegram ✗ stopped 4m · slack ● (stale 3m)');
});

test('channels that could not be asked about do not look well', () => {
  expect(shown({ gateway: { state: 'up', channelDoubt: { why: 'No answer.' } } })).toContain('channels ?');
});

test('native state has no gateway to speak of', () => {
  expect(shown({ gateway: undefined, failing: 0, spentToday: { dollars: 1, isPartial: true } })).toBe('today ≥$1.00');
});
