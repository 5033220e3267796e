import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { controlOn } from '../../support/control.ts';
import { fingerprint, scratch, stateWith, write } from '../../support/state.ts';

const setting = (name, value) => ({ path: name.split('.'), value });
const configure = (...changes) => ({ action: 'configure', changes });
const read = (state, name) => fs.readFileSync(path.join(state, name), 'utf8');

test('a setting changes in the file that it is included from, after a diff, with a backup', async () => {
  const state = scratch();
  const included =
    "\uFEFF{\r\n  identityLinks: { al: [\r\n    'telegram:1', // hers\r\n    'whatsapp:2',\r\n  ] },\r\n}\r\n";
  write(path.join(state, 'openclaw.json'), '{ session: { $include: "./session.json5" } } // top');
  fs.chmodSync(write(path.join(state, 'session.json5'), included), 0o640);
  const { controller, propose, look } = await controlOn(state);
  const change = configure(setting('session.identityLinks.al', ['telegram:1']), setting('session.dmScope', 'per-peer'));
  const before = fingerprint(state);
  const proposal = await propose(change);
  expect(proposal.needsConfirmation).toBe(true);
  expect(proposal.diff.filter((line) => !line.startsWith('@'))).toEqual([
    '-session.identityLinks.al: ["telegram:1","whatsapp:2"]',
    '+session.identityLinks.al: ["telegram:1"]',
    '+session.dmScope: "per-peer"',
  ]);
  expect(fingerprint(state)).toEqual(before);

  await controller.perform(proposal);
  expect(read(state, 'session.json5')).toBe(
    '\uFEFF{\r\n  identityLinks: { al: [\r\n    \'telegram:1\', // hers\r\n  ] },\r\n  dmScope: "per-peer",\r\n}\r\n',
  );
  expect(fs.statSync(path.join(state, 'session.json5')).mode & 0o777).toBe(0o640);
  expect(fingerprint(state)['openclaw.json']).toBe(before['openclaw.json']);
  expect(
    read(
      state,
      fs.readdirSync(state).find((name) => name.includes('.bak.')),
    ),
  ).toBe(included);
  expect((await look()).config.settings.session.dmScope).toBe('per-peer');
  expect((await propose(change)).isNeedless).toBe(true);
});

test('the diff shows the settings that change, and nothing else of their line', async () => {
  const { propose } = await controlOn(stateWith('{ env: { DB_PASS: "hunter-two" }, session: { dmScope: "main" } }'));
  const { diff } = await propose(configure(setting('session.dmScope', 'per-peer')));
  expect(diff.slice(1)).toEqual(['-session.dmScope: "main"', '+session.dmScope: "per-peer"']);
});

test('an edit keeps the owner, group, mode and other names of the config', async () => {
  const state = scratch();
  const real = write(path.join(scratch(), 'real.json'), '{ session: { dmScope: "main" } }');
  const otherName = `${real}.also`;
  fs.symlinkSync(real, path.join(state, 'openclaw.json'));
  if (process.geteuid?.() === 0) fs.chownSync(real, 1234, 5678);
  fs.chmodSync(real, 0o660);
  const { uid, gid, mode } = fs.statSync(real);
  const { perform } = await controlOn(state);

  await perform(configure(setting('session.dmScope', 'per-peer')));
  expect(fs.statSync(real)).toMatchObject({ uid, gid, mode });
  fs.linkSync(real, otherName);
  await perform(configure(setting('session.mainKey', 'home')));
  expect(fs.readFileSync(otherName, 'utf8')).toMatch(/per-peer.*home/);
  expect(fs.lstatSync(path.join(state, 'openclaw.json')).isSymbolicLink()).toBe(true);
});

test('a config that was edited between question and answer is left alone', async () => {
  const state = stateWith({});
  const { controller, propose } = await controlOn(state);
  const proposal = await propose(configure(setting('session.dmScope', 'per-peer')));
  write(path.join(state, 'openclaw.json'), '{ /* mine */ }');
  await expect(controller.perform(proposal)).rejects.toMatchObject({ code: 'session-changed', exitCode: 3 });
  expect(read(state, 'openclaw.json')).toBe('{ /* mine */ }');
});

test.each([
  ['a value that is not accepted', {}, 'sideways', { code: 'invalid-config' }],
  ['a config that does not parse', '{ session: ', 'per-peer', { code: 'invalid-config' }],
  [
    "OpenClaw's config, with the snippet",
    { meta: { lastTouchedVersion: '2026.7.35' } },
    'per-peer',
    { hint: expect.stringContaining('dmScope: "per-peer"') },
  ],
])('refused: %s', async (_, config, value, refusal) => {
  const { propose } = await controlOn(stateWith(config));
  await expect(propose(configure(setting('session.dmScope', value)))).rejects.toMatchObject(refusal);
});
