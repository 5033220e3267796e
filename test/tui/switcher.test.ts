import path from 'node:path';
import { expect, test } from 'vitest';
import { fakeGateway, MAIN, SEPTEMBER, TOKEN } from '../support/gateway.ts';
import { scratch, write } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

/** A home with two profiles, each with a main session. The second names a gateway elsewhere. */
async function machine() {
  const [HOME, gateway] = [scratch(), await fakeGateway(SEPTEMBER, { stateDir: '/srv/openclaw' })];
  gateway.add(MAIN, { label: 'far away' });
  const remote = { url: gateway.url, token: TOKEN };
  for (const [name, config] of Object.entries({ '.openclaw': {}, '.openclaw-work': { gateway: { remote } } })) {
    write(path.join(HOME, name, 'openclaw.json'), { meta: { lastTouchedVersion: '2026.7.35' }, ...config });
    const row = { sessionId: 'one', updatedAt: Date.now(), label: `in ${name}` };
    write(path.join(HOME, name, 'agents/main/sessions/sessions.json'), { [MAIN]: row });
  }
  const env = { HOME, OPENCLAW_CONFIG_PATH: path.join(HOME, '.openclaw/openclaw.json') };
  return { gateway, app: await launch(undefined, { env, columns: 120 }) };
}

test('the operator goes from profile to profile to a remote gateway, and a draft stays where it was written', async () => {
  const { app, gateway } = await machine();
  await app.press('i', 'only for the default bot', 'esc');
  expect(await app.press('@')).toMatch(
    /work +~\/.openclaw-work\s+127.0.0.1:\d+ +ws:\S+\s+default +~\/.openclaw · on screen/,
  );
  await app.press('enter');
  await app.sees(/^clawscope +~\/.openclaw-work[\s\S]*in .openclaw-work/);
  expect(await app.press('i')).not.toContain('only for the default bot');
  await app.press('esc', '@', '127', 'enter');
  await app.sees(new RegExp(`${gateway.url}.*gateway ●[\\s\\S]*far away`));
  await app.press('@', 'default', 'enter');
  await app.sees(/^clawscope +~\/.openclaw ·/);
  expect(await app.press('i')).toContain('only for the default bot');
  await expect.poll(() => gateway.server.clients.size, { timeout: 30_000 }).toBe(0);
});

test('a remote that is down leaves the installation on screen', async () => {
  const { app, gateway } = await machine();
  await gateway.stop();
  await app.press('@', '127', 'enter');
  await app.sees(/~\/.openclaw ·[\s\S]*in .openclaw[\s\S]*cannot be reached/);
});
