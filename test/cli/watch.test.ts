import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Hook } from '../../src/cli/commands/diagnose/watch-hook.ts';
import { cliJson, spawnCli } from '../support/cli.ts';
import { fakeGateway, SEPTEMBER, TOKEN } from '../support/gateway.ts';
import { UNHURRIED } from '../support/owned-state.ts';
import { scratch, stateWith, storeFile, write } from '../support/state.ts';

const eventsIn = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

test('a break and its end reach stdout and a command that fails, with text as text', async () => {
  const [state, heard, touched] = [stateWith({}), path.join(scratch(), 'heard'), path.join(scratch(), 'touched')];
  const [store, key] = [path.join(state, 'agents/main/sessions/sessions.json'), `agent:main:dm:$(touch ${touched})`];
  write(store, { [key]: { sessionId: 'gone', updatedAt: Date.now(), totalTokens: 900, inputTokens: 900 } });
  const watch = spawnCli(state, ['watch', '--json', '--exec', `cat >> "${heard}"; echo noise; exit 7`]);
  onTestFinished(() => watch.child.kill());
  let complaints = '';
  watch.child.stderr.on('data', (text) => {
    complaints += text;
  });
  const failures = (count) =>
    vi.waitFor(() => expect(complaints.match(/exited with 7/g)).toHaveLength(count), UNHURRIED);
  await failures(1);
  write(store, {});
  await failures(2);
  watch.child.kill();
  const printed = eventsIn((await watch).stdout);
  expect(printed).toMatchObject([
    { schemaVersion: 1, event: 'raised', atStart: true, finding: { code: 'missing-transcript', sessionKey: key } },
    { event: 'cleared', text: expect.stringContaining('Cleared: missing-transcript') },
  ]);
  expect([eventsIn(fs.readFileSync(heard, 'utf8')), fs.existsSync(touched)]).toEqual([printed, false]);
}, 60_000);

test('a command that hangs is ended, and only so many events wait for it', async () => {
  const warnings = [];
  const hook = new Hook('sleep 600', process.env, (text) => warnings.push(text), { runMs: 50, waiting: 2 });
  for (let count = 0; count < 4; count++) hook.give('{}');
  await vi.waitFor(() => expect(warnings.filter((text) => /was ended after/.test(text))).toHaveLength(3), UNHURRIED);
  expect(warnings[0]).toMatch(/2 events behind/);
});

test('with no state there is nothing to watch', async () => {
  expect(await cliJson(undefined, ['watch'])).toMatchObject({ code: 4, error: { code: 'no-state' } });
});

test('a gateway elsewhere that is down at the start is reported, and watched once it is up', async () => {
  const gateway = await fakeGateway(SEPTEMBER, { channelAccounts: { telegram: [{ running: false }] } });
  await gateway.stop();
  const watch = spawnCli(undefined, ['watch', '--json', '--gateway', gateway.url], {
    env: { OPENCLAW_GATEWAY_TOKEN: TOKEN },
  });
  onTestFinished(() => watch.child.kill());
  const told = [];
  watch.child.stdout.on('data', (text) =>
    told.push(...eventsIn(text).map(({ event, finding }) => `${event} ${finding.code}`)),
  );
  await vi.waitFor(() => expect(told).toEqual(['raised gateway-down']), UNHURRIED);
  await gateway.start();
  await vi.waitFor(() => expect(told.slice(1)).toEqual(['cleared gateway-down', 'raised channel-down']), UNHURRIED);
}, 60_000);

test.each([
  ['the state directory', (state) => state],
  ['the store', storeFile],
])('%s vanishing is raised, and clears nothing', async (_, placeIn) => {
  const state = stateWith({}, { 'agent:main:main': { updatedAt: Date.now(), totalTokens: 900, inputTokens: 900 } });
  const watch = spawnCli(state, ['watch', '--json']);
  onTestFinished(() => watch.child.kill());
  const events = [];
  watch.child.stdout.on('data', (text) => events.push(...eventsIn(text)));
  await vi.waitFor(() => expect(events).toHaveLength(1), UNHURRIED);
  fs.renameSync(placeIn(state), path.join(scratch(), 'away'));
  await vi.waitFor(
    () => expect(events.slice(1)).toMatchObject([{ event: 'raised', finding: { severity: 'error' } }]),
    UNHURRIED,
  );
});
