import fs from 'node:fs';
import JSON5 from 'json5';
import { expect, test } from 'vitest';
import { isOutdated, previewOf } from '../../src/inspect/context/preview.ts';
import { readContext } from '../../src/inspect/context/source.ts';
import { iso, KEY, minute, reply, sessionWith, TWO_LOGS, toolRound, user } from '../support/history.ts';
import { configFor } from '../support/rules.ts';
import { copyFixture, fingerprint, open, readJsonLines, transcriptFile } from '../support/state.ts';
import { launch } from '../support/tui.tsx';

async function onContext(state = sessionWith(TWO_LOGS), options = {}) {
  const app = await launch(state, { at: iso(minute(10)), ...options });
  await app.press('3');
  return app;
}

test('p shows what pruning would do, and leaves the state directory untouched', async () => {
  const state = sessionWith(TWO_LOGS);
  const before = fingerprint(state);
  const app = await onContext(state);
  expect(app.screen()).toMatch(/Pruning is off\. It would cut 2 old tool results[\s\S]*pruning off · exact/);
  expect(await app.press('p')).toMatch(
    /Pruning would cut 2 old tool results, 8\.5k of 11k tokens\.\nWHAT-IF pruning on/,
  );
  expect(app.screen()).toMatch(/fixed prompt[\s\S]*Compare the logs\n.*~ read api\.log +trimmed 20k → 3\.1k/);
  expect(app.screen()).not.toContain('≥');
  expect(await app.press('a')).toMatch(/✓ 40% ≥ 30%: trim 2[\s\S]*~ read +api\.log +20,000 → 3,087/);
  expect(await app.press('p')).not.toContain('WHAT-IF');
  expect(fingerprint(state)).toEqual(before);
});

test('enter shows the text that is cut', async () => {
  const app = await onContext();
  const diff = await app.press('p', 'j', 'j', 'j', 'enter');
  expect(diff).toContain('pruning trimmed: over 4,000 chars');
  expect(diff).toMatch(/not sent 17,000 chars[\s\S]*- db line 38\./);
  expect(await app.press('G')).toContain('+ [Tool result trimmed');
});

test('before the TTL has run out, p shows what pruning will do once it has', async () => {
  const app = await onContext(undefined, { at: iso(minute(1)) });
  expect(await app.press('p')).toMatch(/would cut 2 old tool results.*quiet\s+for\s+5m\s+\(in\s+4m\)/s);
  expect(app.screen()).toMatch(/~ read api\.log +trimmed/);
});

test('a context that pruning would leave alone says why', async () => {
  const app = await onContext(sessionWith(TWO_LOGS, {}, { contextTokens: 40_000 }));
  expect(await app.press('p')).toMatch(
    /would change nothing: this session fills 25% of its window.*starts\s+at\s+30%/s,
  );
});

test('W writes the supposed policy, and only after a yes', async () => {
  const state = sessionWith(TWO_LOGS);
  const saved = () => JSON5.parse(fs.readFileSync(`${state}/openclaw.json`, 'utf8'));
  const app = await onContext(state);
  expect(await app.press('W')).toMatch(/Preview a\s+policy first/);
  expect(await app.press('e', 'j', 'j', 'j', 'l', 'W')).toMatch(/Change the config.*\+.*softTrimRatio: 0\.35/s);
  await app.press('n');
  expect(saved()).toEqual({});
  await app.press('W', 'y');
  expect(saved()).toEqual({ session: { pruning: { mode: 'cache-ttl', softTrimRatio: 0.35 } } });
});

test('the gates follow the clock as it is typed, and esc puts it back', async () => {
  const app = await onContext(sessionWith(TWO_LOGS, { session: { pruning: { mode: 'cache-ttl' } } }), {
    at: iso(minute(1)),
  });
  expect(await app.press('b')).toContain('○ idle 51s < ttl 5m');
  expect(await app.press('t', '+9m')).toContain('✓ idle 9m ≥ ttl 5m');
  expect(await app.press('esc')).toContain('○ idle 51s < ttl 5m');
  expect(await app.press('t', 'enter')).toMatch(/clock \+5m[\s\S]*✓ idle 5m ≥ ttl 5m/);
  expect(await app.press('t', 'soon', 'enter')).toMatch(/clock \+5m[\s\S]*"soon" is not a time/);
  expect(await app.press('backspace')).not.toMatch(/WHAT-IF|clock \+/);
});

test('nudging a ratio moves the gates at once', async () => {
  const app = await onContext();
  await app.press('e', 'j', 'j', 'j');
  expect(await app.press('l')).toMatch(/✓ 40% ≥ 35%: trim 2[\s\S]*\* softTrimRatio +0\.35 +was 0\.3/);
  expect(await app.press('ll')).toContain('○ 40% < 45%');
  expect(await app.press('enter', '^u', '7', 'enter')).toMatch(/40% < 45%[\s\S]*Write a ratio from 0 to 1/);
});

test('a smaller window brings a hard clear into reach', async () => {
  const app = await onContext(sessionWith(TWO_LOGS, { session: { pruning: { minPrunableToolChars: 0 } } }));
  expect(await app.press('p', ':', 'window', 'enter', '3k', 'enter')).toMatch(/x read api\.log +cleared 20k chars/);
});

test.each([
  ['native', { session: { pruning: { mode: 'cache-ttl', ttl: '5m', toolFilters: { deny: ['exec', 'web_*'] } } } }],
  [
    '2026.9',
    { agents: { defaults: { contextPruning: { mode: 'cache-ttl', ttl: '5m', tools: { deny: ['exec', 'web_*'] } } } } },
  ],
])('a tool filter is copied as %s spells it', async (rules, config) => {
  const app = await onContext(undefined, { rules });
  expect(await app.press('e', rules === 'native' ? 'G' : 'jjjjj', 'enter', 'exec, web_*', 'enter', 'a')).toMatch(
    /✓ 1 old tool result that may be cut[\s\S]*~ read/,
  );
  await app.press('c');
  expect(JSON5.parse(app.copied[0])).toEqual(config);
  expect(configFor(config, rules).problems).toEqual([]);
});

test('a setting that the release does not take is marked, and cannot be changed', async () => {
  const app = await onContext(undefined, { rules: '2026.9' });
  expect(await app.press('e')).toMatch(/softTrimRatio +0\.3 +fixed in 2026\.9/);
  expect(await app.press('jjjjjjj', 'l')).toContain('softTrimRatio is fixed in 2026.9');
  expect(app.screen()).not.toContain('WHAT-IF');
});

test('the breakdown and the replay open under the answer', async () => {
  const app = await onContext(undefined, { rows: 40 });
  expect(await app.press('b')).toMatch(/stored[\s\S]*By tool\s+read +5\.0k/);
  expect(await app.press('$')).toMatch(/Pruning is off[\s\S]*no gap in 3 turns reached the 5m TTL/);
  expect(await app.run('replay-all')).toContain('what all sessions would have cost');
  expect(await app.press('esc')).toMatch(/▸ read api\.log/);
});

test('a turn picked in History shows the context it had, until esc', async () => {
  const app = await launch(sessionWith(TWO_LOGS), { at: iso(minute(10)) });
  const then = await app.press('2', 'k', 'k', 'T');
  expect(then).toContain('turn 2026-03-16 09:00');
  expect(then).toContain('How?');
  expect(then).not.toContain('Thanks');
  expect(await app.press('esc')).toContain('Thanks');
});

test('an appended message appears, and the cursor stays on its row', async () => {
  const state = sessionWith(TWO_LOGS);
  const app = await onContext(state, { rows: 30 });
  await app.press('j', 'j', 'j');
  const entry = { type: 'message', id: 'new', parentId: 'e9', message: user('One more thing') };
  fs.appendFileSync(transcriptFile(state, KEY), `${JSON.stringify(entry)}\n`);
  await app.sees(/One more thing/);
  expect(app.screen()).toMatch(/▌ +▸ exec/);
});

test.each([
  [20, 5],
  [80, 24],
  [200, 50],
])('every view of a recorded session fits %i by %i', async (columns, rows) => {
  const app = await onContext(copyFixture('states/2026.9.6'), { columns, rows, session: 'main' });
  for (const key of ['a', 'e', 'b', 'r', 'a', 'enter', 'esc', 'y']) {
    const screen = await app.press(key);
    expect(screen.split('\n').length).toBeLessThanOrEqual(rows);
    expect(screen).not.toContain('CLAWSCOPE_DEBUG');
  }
  expect(app.screen()).toContain('The request ─');
});

test('the diff of a result of megabytes shows its two ends', async () => {
  const entries = [
    user('Go'),
    ...toolRound('call1', 'exec', {}, `${'word '.repeat(1_000_000)}the end`),
    reply('Done.'),
  ];
  const app = await launch(sessionWith(entries), { session: 'main' });
  expect(await app.press('3', 'a')).toMatch(/1\.3M tokens +50×.*5\.0M → /s);
  expect(await app.press('enter', '/', 'more characters', 'enter')).toMatch(/⋮ 4,7\d\d,\d+ more characters/);
});

test('a preview is worked out again only when the clock has changed what it says', async () => {
  const installation = await open(sessionWith(TWO_LOGS, { session: { pruning: { mode: 'cache-ttl', ttl: '90m' } } }));
  const [{ config }, [session]] = [installation, installation.sessions];
  const preview = previewOf(installation, await readContext(installation, session), { config, now: minute(70) });
  const outdatedAt = (at) => isOutdated(installation, session, preview, minute(at));
  expect([80, 91, 50].map(outdatedAt)).toEqual([false, true, true]);
});

test('a context that outgrows the side pane waits for the focus, and comes back after a compaction', async () => {
  const state = sessionWith([user('Go'), reply('Done.', { usage: { input: 10 } })]);
  const file = transcriptFile(state, KEY);
  const append = (entry) => {
    const parentId = readJsonLines(file).at(-1).id;
    fs.appendFileSync(file, `${JSON.stringify({ ...entry, parentId, timestamp: iso(minute(1)) })}\n`);
  };
  const app = await launch(state, { columns: 200, rows: 50, at: iso(minute(2)) });
  expect(app.screen()).toContain('pruning off');
  append({ type: 'message', id: 'huge', message: reply('', { details: 'x'.repeat(5_000_000) }) });
  await app.sees(/This context is over 4 MiB\. Press 3/);
  expect(await app.press('3')).toContain('pruning off');
  expect(await app.press('1')).toContain('Press 3');
  append({ type: 'message', id: 'kept', message: user('Next') });
  append({ type: 'compaction', id: 'cut', summary: 'So far.', firstKeptEntryId: 'kept' });
  await app.sees(/pruning off/);
});
