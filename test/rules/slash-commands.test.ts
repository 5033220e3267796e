import { expect, test } from 'vitest';
import { isHalfTyped, offeredCommands, parseSlashCommand } from '../../src/rules/slash-commands.ts';

test.each([
  ['/stop the deploy', { name: 'stop' }],
  ['/STOP', { name: 'stop' }],
  ['/send allow', { name: 'send', patch: { sendPolicy: 'allow' } }],
  ['/send: OFF', { name: 'send', patch: { sendPolicy: 'deny' } }],
  ['/send inherit', { name: 'send', patch: { sendPolicy: undefined } }],
  ['/new hello', { name: 'reset', trigger: '/new', rest: 'hello' }],
  ['/compact: keep\nthe dates', { name: 'compact', instructions: 'keep\nthe dates' }],
  ['/queue steer cap:3', { name: 'queue', patch: { queueMode: 'steer', queueCap: 3 } }],
  ['/status of the deploy', undefined],
  ['/stopwatch', undefined],
  ['/etc/hosts is broken', undefined],
])('%j', (text, command) => expect(parseSlashCommand(text, {})).toEqual(command));

test('a word that is not known is a mistake, which a gateway may still take', () => {
  expect(parseSlashCommand('/queue sideways', {}).mistake.message).toContain('sideways');
  expect(parseSlashCommand('/send constructor', {}).mistake.code).toBe('bad-command');
});

test('only the operator has /send, and /new when the config names other triggers', () => {
  const settings = { session: { resetTriggers: ['/fresh'] } };
  for (const text of ['/send on', '/new']) {
    expect(parseSlashCommand(text, settings, true)).toBeDefined();
    expect(parseSlashCommand(text, settings, false)).toBeUndefined();
  }
});

test('every command that is offered parses, and the start of one is a slip', () => {
  const offered = ['/', '/send ', '/queue '].flatMap((typed) => offeredCommands(typed, {}));
  expect(offered.length).toBeGreaterThan(10);
  for (const { value } of offered) expect(parseSlashCommand(value, {})).not.toHaveProperty('mistake');
  expect(['/sto', '/stop', '/zebra'].map((text) => isHalfTyped(text, {}))).toEqual([true, false, false]);
});
