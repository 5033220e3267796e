import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ana, ben, MARCH, reply } from '../support/doctor.ts';
import {
  copyFixture,
  fingerprint,
  sessionsDir,
  stateWith,
  storeFile,
  transcriptFile,
  transcriptText,
  write,
} from '../support/state.ts';
import { launch } from '../support/tui.tsx';

const recorded = () => copyFixture('states/2026.3.13');

test('the shared session is flagged, and one key later come the people, the replies, the line and the fix', async () => {
  const state = recorded();
  const before = fingerprint(state);
  const app = await launch(state, { session: 'alice' });
  expect(app.screen()).toMatch(/Routes !1 .* Doctor !2/);
  expect(app.screen()).toMatch(/> ! Bob Li, Alice Chen direct:alice/);
  const screen = await app.press('5');
  expect(screen).toMatch(/whatsapp:\+15550100002 Bob Li ─+┬─ identityLinks\.alice ─► direct:alice/);
  expect(screen).toContain('openclaw.json:124');
  expect(screen).toContain("this reply had 2 of Bob Li's messages in context");
  expect(screen).toContain('2 sessions, none shared');
  await app.press('c');
  expect(app.copied).toEqual(['{ session: { identityLinks: { alice: ["telegram:123456789"] } } }']);
  expect(await app.press('enter')).toContain('[2 History]');
  expect(fingerprint(state)).toEqual(before);
});

test('! goes to the flagged session, and acknowledging its link clears the badges', async () => {
  const app = await launch(recorded());
  expect(await app.press('!', 'x')).toContain('Are Alice Chen');
  await app.press('y');
  await app.sees(/you acknowledged the link/);
  expect(app.screen()).not.toContain('!1');
  await app.press('x');
  await app.sees(/Routes !1/);
});

test('what-if changes add up, can be tried with a sender, and are never saved', async () => {
  const state = recorded();
  const before = fingerprint(state);
  const app = await launch(state, { session: 'alice' });
  expect(await app.press('5', 'e', 'enter')).toMatch(/1 session would split[\s\S]*├─► direct:\+15550100002/);
  expect(await app.press('e', 'session.dmScope=per-channel-peer', 'enter')).toContain('2 sessions would split');
  expect(await app.press('t', 'whatsapp +15550100002')).toContain('agent:main:whatsapp:direct:+15550100002');
  expect(await app.press('enter', 'esc', 'e', 'session.dmScope=nonsense', 'enter')).toContain('cannot be "nonsense"');
  expect(await app.press('backspace')).toContain('1 session would split');
  expect(fingerprint(state)).toEqual(before);
});

test('a second sender flags the open session as their turn is written', async () => {
  const entries = [ana('hello'), reply('hi')];
  const state = stateWith(MARCH, { 'agent:main:main': { entries } });
  const app = await launch(state);
  expect(await app.press('6')).toMatch(/Examined 1 session/);
  write(transcriptFile(state, 'agent:main:main'), transcriptText([...entries, ben('the figures')]));
  await app.sees(/Doctor !1[\s\S]*cross-talk/);
});

test('after a reset the session is no longer shown as shared', async () => {
  const state = stateWith(MARCH, { 'agent:main:main': { entries: [ana('hello'), ben('the figures')] } });
  const app = await launch(state);
  expect(await app.press('5')).toContain('Shared by 2 senders');
  write(path.join(sessionsDir(state), 'fresh.jsonl'), transcriptText([ana('hello again')]));
  write(storeFile(state), { 'agent:main:main': { sessionId: 'fresh' } });
  await app.sees(/\[5 Routes\][\s\S]*One sender\.\s+telegram/);
});

test('Enter on a finding goes to its entry', async () => {
  const filler = Array.from({ length: 200 }, (_, index) => reply(`filler ${index}`));
  const app = await launch(
    stateWith(MARCH, { 'agent:main:main': { entries: [ana('hello'), ben('the figures'), ...filler] } }),
  );
  expect(app.screen()).not.toContain('the figures');
  expect(await app.press('6', 'enter')).toMatch(/▌.*the figures/);
});

test('findings can be filtered, and a config snippet copied', async () => {
  const app = await launch(copyFixture('field-cases/tutorial-config/state'));
  expect(await app.press('6', '/', 'pruning-inactive', 'enter')).toContain('1 match');
  await app.press('c');
  expect(app.copied[0]).toContain('contextPruning');
});

test('describe answers the three questions on one small screen, with the earlier transcript a key away', async () => {
  const app = await launch(recorded(), { session: '555000111' });
  expect(await app.press('d')).toMatch(
    /Why is it silent[\s\S]*Why did it forget[\s\S]*Is the token count right[\s\S]*last call/,
  );
  expect(await app.press('[')).toMatch(/\[2 History\][\s\S]*archive/i);
});

test("the Log pane shows the session's events, then everyone's, and follows the file", async () => {
  const event = (name, sessionKey) => `${JSON.stringify({ ts: new Date().toISOString(), event: name, sessionKey })}\n`;
  const state = stateWith({}, { 'agent:main:main': {} });
  const log = write(
    path.join(state, 'logs/runtime.log'),
    event('mine', 'agent:main:main') + event('theirs', 'agent:main:b'),
  );
  const app = await launch(state);
  expect(await app.press('7')).toContain('mine');
  expect(app.screen()).not.toContain('theirs');
  expect(await app.press('a')).toContain('theirs');
  fs.appendFileSync(log, event('newest', 'agent:main:b'));
  await app.sees(/> .*newest/);
});

test('every pane copes with a tiny screen and with no session', async () => {
  for (const state of [copyFixture('states/2026.3.13-dmscope-main'), stateWith()]) {
    const app = await launch(state, { columns: 20, rows: 6 });
    for (const key of ['5', 'G', 'A', 'j', '6', 'k', 'd', '7', 'a'])
      expect(await app.press(key)).not.toMatch(/CLAWSCOPE_DEBUG|Cannot read/);
  }
});
