import { expect, test } from 'vitest';
import { Alarms, isUrgent } from '../../src/doctor/alarms.ts';

const failed = (message = 'The turn failed 1m ago.') => ({
  code: 'turn-failed',
  severity: 'warning',
  sessionKey: 'agent:main:main',
  message,
  fix: '',
});

/** Looks once a second, and gives each event as `second event`. */
function watched(seconds, findingsAt, isOpen = () => false) {
  const alarms = new Alarms();
  return Array.from({ length: seconds }, (_, second) =>
    alarms.update(findingsAt(second), second * 1000, () => isOpen(second)).map(({ event }) => `${second} ${event}`),
  ).flat();
}

test('a break and its end are told once each, whatever its message says meanwhile', () => {
  const findingsAt = (second) => (second >= 3 && second < 20 ? [failed(`It failed ${second}s ago.`)] : []);
  expect(watched(60, findingsAt)).toEqual(['3 raised', '25 cleared']);
});

test('a check that flaps quickly is one break', () => {
  expect(watched(120, (second) => (second < 99 && second % 4 < 2 ? [failed()] : []))).toEqual([
    '0 raised',
    '103 cleared',
  ]);
});

test('one that flaps slowly soon has to stay away for longer than it does', () => {
  const events = watched(3600, (second) => (second < 3000 && second % 60 < 30 ? [failed()] : []));
  expect(events).toEqual(['0 raised', '35 cleared', '60 raised', '105 cleared', '120 raised', '3015 cleared']);
});

test('what cannot be seen has not recovered', () => {
  const events = watched(
    100,
    (second) => (second < 2 ? [failed()] : []),
    (second) => second < 50,
  );
  expect(events).toEqual(['0 raised', '55 cleared']);
});

test('two faults of one kind are told apart by their subject, or in one file by their words', () => {
  const channel = (subject) => ({ code: 'channel-down', severity: 'error', subject, message: 'Down.' });
  const setting = (message) => ({ code: 'invalid-config', severity: 'error', file: 'openclaw.json', message });
  const findings = [channel('telegram'), channel('slack'), setting('ttl is wrong.'), setting('mode is wrong.')];
  expect(new Alarms().update(findings, 0, () => false)).toHaveLength(4);
});

test('what has ended is forgotten', () => {
  const alarms = new Alarms();
  for (let minute = 0; minute < 2000; minute++)
    alarms.update([{ ...failed(), sessionKey: `cron:${minute}` }], minute * 60_000, () => false);
  expect(alarms.tracked.size).toBeLessThan(40);
});

test('the bell is for a new error or outage, and not for what was there at the start', () => {
  const alarms = new Alarms();
  const ringsFor = (...findings) => alarms.update(findings, 0, () => false).some(isUrgent);
  expect(ringsFor({ code: 'corrupt-store', severity: 'error' })).toBe(false);
  expect(ringsFor({ code: 'suspect-link', severity: 'warning' })).toBe(false);
  expect(ringsFor(failed())).toBe(true);
  expect(ringsFor(failed())).toBe(false);
  expect(ringsFor({ code: 'cross-talk', severity: 'error' })).toBe(true);
});
