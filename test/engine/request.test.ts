import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { MINUTE } from '../../src/model/time.ts';
import { toAnthropic } from '../../src/rules/request/anthropic.ts';
import { cliJson } from '../support/cli.ts';
import { modelServer } from '../support/model-server.ts';
import { stateWith, write } from '../support/state.ts';
import { tool } from './script.ts';
import { engineOn, MAIN, NOON } from './support.ts';

const PRUNING = {
  mode: 'cache-ttl',
  ttl: '5m',
  keepLastAssistants: 1,
  softTrimRatio: 0.01,
  hardClearRatio: 0.03,
  minPrunableToolChars: 1000,
};
const READ = tool('read', { path: 'big.txt' });

async function withPruning(config, options) {
  const state = stateWith({ ...config, agents: { defaults: { ...config.agents?.defaults, contextPruning: PRUNING } } });
  write(path.join(state, 'workspace/big.txt'), 'a line of output 输出\n'.repeat(600));
  return engineOn(state, options);
}

async function preview({ state, clock }, message, flags = []) {
  const words = [
    'context',
    MAIN,
    '--request',
    '--message',
    message,
    '--at',
    new Date(clock.now).toISOString(),
    ...flags,
  ];
  return (await cliJson(state, words)).messages;
}

test.each(['native', '2026.3', '2026.7'])(
  'under %s rules, whatever came before, the preview is what is sent',
  async (rules) => {
    const step = fc.record({
      text: fc.constantFrom('hi 你好', READ, READ + READ, `${READ + READ}[[together]]`, '/compact', 'abort'),
      pause: fc.constantFrom(0, MINUTE, 6 * MINUTE),
    });
    let pruned = 0;
    const story = async (steps) => {
      const engine = await withPruning({}, { rules });
      await engine.send(READ + READ);
      for (const { text, pause } of steps) {
        engine.clock.now += pause;
        const [expected, at] = [await preview(engine, text, ['--rules', rules]), engine.calls.length];
        if (text === 'abort') await engine.busyWith(text).then(() => engine.act('abort'));
        else await engine.send(text);
        if (text === '/compact') continue;
        expect(toAnthropic(engine.calls[at].messages)).toEqual(expected);
        pruned += Number(/result content cleared|result trimmed/.test(JSON.stringify(expected)));
      }
    };
    await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 6 }), story), {
      seed: 3,
      numRuns: 4,
      endOnFailure: true,
    });
    expect(pruned).toBeGreaterThan(0);
  },
);

test('on the wire too; the pruned view then holds, and the transcript keeps everything', async () => {
  const server = await modelServer([{ call: { name: 'read', input: { path: 'big.txt' } } }]);
  const engine = await withPruning(server.configFor(), { script: null });
  await engine.send('look');
  const before = fs.readFileSync(engine.file(), 'utf8');
  engine.clock.now += 6 * MINUTE;
  const expected = await preview(engine, 'next');
  await engine.send('next');
  await engine.send('and again');
  const [sent, later] = server.requests.slice(-2).map(({ body }) => body.messages);
  expect(sent).toEqual(expected);
  expect(JSON.stringify(sent[2])).toContain('Tool result trimmed');
  expect(later.slice(0, 4)).toEqual(sent.slice(0, 4));
  expect(fs.readFileSync(engine.file(), 'utf8').startsWith(before)).toBe(true);
});

test('a turn reads no more of a long transcript than of a short one', async () => {
  const bytesReadAfter = async (count) => {
    const old = Array.from({ length: count }, (_, index) => ({
      role: index % 2 ? 'assistant' : 'user',
      content: 'x'.repeat(2000),
    }));
    const entries = [...old, { type: 'compaction', summary: 'Long ago.', firstKeptEntryId: `e${count - 2}` }];
    const engine = await engineOn(stateWith({}, { [MAIN]: { updatedAt: NOON, entries } }));
    const spies = [vi.spyOn(fs, 'readSync'), vi.spyOn(fs, 'readFileSync')];
    await engine.send(READ);
    const sizes = spies.flatMap(({ mock }) =>
      mock.results.map(({ type, value }) => (type === 'return' ? (value.length ?? value) : 0)),
    );
    vi.restoreAllMocks();
    expect(JSON.stringify(engine.calls[0].messages)).toContain('Long ago.');
    return sizes.reduce((sum, size) => sum + size);
  };
  const [short, long] = [await bytesReadAfter(1000), await bytesReadAfter(20_000)];
  expect(short).toBeGreaterThan(4000);
  expect(long).toBeLessThan(short * 1.1);
});

test('the model is told the time of each message, and what it was sent before never changes', async () => {
  const config = (userTimezone) => ({ agents: { defaults: { userTimezone } } });
  const engine = await engineOn(stateWith(config('Asia/Shanghai')));
  await engine.send('one');
  write(path.join(engine.state, 'openclaw.json'), config('UTC'));
  engine.clock.now += 90 * MINUTE;
  await engine.send('two');
  const [first, second] = engine.calls;
  expect([second.system, second.messages[0]]).toEqual([first.system, first.messages[0]]);
  expect([0, 2].map((at) => second.messages[at].content[0].text)).toEqual([
    '[Mon 2026-03-16 20:00 GMT+8] one',
    '[Mon 2026-03-16 13:30 UTC] two',
  ]);
});
