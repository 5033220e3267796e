import fs from 'node:fs';
import path from 'node:path';
import { clawscope, race, SCRATCH } from './measure.js';
import { EntryChain, MAIN } from './state.js';

const MINUTE = 60_000;
const GAPS = [1, 2, 8, 1, 25, 3, 90];
const TOOLS = ['read', 'exec', 'web_fetch', 'browser', 'read'];
const TURNS_PER_COMPACTION = 80;
const MODEL = { api: 'anthropic-messages', provider: 'anthropic', model: 'claude-sonnet-4-5' };

/** One long session with gaps, thinking, heartbeats and several tools, so that every policy has rounds to play. */
export function writeGappedState(dir, turns, turnsPerCompaction = TURNS_PER_COMPACTION) {
  const directory = path.join(dir, 'agents/main/sessions');
  fs.mkdirSync(directory, { recursive: true });
  const chain = new EntryChain();
  const usage = { input: 40, output: 120, cacheRead: 9000, cacheWrite: 700 };
  let [time, text] = [Date.UTC(2026, 2, 1), ''];
  for (let turn = 1; turn <= turns; turn++) {
    time += GAPS[turn % GAPS.length] * MINUTE;
    const isHeartbeat = turn % 10 === 0;
    text += chain.message('user', isHeartbeat ? '[OpenClaw heartbeat poll]' : `Question ${turn}`, time);
    for (let round = 0; round <= turn % 3; round++) {
      const [id, name] = [`call${chain.count}`, TOOLS[(turn + round) % TOOLS.length]];
      const thinking = { type: 'thinking', thinking: 'Look first. '.repeat(20), thinkingSignature: 'signed' };
      const call = { type: 'toolCall', id, name, arguments: { path: 'notes.md' } };
      text += chain.message('assistant', [thinking, call], time, { ...MODEL, usage, stopReason: 'toolUse' });
      const result = 'a line of the log, 日志\n'.repeat(40 + ((turn * 37) % 5) * 60);
      text += chain.message('toolResult', result, time, { toolCallId: id, toolName: name });
    }
    text += chain.message('assistant', isHeartbeat ? 'HEARTBEAT_OK' : 'Done.', time, {
      ...MODEL,
      usage,
      stopReason: 'stop',
    });
    if (turn % turnsPerCompaction === 0)
      text += chain.line({ type: 'compaction', summary: 'So far.', firstKeptEntryId: chain.parentId }, time);
  }
  fs.writeFileSync(path.join(directory, 'main.jsonl'), text);
  fs.writeFileSync(
    path.join(directory, 'sessions.json'),
    JSON.stringify({ [MAIN]: { sessionId: 'main', updatedAt: time } }),
  );
  return { dir };
}

function recommendOverReplay(rules) {
  const state = writeGappedState(path.join(SCRATCH, `gapped-${rules}`), 800);
  const context = (flag, expected) => clawscope(state, ['context', flag, '--rules', rules], expected);
  return race(context('--recommend', /"recommendation"/), context('--replay', /"rounds":[1-9]/), 2);
}

function recommendOnTenfold() {
  const recommend = (turns) => {
    const state = writeGappedState(path.join(SCRATCH, `long-${turns}`), turns, Math.ceil(turns / 3));
    return clawscope(state, ['context', '--recommend', '--rules', '2026.7'], /"recommendation"/);
  };
  return race(recommend(1200), recommend(120), 2);
}

export const REPLAY_MEASUREMENTS = [
  ...['native', '2026.3', '2026.7', '2026.9'].map((rules) => [
    `recommend / replay, rules ${rules}`,
    3,
    () => recommendOverReplay(rules),
  ]),
  ['recommend on 1,200 turns / on 120, three compactions in each', 10, recommendOnTenfold],
];
