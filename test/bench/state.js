import fs from 'node:fs';
import path from 'node:path';

export const MAIN = 'agent:main:main';
export const NEEDLE = 'needle-in-the-archive';
const COMPACTION_EVERY_BYTES = 2 ** 19;
const VOCABULARIES = {
  mixed: 'deploy the ledger 发布 service failed retry 数据库 budget review ticket cache "quoted" 👍 path/to/file',
  ASCII: 'deploy the ledger release service failed retry database budget review ticket cache "quoted" ok path/to/file',
  Chinese: '部署 这个 账本 发布 服务 失败了， 重试 数据库 预算 审核 工单 缓存。 「引用」 好的 文件路径',
};

function proseIn(language) {
  const [words, gap] = [VOCABULARIES[language].split(' '), language === 'Chinese' ? '' : ' '];
  return (seed, length) =>
    Array.from({ length }, (_, index) => words[(seed * 31 + index * (index + 7)) % words.length]).join(gap);
}

/** Writes entries that each follow the one before. */
export class EntryChain {
  count = 0;

  constructor(parentId = null, prefix = 'e', language = 'mixed') {
    Object.assign(this, { parentId, prefix, prose: proseIn(language) });
  }

  line(fields, time) {
    const entry = { type: 'message', id: `${this.prefix}${this.count++}`, parentId: this.parentId, ...fields };
    this.parentId = entry.id;
    return `${JSON.stringify({ ...entry, timestamp: new Date(time).toISOString() })}\n`;
  }

  message(role, content, time, fields = {}) {
    const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
    return this.line({ message: { role, content: blocks, ...fields, timestamp: time } }, time);
  }

  /** A question, a tool call with its result, and an answer. */
  turn(time, resultWords, question = this.prose(this.count, 20)) {
    const id = `call${this.count}`;
    const usage = { input: 40, output: 120, cacheRead: 9000, cacheWrite: 700 };
    const model = { api: 'anthropic-messages', provider: 'anthropic', model: 'claude-opus-4-6', usage };
    const call = { type: 'toolCall', id, name: 'read', arguments: { path: 'notes.md' } };
    return [
      this.message('user', question, time),
      this.message('assistant', [call], time, { ...model, stopReason: 'toolUse' }),
      this.message('toolResult', this.prose(this.count, resultWords), time, { toolCallId: id, toolName: 'read' }),
      this.message('assistant', this.prose(this.count, 60), time, { ...model, stopReason: 'stop' }),
    ].join('');
  }
}

export const header = (id, time) =>
  `${JSON.stringify({ type: 'session', version: 3, id, timestamp: new Date(time) })}\n`;

/** The part after the last compaction has the same size, however long the transcript is. */
export function* longTranscript(megabytes, now, chain) {
  const stretches = (megabytes * 2 ** 20) / COMPACTION_EVERY_BYTES;
  yield header('main', now) + chain.turn(now, 10, NEEDLE);
  for (let stretch = 0; stretch < stretches; stretch++) {
    let text = chain.line(
      { type: 'compaction', summary: chain.prose(stretch, 200), firstKeptEntryId: chain.parentId },
      now,
    );
    while (text.length < COMPACTION_EVERY_BYTES * 0.87) text += chain.turn(now, 1000);
    yield text;
  }
}

function writeLongTranscript(file, megabytes, now, language) {
  const [fd, chain] = [fs.openSync(file, 'w'), new EntryChain(null, 'e', language)];
  for (const text of longTranscript(megabytes, now, chain)) fs.writeSync(fd, text);
  fs.closeSync(fd);
  return chain.parentId;
}

// As in real rows, these two fields are nine tenths of the bytes.
const named = (count, fields) => Array.from({ length: count }, (_, index) => ({ name: `item-${index}`, ...fields }));
export const BULK = {
  skillsSnapshot: { prompt: '<skill>\n<name>notes</name>\n</skill>\n'.repeat(90), skills: named(12) },
  systemPromptReport: {
    systemPrompt: { chars: 28_000 },
    skills: { entries: named(12, { blockChars: 300 }) },
    tools: { schemaChars: 17_000, entries: named(10, { summaryChars: 400, schemaChars: 2600 }) },
  },
};

/** A JSONL state directory whose newest session, the main one, has a transcript of `megabytes`. */
export function writeState(dir, { sessions, megabytes, config = {}, language = 'mixed', turns = 3 }) {
  const [now, prose] = [Date.now(), proseIn(language)];
  const directory = path.join(dir, 'agents/main/sessions');
  fs.mkdirSync(directory, { recursive: true });
  const rows = {};
  for (let index = 0; index < sessions; index++) {
    const [sessionId, peer, updatedAt] = [index ? `session-${index}` : 'main', `${1e8 + index}`, now - index * 60_000];
    const origin = { label: prose(index, 2), provider: 'telegram', chatType: 'direct', from: `telegram:${peer}` };
    const tokens = { model: 'claude-opus-4-6', totalTokens: 9740, contextTokens: 1_000_000 };
    const delivery = { deliveryContext: { channel: 'telegram', to: peer }, lastChannel: 'telegram', lastTo: peer };
    const key = index ? `agent:main:telegram:direct:${peer}` : MAIN;
    rows[key] = { sessionId, updatedAt, chatType: 'direct', origin, ...delivery, ...tokens, ...BULK };
    const chain = new EntryChain(null, 'e', language);
    const said = Array.from({ length: turns }, () => chain.turn(updatedAt, 40, prose(index + chain.count, 20)));
    fs.writeFileSync(path.join(directory, `${sessionId}.jsonl`), header(sessionId, updatedAt) + said.join(''));
  }
  const [store, transcript] = ['sessions.json', 'main.jsonl'].map((name) => path.join(directory, name));
  const tip = writeLongTranscript(transcript, megabytes, now, language);
  fs.writeFileSync(store, JSON.stringify(rows, null, 2));
  const session = { dmScope: 'per-channel-peer', reset: { mode: 'idle', idleMinutes: 1e6 } };
  fs.writeFileSync(path.join(dir, 'openclaw.json'), JSON.stringify({ session, ...config }));
  return { dir, directory, store, transcript, tip };
}
