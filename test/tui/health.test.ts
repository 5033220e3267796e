import { expect, test } from 'vitest';
import { MAIN, SEPTEMBER } from '../support/gateway.ts';
import { configure, ownedState } from '../support/owned-state.ts';
import { launch } from '../support/tui.tsx';

const WELL = { accountId: 'default', running: true, connected: true };

test('the first row tells of a stopped channel and a lost gateway, each with a bell, and keeps what is stale', async () => {
  const { state, env, gateway } = await ownedState(SEPTEMBER, { channelAccounts: { telegram: [WELL] } });
  configure(state, { channels: { telegram: { enabled: true } } });
  gateway.startTurn({ sessionKey: MAIN, runId: 'one', text: 'a slow one' });
  const app = await launch(state, { env });
  await app.sees(/^.*gateway ●.*telegram ●.*writes via gateway ●\n\[1 Sessions\]/);
  expect(app.bells).toBe(0);

  gateway.channelAccounts = { telegram: [{ ...WELL, running: false, lastStopAt: Date.now() - 250_000 }] };
  gateway.emit('config.changed', {});
  await app.sees(/^.*telegram ✗ stopped 4m/);
  expect(app.bells).toBe(1);

  await app.press('4');
  await app.sees(/● running.*a slow one/);
  await gateway.stop();
  await app.sees(/^.*gateway ✗ down.*stale[\s\S]*was running \(stale \d+s\) · a slow one/);
  expect(app.bells).toBe(2);
});

test('a turn that waits for an approval is in the header and the queue', async () => {
  const approvals = [{ id: 'a1', request: { sessionKey: 'agent:main:cron:tidy', command: 'rm -r build' } }];
  const { state, env } = await ownedState(SEPTEMBER, { approvals });
  const app = await launch(state, { env });
  await app.sees(/^.*1 to approve/);
  expect(await app.press('4')).toMatch(/cron:tidy[\s\S]*Approval waiting · rm -r build\s.*\/approve a1/);
});
