import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { BULK, EntryChain, header, longTranscript, MAIN } from './state.js';

const RECORDED = path.resolve(import.meta.dirname, '../../fixtures/states/2026.9.6');
const MODEL_PEER = '333333333';
/** OpenClaw compresses entries from this size on. */
const COMPRESSED_BYTES = 1024;
/** Sessions past this many repeat the conversations of the first ones. */
const DISTINCT_CHATS = 200;

export const LONG = 'agent:main:telegram:direct:long';

export function openDatabase(file) {
  const { DatabaseSync } = process.getBuiltinModule('node:sqlite') ?? {};
  if (!DatabaseSync || !zlib.zstdCompressSync) throw new Error('needs Node 22.16 or later');
  return new DatabaseSync(file, { enableForeignKeyConstraints: false });
}

/** JSONL as values for `event_json`, `event_zstd` and `event_utf8_bytes`. */
function eventsOf(jsonl) {
  return jsonl
    .trimEnd()
    .split('\n')
    .map((json) => {
      const size = Buffer.byteLength(json);
      return size < COMPRESSED_BYTES ? [json, null, size] : [null, zlib.zstdCompressSync(json), size];
    });
}

/** Adds rows like those of a recorded session, under another peer. */
function sessionWriter(database) {
  const recorded = (table) =>
    database.prepare(`SELECT * FROM ${table} WHERE session_key = ?`).get(`agent:main:telegram:direct:${MODEL_PEER}`);
  const [node, window] = [recorded('session_nodes'), recorded('session_windows')];
  const insertInto = (table, row) =>
    database.prepare(`INSERT INTO ${table} VALUES (${Object.keys(row).map((name) => `:${name}`)})`);
  const [addNode, addWindow] = [insertInto('session_nodes', node), insertInto('session_windows', window)];
  const addEvent = database.prepare(`INSERT INTO transcript_events
    (session_id, seq, created_at, event_json, event_zstd, event_utf8_bytes) VALUES (?, ?, ?, ?, ?, ?)`);
  return (peer, time, batches) => {
    const [key, id] = [node.session_key.replace(MODEL_PEER, peer), `session-${peer}`];
    const row = JSON.parse(node.entry_json.replaceAll(MODEL_PEER, peer).replaceAll(window.session_id, id));
    const systemPromptReport = { ...row.systemPromptReport, ...BULK.systemPromptReport };
    const times = { updatedAt: time, sessionStartedAt: time, lastInteractionAt: time, startedAt: time, endedAt: time };
    const json = JSON.stringify({ ...row, ...BULK, systemPromptReport, ...times, totalTokens: 9740 });
    addNode.run({ ...node, session_key: key, current_session_id: id, entry_json: json, updated_at: time });
    addWindow.run({ ...window, session_key: key, session_id: id, primary_conversation_id: null, updated_at: time });
    let seq = 0;
    for (const events of batches) for (const event of events) addEvent.run(id, seq++, time, ...event);
  };
}

function* longEvents(megabytes, now) {
  for (const jsonl of longTranscript(megabytes, now, new EntryChain())) yield eventsOf(jsonl);
}

/** The recorded 2026.9.6 state, with `sessions` short chats added, and one of `megabytes`. */
export function writeSqliteState(dir, { sessions, megabytes }) {
  fs.cpSync(RECORDED, dir, { recursive: true });
  const file = path.join(dir, 'agents/main/agent/openclaw-agent.sqlite');
  const database = openDatabase(file);
  const now = Date.now();
  database.exec('PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA ignore_check_constraints = ON; BEGIN');
  const add = sessionWriter(database);
  const chats = Array.from({ length: DISTINCT_CHATS }, (_, index) => {
    const [chain, time] = [new EntryChain(), now - 30 * 86_400_000];
    return eventsOf(header('chat', time) + [40, 300 + index].map((words) => chain.turn(time, words)).join(''));
  });
  for (let index = 1; index <= sessions; index++) {
    add(`${1e8 + index}`, now - Math.round((index / sessions) * 30 * 86_400_000), [chats[index % DISTINCT_CHATS]]);
  }
  add('long', now, longEvents(megabytes, now));
  // As a gateway leaves them, once it has checked them.
  database.exec('UPDATE session_nodes SET entry_valid = 1 WHERE entry_valid = 0');
  database.exec('DELETE FROM session_canonical_validation_pending; COMMIT; PRAGMA journal_mode = WAL');
  database.close();
  return { dir, database: file };
}

/** Commits as a gateway does: an entry, and the row's time. Each call of `commit` returns the entry's text. */
export function gatewayLike({ database: file }, key = MAIN) {
  const database = openDatabase(file);
  const { id, seq: last } = database
    .prepare(`SELECT current_session_id AS id, max(seq) AS seq FROM session_nodes
      JOIN transcript_events ON session_id = current_session_id WHERE session_key = ?`)
    .get(key);
  const tip = database.prepare('SELECT * FROM transcript_events WHERE session_id = ? AND seq = ?').get(id, last);
  const chain = new EntryChain(
    JSON.parse(tip.event_json ?? zlib.zstdDecompressSync(tip.event_zstd)).id,
    `live${last}-`,
  );
  const append = database.prepare(
    'INSERT INTO transcript_events (session_id, seq, created_at, event_json) VALUES (?, ?, ?, ?)',
  );
  const touch = database.prepare(`UPDATE session_nodes SET updated_at = :now,
    entry_json = json_set(entry_json, '$.updatedAt', CAST(:now AS INTEGER)) WHERE session_key = :key`);
  return {
    commit() {
      const [now, seq] = [Date.now(), last + chain.count + 1];
      database.exec('BEGIN IMMEDIATE');
      append.run(id, seq, now, chain.message('user', `live-${seq}.`, now).trimEnd());
      touch.run({ now, key });
      database.exec('COMMIT');
      return `live-${seq}.`;
    },
    close: () => database.close(),
  };
}
