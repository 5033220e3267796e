import fs from 'node:fs';
import JSON5 from 'json5';
import { expect, test } from 'vitest';
import { cli, cliJson } from '../../support/cli.ts';
import { iso, KEY, minute, START, sessionWith } from '../../support/history.ts';
import { pricedConfig, pricedTurns } from '../../support/priced-history.ts';
import { sessionsDir, transcriptFile, transcriptText, write } from '../../support/state.ts';

const systemPromptReport = {
  systemPrompt: { chars: 8000 },
  injectedWorkspaceFiles: [{ name: 'AGENTS.md', injectedChars: 2000 }],
  skills: { entries: [{ name: 'runbook', blockChars: 400 }] },
  tools: { entries: ['read', 'cron', 'exec'].map((name) => ({ name, schemaChars: 4000 })) },
};

const reported = (config = {}) =>
  sessionWith(
    pricedTurns({ count: 2, chars: 40 }),
    { ...pricedConfig(), meta: { lastTouchedVersion: '2026.7.35' }, ...config },
    { systemPromptReport },
  );
const WORDS = ['context', 'main', '--system', '--at', iso(minute(200))];

test('each part has its size, its cost a day, and its calls', async () => {
  const { parts } = await cliJson(reported(), WORDS);
  expect(parts.map(({ name, tokens, calls }) => [name, tokens, calls])).toEqual([
    ["OpenClaw's own", 1400, undefined],
    ['read', 1000, 2],
    ['cron', 1000, 0],
    ['exec', 1000, 0],
    ['AGENTS.md', 500, undefined],
    ['runbook', 100, undefined],
  ]);
  // Two calls wrote it to the cache, and two read it there.
  expect(parts[1].dollarsADay).toBeCloseTo((1000 * (2 * 3.75 + 2 * 0.3)) / 1e6, 6);
});

test('the config keeps what is denied already, and spares a tool that another agent called', async () => {
  const state = reported({ tools: { deny: ['browser'] } });
  const turns = pricedTurns({ count: 1, chars: 40, from: START + 1, toolOf: () => 'exec' });
  write(`${sessionsDir(state, 'ops')}/other.jsonl`, transcriptText(turns));
  write(`${sessionsDir(state, 'ops')}/sessions.json`, { 'agent:ops:main': { sessionId: 'other' } });
  const { snippet } = await cliJson(state, WORDS);
  expect(JSON5.parse(snippet)).toEqual({ tools: { deny: ['browser', 'cron'] } });
});

test.each([
  ['You run a job.', /as recorded[^\n]*\nYou run a job\./],
  ['[Oversized diagnostic JSON redacted]', /No record holds the text/],
])('a trajectory that holds %j', async (systemPrompt, shown) => {
  const state = reported();
  const event = { type: 'context.compiled', ts: iso(START), data: { systemPrompt } };
  fs.writeFileSync(transcriptFile(state, KEY).replace('.jsonl', '.trajectory.jsonl'), `${JSON.stringify(event)}\n`);
  expect((await cli(state, WORDS)).stdout).toMatch(shown);
});
