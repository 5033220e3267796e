import { expect, test } from 'vitest';
import { plainText } from '../../src/view/line.ts';
import { tallyParts } from '../../src/view/overview.ts';
import { cli, cliJson } from '../support/cli.ts';
import { fingerprint, transcriptFile, transcriptText, write } from '../support/state.ts';
import { answers, asks, fails, gatewayState, iso, keyOf, logged, NOW, second } from '../support/trouble.ts';
import { launch } from '../support/tui.tsx';

const AT = iso(second(3600));
const WIDE = { columns: 120, rows: 36, at: AT };
const FAILED = [asks(1002, '发票', 30), fails('401 invalid x-api-key', 32)];

const night = () =>
  gatewayState({
    chats: {
      1001: [asks(1001, 'is it approved?', 10), answers('Yes.', 12), asks(1001, 'hello?', 900), answers('Hi.', 902)],
      1002: FAILED,
      1003: [asks(1003, 'thanks', 50), answers('Welcome.', 52)],
    },
    log: [logged(13, 'ERROR', 'telegram final reply failed: send to 1001 failed: 403 blocked')],
  });

test('the first screen says who went unanswered and why, even if they have been answered since', async () => {
  const state = await night();
  const before = fingerprint(state);
  const app = await launch(state, WIDE);
  await app.sees(/4 messages · 2 unanswered/);
  expect(app.screen()).toMatch(/✗ 王伟 +turn failed +09:00.*\n.*the model's key or login failed · 401 invalid/);
  expect(app.screen()).toMatch(/✗ Ines +reply not delivered.*\n.*answered since/);
  expect(await app.press('0', 'j', 'enter')).toMatch(/\[2 History\][\s\S]*History · Ines[\s\S]*▌ .*is it approved\?/);
  expect(fingerprint(state)).toEqual(before);
});

test('on a small screen it is one line that opens', async () => {
  const app = await launch(await night(), { at: AT });
  await app.sees(/^24h .*4 messages · 2 unanswered \(\S.*\).* press 0$/m);
  expect(await app.click('24h')).toMatch(/\[Last 24 hours\][\s\S]*403\s+blocked/);
  expect(await app.press('esc')).toContain('[1 Sessions]');
});

test('"all answered" is said only where every record could be read', async () => {
  const chats = { 1003: [asks(1003, 'thanks', 50), answers('Welcome.', 52)] };
  const whole = await launch(await gatewayState({ chats }), WIDE);
  await whole.sees(/1 message · all answered/);
  const blind = await launch(await gatewayState({ chats, config: { logging: { file: 'elsewhere.log' } } }), WIDE);
  await blind.sees(/1 message · some records unread/);
  expect(await blind.press('0', '+')).toContain("Not examined: the gateway's log");
});

test('! goes from problem to problem, and round again', async () => {
  const app = await launch(await night(), WIDE);
  await app.sees(/Doctor !2/);
  expect(await app.press('!')).toMatch(/History · Ines[\s\S]*Problem 1 of 2/);
  expect(await app.press('!')).toMatch(/History · 王伟[\s\S]*Problem 2 of 2/);
  expect(await app.press('!')).toContain('Problem 1 of 2');
});

test('a dismissed finding is a note everywhere, until it comes again', async () => {
  const state = await gatewayState({ chats: { 1002: FAILED } });
  const env = { XDG_STATE_HOME: `${state}/own` };
  const failure = async () =>
    (await cliJson(state, ['doctor', ...NOW], { env })).findings.find(({ code }) => code === 'turn-failed');
  const app = await launch(state, { ...WIDE, env });
  await app.sees(/Doctor !1/);
  await app.press('6', 'x', 'n');
  expect((await failure()).severity).toBe('warning');
  await app.press('x', 'y');
  await app.sees(/\[6 Doctor\]/);
  expect(await failure()).toMatchObject({ severity: 'info', dismissed: true });
  expect((await cli(state, ['doctor', ...NOW], { env })).code).toBe(0);

  const again = [...FAILED, asks(1002, '在吗', 60), fails('401 invalid x-api-key', 62)];
  write(transcriptFile(state, keyOf(1002)), transcriptText(again));
  expect((await failure()).severity).toBe('warning');
});

test('nothing is dismissed under --read-only', async () => {
  const app = await launch(await gatewayState({ chats: { 1002: FAILED } }), { ...WIDE, readOnly: true });
  await app.sees(/Doctor !1/);
  expect(await app.press('6', 'x')).toContain('Nothing is written under --read-only.');
});

test('beside the overview, History shows the selected item as soon as it has the focus', async () => {
  const app = await launch(await night(), WIDE);
  await app.sees(/History · Ines[\s\S]*2 unanswered/);
  expect(await app.press('0')).toContain('History · 王伟');
});

test('p previews pruning from any pane', async () => {
  const app = await launch(await night(), { at: AT });
  await app.press('2', 'p');
  await app.sees(/\[3 Context\][\s\S]*WHAT-IF pruning on/);
});

test('a job that has both failed and missed a run counts once', () => {
  const jobs = ['failed', 'dropped'].map((outcome) => ({
    latest: { channel: 'cron', peer: 'digest', outcome },
    count: 1,
  }));
  const overview = { messages: 0, underWay: 0, unanswered: [], passedOver: [], incidents: [], jobs };
  expect(tallyParts(overview, true).map(plainText)).toEqual(['no messages', '1 job failed']);
});
