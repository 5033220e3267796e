import { expect, test } from 'vitest';
import { admit } from '../../src/rules/admission.ts';
import { cli, cliJson } from '../support/cli.ts';
import { JULY } from '../support/doctor.ts';
import { stateWith, write } from '../support/state.ts';

const ROOM = { chatType: 'group', peerId: '-5' };

test.each([
  [{ enabled: true }, {}, 'pairing', 'dmPolicy'],
  [{ enabled: true }, { approved: ['7'] }, 'allow', 'dmPolicy'],
  [{ enabled: true }, { approved: undefined }, 'unknown', 'dmPolicy'],
  [{ enabled: false }, {}, 'deny', 'enabled'],
  [{ dmPolicy: 'disabled', allowFrom: ['7'] }, {}, 'deny', 'dmPolicy'],
  [{ dmPolicy: 'allowlist', allowFrom: ['tg:7'] }, {}, 'allow', 'allowFrom'],
  [{ dmPolicy: 'allowlist', allowFrom: ['77'] }, { approved: ['7'] }, 'deny', 'allowFrom'],
  [{ dmPolicy: 'allowlist', allowFrom: ['accessGroup:ops'] }, {}, 'unknown', 'allowFrom'],
  [{ dmPolicy: 'open', allowFrom: ['*'] }, {}, 'allow', 'allowFrom'],
  [
    { allowFrom: ['7'], accounts: { work: { dmPolicy: 'disabled' } } },
    { accountId: 'work' },
    'deny',
    'accounts.work.dmPolicy',
  ],
  [{ groupPolicy: 'disabled', groups: { '*': {} } }, ROOM, 'deny', 'groupPolicy'],
  [{ enabled: true }, ROOM, 'deny', 'groups'],
  [{ groupPolicy: 'open', groups: { '-6': {} } }, ROOM, 'deny', 'groups'],
  [{ groupPolicy: 'open' }, ROOM, 'mention', 'groups.-5.requireMention'],
  [{ groups: { '*': { requireMention: false } } }, ROOM, 'allow', 'groups.*.requireMention'],
  [
    { groups: { '*': { requireMention: false }, '-5': { requireMention: true } } },
    ROOM,
    'mention',
    'groups.-5.requireMention',
  ],
  [{ groups: { '-5': {} }, allowFrom: ['8'] }, { ...ROOM, senderId: '7' }, 'deny', 'allowFrom'],
  [
    { groups: { '-5': {} }, allowFrom: ['8'], groupAllowFrom: ['7'] },
    { ...ROOM, senderId: '7' },
    'mention',
    'groups.-5.requireMention',
  ],
])('%j and %j: %s', (telegram, more, decision, setting) => {
  const sender = { channel: 'telegram', peerId: '7', chatType: 'direct', approved: [], ...more };
  expect(admit(sender, { channels: { telegram } })).toMatchObject({
    decision,
    setting: `channels.telegram.${setting}`,
  });
});

test("a plugin's defaults are not guessed", () => {
  const sender = { channel: 'acme', peerId: '7', chatType: 'direct', approved: [] };
  expect(admit(sender, { channels: { acme: { token: 't' } } }).decision).toBe('unknown');
});

test('route promises no session to a sender who is refused, and knows who was approved', async () => {
  const state = stateWith({ ...JULY, channels: { telegram: { enabled: true } } });
  const words = ['route', '--channel', 'telegram', '--peer', '7'];
  expect((await cli(state, words)).stdout).toMatch(/not let in until paired.*no session/s);
  write(`${state}/credentials/telegram-default-allowFrom.json`, { allowFrom: ['7'] });
  expect((await cliJson(state, words)).admission.decision).toBe('allow');
});
