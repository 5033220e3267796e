import { describe, expect, test } from 'vitest';
import { JULY, MAIN, refuse, SEPTEMBER } from '../../support/gateway.ts';
import { carryOut, configure, controllerOn, ownedState, target } from '../../support/owned-state.ts';
import { write } from '../../support/state.ts';

const HOOK_ON = { hooks: { internal: { enabled: true, entries: { 'session-memory': { enabled: true } } } } };
const parting = { action: 'reset', target: target(MAIN), partsPeople: true };

async function onboarded(release = SEPTEMBER) {
  const owned = await ownedState(release, { config: HOOK_ON });
  return { ...owned, controller: await controllerOn(owned.state, owned.env) };
}

test('the question of a reset names the note that a hook will write', async () => {
  const { controller } = await onboarded();
  const { effects } = await controller.propose({ action: 'reset', target: target(MAIN) });
  expect(effects.join(' ')).toMatch(/sub-agents.*bindings.*session-memory hook saves/);
});

test('the question of an end names its cron jobs, and one that comes later stops the write', async () => {
  const { controller, gateway } = await onboarded();
  gateway.jobs = [
    { id: '1', name: 'Morning brief', sessionKey: MAIN },
    { id: '2', name: 'Other', sessionKey: 'agent:main:x' },
  ];
  const proposal = await controller.propose({ action: 'end', target: target(MAIN) });
  expect(proposal.effects.join(' ')).toMatch(/1 cron job for good.*: "Morning brief"\./);
  gateway.jobs.push({ id: '3', name: 'New', sessionKey: MAIN });
  await expect(controller.perform(proposal)).rejects.toMatchObject({ code: 'session-changed' });
  expect(gateway.writes).toEqual([]);
});

test('a reset names the session id that the operator saw', async () => {
  const { controller, gateway } = await onboarded();
  const { sessionId } = gateway.sessions.get(MAIN).row;
  await carryOut(controller, { action: 'reset', target: target(MAIN) });
  expect(gateway.writes).toMatchObject([{ method: 'sessions.reset', params: { expectedSessionId: sessionId } }]);
});

describe('a reset that parts people', () => {
  test.each([
    ['works', (answer) => answer()],
    ['fails', () => refuse('no')],
  ])('and %s has the memory hook off meanwhile, and on afterwards', async (_, respond) => {
    const { controller, gateway } = await onboarded();
    const meanwhile = [];
    gateway.once['sessions.reset'] = (answer) => {
      meanwhile.push(gateway.config.hooks.internal.entries['session-memory']);
      return respond(answer);
    };
    await carryOut(controller, parting).catch(() => {});
    expect(meanwhile).toEqual([{ enabled: false }]);
    expect(gateway.config).toEqual(HOOK_ON);
  });

  test('is not made if the hook stays on', async () => {
    const { controller, gateway } = await onboarded();
    gateway.once['config.patch'] = () => ({ ok: true });
    await expect(carryOut(controller, parting)).rejects.toMatchObject({ code: 'hook-would-leak' });
    expect(gateway.writes.map(({ method }) => method)).not.toContain('sessions.reset');
  });

  test('is refused by a release that cannot switch the hook off while it runs', async () => {
    const { controller, gateway } = await onboarded(JULY);
    await expect(controller.propose(parting)).rejects.toMatchObject({ code: 'hook-would-leak' });
    expect(gateway.writes).toEqual([]);
  });

  test('is in doubt while a note of that chat lies in shared memory', async () => {
    const { state, env } = await onboarded();
    configure(state, { agents: { defaults: { workspace: `${state}/workspace` } } });
    const note = write(`${state}/workspace/memory/2026-01-01-chat.md`, `# Session\n\n- **Session Key**: ${MAIN}\n`);
    expect((await carryOut(await controllerOn(state, env), parting)).doubt).toContain(note);
  });
});
