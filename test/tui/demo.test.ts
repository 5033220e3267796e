import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { cliJson, EXECUTABLE } from '../support/cli.ts';
import { isolatedEnv } from '../support/state.ts';
import { inTerminal } from '../support/terminal.js';

test('the demo holds all five kinds of session', async () => {
  const { sessions, demo } = await cliJson(undefined, ['demo']);
  expect(demo).toBe(true);
  expect(sessions.filter(({ lastError }) => lastError)).toMatchObject([{ key: 'agent:main:cron:backup-report' }]);
  expect(new Set(sessions.map(({ kind }) => kind))).toEqual(new Set(['main', 'group', 'cron', 'hook', 'node']));
});

/** A question takes no yes in its first half second. */
const READING_MS = 2000;

test('a newcomer with no state takes the tour, sends a message, and leaves nothing behind', async () => {
  const env = isolatedEnv();
  const terminal = inTerminal([EXECUTABLE], { env });
  onTestFinished(() => terminal.child.kill('SIGKILL'));
  async function press(keys, expected) {
    terminal.child.write(keys);
    expect(await terminal.sees(expected)).toMatch(/^ DEMO/);
  }
  await press('', /DEMO[\s\S]*No state found\. Looked in ~\/\.openclaw/);
  await press(' ', /Tokens last.*▍/);
  await press(' ', /Pruning would cut \d+ old tool results/);
  await press(' ', /Routes !1[\s\S]*identityLinks\.alice[\s\S]*openclaw\.json:6[\s\S]*of Bob Li's messages/);
  await press(' ', /Waiting +3 messages[\s\S]*1 .*dropped/i);
  await press(' ', /Compact Carol Diaz \(agent:main:dm:carol\)\?/);
  await sleep(READING_MS);
  await press('y', /Compacted \d+ messages/);
  await press('i', /to Carol Diaz \(agent:main:dm:carol\)/);
  await press('你好\r', /operator +你好[\s\S]*clawscope init\./);
  await press('\u001b', /space: next/);
  await press(' ', /The doctor names[\s\S]*suspect-link/);
  await press(
    ' ',
    /Cure suspect-link for Bob Li, Alice Chen\?[\s\S]*\+session\.identityLinks\.alice: \["telegram:123456789"\][\s\S]*Reset Bob Li, Alice Chen/,
  );
  await sleep(READING_MS);
  await press('y', /no longer finds suspect-link/);
  await press(' ', /Next: q, then run clawscope/);
  terminal.child.write('\u0003');
  expect(await terminal.exited).toBe(0);
  expect(fs.readdirSync(env.HOME)).toEqual([]);
});
