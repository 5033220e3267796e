import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cutOf } from '../../src/engine/compaction/cut.ts';
import { ModelFailure } from '../../src/llm/provider.ts';
import { sideCallOf } from '../../src/model/side-call.ts';
import { fingerprint, sessionsDir, stateWith, storeFile, write } from '../support/state.ts';
import { obedient } from './script.ts';
import { engineOn, eventually, MAIN, NOON, target, textsOf, withDefaults } from './support.ts';

const filler = (tokens) => ' and'.repeat(tokens);
const promptsFor = (engine, wanted) =>
  engine.calls.filter(({ purpose }) => purpose === wanted).map(({ messages }) => textsOf(messages)[0]);

async function afterThreeTurns(compaction = {}, options = {}) {
  const engine = await withDefaults({ compaction: { keepRecentTokens: 150, ...compaction } }, options);
  for (const start of ['first. Remember: the boat is Marigold.', 'second.', 'third.'])
    await engine.send(start + filler(100));
  return engine;
}

describe('/compact', () => {
  test('the summary takes the place of the older turns in the request, and the transcript only grows', async () => {
    const engine = await afterThreeTurns({ customInstructions: 'Write in Scots.' });
    const before = fs.readFileSync(engine.file(), 'utf8');
    expect((await engine.send('/compact keep the names')).note).toMatch(/^Compacted 4 messages.*memory\/2026-03-16.md/);
    expect(promptsFor(engine, 'summary')).toEqual([
      expect.stringMatching(/first.*second.*Write in Scots.\nkeep the names$/s),
    ]);
    await engine.send('next');
    expect(textsOf(engine.calls.at(-1).messages).join('|')).toMatch(
      /^[^|]*The summary.[^|]*\|third[^|]*\|Re: third[^|]*\|next$/,
    );
    expect(fs.readFileSync(engine.file(), 'utf8').startsWith(before)).toBe(true);
    expect(engine.row().compactionCount).toBe(1);
  });

  test('a second one builds on the first summary, notes only what is new, and a third finds nothing to do', async () => {
    const engine = await afterThreeTurns();
    for (const text of ['/compact', `fourth${filler(100)}`, '/compact']) await engine.send(text);
    expect(promptsFor(engine, 'summary')[1]).toMatch(/The summary.*third/s);
    expect(promptsFor(engine, 'memory')[1]).not.toContain('third');
    expect((await engine.send('/compact')).status).toBe('unchanged');
    expect(engine.row().compactionCount).toBe(2);
  });

  test.each(['summary', 'memory'])('a failed %s call changes nothing', async (failing) => {
    const script = (call) =>
      call.purpose === failing ? Promise.reject(new ModelFailure('x', 'It is down.', '')) : obedient(call);
    const engine = await afterThreeTurns({}, { script });
    const before = fingerprint(sessionsDir(engine.state));
    await expect(engine.act('compact')).rejects.toMatchObject({
      message: 'It is down.',
      hint: expect.stringContaining('Nothing was changed'),
    });
    expect([fingerprint(sessionsDir(engine.state)), engine.notes()]).toEqual([before, '']);
  });

  test('it can be aborted', async () => {
    const engine = await afterThreeTurns();
    const { result } = await engine.busyWith('/compact');
    await engine.act('abort');
    expect([(await result).status, engine.row().compactionCount]).toEqual(['aborted', 0]);
  });

  test('history larger than the window is summarised in stages that each fit, and none of it is skipped', async () => {
    const entries = Array.from({ length: 40 }, (_, index) => ({
      role: index % 2 ? 'assistant' : 'user',
      content: `mark-${index}. ${'长文'.repeat(index === 6 ? 4000 : 200)}`,
    }));
    const state = stateWith(
      { agents: { defaults: { contextTokens: 4000 } } },
      { [MAIN]: { updatedAt: NOON, entries } },
    );
    const engine = await engineOn(state);
    const { note } = await engine.act('compact');
    const prompts = promptsFor(engine, 'summary');
    expect(prompts.length).toBeGreaterThan(5);
    expect(Math.max(...prompts.map(({ length }) => length))).toBeLessThan(4000);
    expect(prompts.slice(1).every((prompt) => prompt.includes('The summary.'))).toBe(true);
    expect(prompts.join().match(/mark-\d+/g)).toHaveLength(Number(/Compacted (\d+)/.exec(note)[1]));
  });

  test('with no model it quotes, and says so', async () => {
    const { state } = await afterThreeTurns();
    const engine = await engineOn(state, { script: null });
    expect((await engine.act('compact')).note).toContain('extractive, as no model is configured');
    expect(engine.entries().at(-1).summary).toMatch(/without a model.*Marigold/s);
    expect(engine.notes()).toContain('Marigold');
  });

  test('whatever the history, a tool call is never parted from its result', () => {
    const size = fc.integer({ min: 0, max: 2000 }).map((length) => 'x'.repeat(length));
    const round = fc
      .array(size, { minLength: 1, maxLength: 3 })
      .map((results) => [
        { role: 'assistant', content: 'call' },
        ...results.map((content) => ({ role: 'toolResult', content })),
      ]);
    const turn = fc
      .tuple(size, fc.array(round, { maxLength: 3 }), fc.array(size, { maxLength: 1 }))
      .map(([ask, rounds, answers]) => [
        { role: 'user', content: ask },
        ...rounds.flat(),
        ...answers.map((content) => ({ role: 'assistant', content })),
      ]);
    const room = fc.record({ keep: fc.nat(2000), most: fc.nat(3000), insists: fc.boolean() });
    const keepsPairs = (turns, limits) =>
      ['user', 'assistant'].includes(turns.flat()[cutOf(turns.flat(), limits)].role);
    fc.assert(fc.property(fc.array(turn, { minLength: 1, maxLength: 5 }), room, keepsPairs), { seed: 7, numRuns: 300 });
  });
});

describe('the memory flush', () => {
  test('the model takes notes to the configured prompt, and the engine writes them', async () => {
    const engine = await afterThreeTurns({
      memoryFlush: { prompt: 'List the boats.', systemPrompt: 'You are a clerk.' },
    });
    await engine.act('compact');
    expect(promptsFor(engine, 'memory')).toEqual([expect.stringMatching(/Marigold.*List the boats.$/s)]);
    expect(engine.calls.find(({ purpose }) => purpose === 'memory').system).toBe('You are a clerk.');
    expect(engine.notes()).toContain('- The note.');
  });

  test('the extractive strategy needs no call', async () => {
    const engine = await afterThreeTurns({ memoryFlush: { strategy: 'extractive' } });
    await engine.act('compact');
    expect(promptsFor(engine, 'memory')).toEqual([]);
    expect(engine.notes()).toContain('- User: Remember: the boat is Marigold.');
  });

  test('switched off, it writes nothing', async () => {
    const engine = await afterThreeTurns({ memoryFlush: { enabled: false } });
    await engine.act('compact');
    expect([engine.notes(), engine.row().compactionCount]).toEqual(['', 1]);
  });

  const withModule = async (body) => {
    const engine = await afterThreeTurns({ memoryFlush: { strategy: 'module', module: 'notes.mjs' } });
    const module = write(
      path.join(engine.state, 'notes.mjs'),
      `import fs from 'node:fs'; fs.writeFileSync('${engine.state}/loaded', ''); ${body}`,
    );
    return { engine, module, wasLoaded: () => fs.existsSync(path.join(engine.state, 'loaded')) };
  };

  test("the operator's module is named in the question, and loaded only by the flush", async () => {
    const { engine, module, wasLoaded } = await withModule(
      "export default ({ sessionKey, messages }) => [sessionKey + ' had ' + messages.length];",
    );
    await engine.send('fourth');
    const { effects } = await engine.backend.plan({ action: 'compact', target: target() });
    expect([effects.join().includes(module), wasLoaded()]).toEqual([true, false]);
    await engine.act('compact');
    expect(engine.notes()).toContain(`- ${MAIN} had 8`);
  });

  test('opening a directory does not run its module, even with a compaction waiting', async () => {
    const { engine, wasLoaded } = await withModule("export default () => 'noted';");
    await engine.send('/compact', MAIN, { wait: false, detach: true });
    const viewer = await engineOn(engine.state);
    await new Promise((resolve) => setTimeout(resolve, 1300));
    expect(wasLoaded()).toBe(false);
    await viewer.send('/status');
    await eventually(() => expect(engine.notes()).toContain('noted'));
  });

  test.each([
    ["export default () => { throw new Error('boom'); };", 'notes.mjs failed: boom'],
    ['export default () => 42;', 'neither a string nor a list'],
  ])('a broken module stops the compaction: %s', async (body, message) => {
    const { engine } = await withModule(body);
    await expect(engine.act('compact')).rejects.toThrow(message);
    expect(engine.row().compactionCount).toBe(0);
  });
});

describe('near the window', () => {
  const small = {
    contextTokens: 4000,
    compaction: { reserveTokens: 1000, reserveTokensFloor: 1000, memoryFlush: { softThresholdTokens: 1000 } },
  };

  test('memory is flushed first, then the session is compacted, and no request outgrows the window', async () => {
    const engine = await withDefaults(small);
    for (let turn = 0; turn < 14; turn++) await engine.send(`turn ${turn}${filler(400)}`);
    const steps = engine
      .events()
      .flatMap(({ event }) => ({ 'memory.flushed': 'F', 'session.compacted': 'C' })[event] ?? []);
    expect(steps.join('')).toMatch(/^(FFC){2,3}F?$/);
    expect(Math.max(...engine.calls.map(({ messages }) => textsOf(messages).join('').length / 4))).toBeLessThan(4000);
    expect(engine.said()).toHaveLength(14);
  });

  test('a compaction that fails does not cost the reply', async () => {
    const script = (call) => (call.purpose === 'turn' ? obedient(call) : Promise.reject(new Error('down')));
    const engine = await withDefaults(small, { script });
    await engine.send(filler(1800));
    expect(await engine.send(filler(1800))).toMatchObject({
      status: 'done',
      note: expect.stringContaining('could not be compacted: down'),
    });
  });

  test('compaction.enabled false leaves it to the operator', async () => {
    const engine = await withDefaults({ ...small, compaction: { ...small.compaction, enabled: false } });
    for (let turn = 0; turn < 3; turn++) await engine.send(filler(1500));
    expect(engine.row().compactionCount).toBe(0);
  });
});

test('what notes and summaries cost is stored, and a rebuilt store has the size after the compaction', async () => {
  const engine = await withDefaults({ compaction: { keepRecentTokens: 1 } });
  for (const text of ['long '.repeat(2000), 'short', '/compact']) await engine.send(text);
  const calls = engine.entries().flatMap((entry) => sideCallOf(entry) ?? []);
  expect(calls.map(({ purpose, usage }) => [purpose, usage.input > 2000])).toEqual([
    ['memory', true],
    ['summary', true],
  ]);
  const { totalTokens } = engine.row();
  fs.rmSync(storeFile(engine.state));
  await engine.send('/send on');
  expect(engine.row().totalTokens).toBe(totalTokens);
});
