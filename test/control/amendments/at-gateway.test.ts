import { expect, test } from 'vitest';
import { cliJson } from '../../support/cli.ts';
import { JULY, MAIN, SEPTEMBER } from '../../support/gateway.ts';
import { controllerOn, ownedState, target } from '../../support/owned-state.ts';
import { fingerprint } from '../../support/state.ts';

const methodsOf = (gateway) => gateway.writes.map(({ method }) => method);
const historyOf = async (state, key) => (await cliJson(state, ['session', 'history', key, '--limit', '1000'])).messages;

test('a rewind names the message after the entry, or says that it costs the turn', async () => {
  const { state, gateway, run } = await ownedState(SEPTEMBER);
  const [before, messages] = [fingerprint(state), await historyOf(state, MAIN)];
  const next = messages.findLastIndex(({ role }) => role === 'user');
  expect((await run('session', 'rewind', MAIN, '--to', messages[next - 1].id)).note).toBe('Rewound.');
  expect((await run('session', 'rewind', MAIN, '--to', messages.find(({ toolCalls }) => toolCalls).id)).note).toContain(
    'costs the turn',
  );
  expect(gateway.writes[0]).toEqual({
    method: 'sessions.rewind',
    params: { sessionKey: MAIN, entryId: messages[next].id },
  });
  expect(messages.find(({ id }) => id === gateway.writes[1].params.entryId).role).toBe('user');
  expect(fingerprint(state)).toEqual(before);
});

test('the undo of a reset is refused, since a gateway cannot go back past one, and what works is named', async () => {
  const { gateway, run } = await ownedState(SEPTEMBER);
  const { error } = await run('session', 'undo', 'agent:main:telegram:direct:333333333');
  expect(error).toMatchObject({ code: 'unsupported', hint: expect.stringContaining('session export') });
  expect(gateway.writes).toEqual([]);
});

test('a rewind is undone by switching to the tip that it left', async () => {
  const { state, gateway, run } = await ownedState(SEPTEMBER);
  const key = [...gateway.sessions.keys()].find((one) => one.includes('rewound'));
  expect((await run('session', 'undo', key)).note).toBe('The rewind is undone.');
  expect(methodsOf(gateway)).toEqual(['sessions.branches.switch']);
  expect((await historyOf(state, key)).map(({ id }) => id)).not.toContain(gateway.writes[0].params.leafEntryId);
});

test('a running turn is not rewound', async () => {
  const { gateway, run } = await ownedState(SEPTEMBER);
  gateway.startTurn({ sessionKey: MAIN, runId: 'earlier', text: 'a slow one' });
  expect([(await run('session', 'undo', MAIN)).error.code, gateway.writes]).toEqual(['session-busy', []]);
});

test('a gateway without the call refuses, names the way that works, and no file is touched', async () => {
  const { state, run } = await ownedState(JULY);
  const before = fingerprint(state);
  expect(await run('session', 'undo', MAIN)).toMatchObject({
    code: 3,
    error: { hint: expect.stringContaining('Stop the gateway') },
  });
  expect(fingerprint(state)).toEqual(before);
});

test.each([JULY, SEPTEMBER])('%s gets a config change as a patch with the hash of what was shown', async (release) => {
  const config = { session: { identityLinks: { al: ['telegram:1', 'slack:2'] } } };
  const { state, env, gateway } = await ownedState(release, { config });
  const controller = await controllerOn(state, env);
  const changes = [{ path: ['session', 'identityLinks', 'al'], value: ['telegram:1'] }];
  const proposal = await controller.propose({ action: 'configure', changes });
  expect(proposal.diff).toEqual([
    '-session.identityLinks.al: ["telegram:1","slack:2"]',
    '+session.identityLinks.al: ["telegram:1"]',
  ]);
  await controller.perform(proposal);
  const raw = '{"session":{"identityLinks":{"al":["telegram:1"]}}}';
  const patch = {
    method: 'config.patch',
    params: { raw, baseHash: JSON.stringify(config), replacePaths: ['session.identityLinks.al'] },
  };
  gateway.config = { ...config, more: true };
  await expect(controller.perform(proposal)).rejects.toMatchObject({ exitCode: 3 });
  expect(gateway.writes).toEqual([patch]);
});

test('a fallback is let go by clearing the model', async () => {
  const { state, env, gateway } = await ownedState(SEPTEMBER);
  const controller = await controllerOn(state, env);
  await controller.perform(await controller.propose({ action: 'unpin-model', target: target(MAIN) }));
  expect(gateway.writes).toEqual([{ method: 'sessions.patch', params: { key: MAIN, model: null } }]);
});
