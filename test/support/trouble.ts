import fs from 'node:fs';
import path from 'node:path';
import { cliJson } from './cli.ts';
import { findingsIn, JULY, reply, START } from './doctor.ts';
import { runSql } from './sqlite.ts';
import { stateWith, write } from './state.ts';

export const second = (count) => START + count * 1000;
export const iso = (time) => new Date(time).toISOString();
/** An hour into the story. */
export const NOW = ['--at', iso(second(3600))];

export const keyOf = (id) => `agent:main:telegram:direct:${id}`;
export const NAMES = { 1001: 'Ines', 1002: '王伟', 1003: 'Omar' };

export const asks = (id, text, at, more) => ({
  role: 'user',
  content: text,
  timestamp: second(at),
  __openclaw: {
    senderId: `${id}`,
    senderName: NAMES[id],
    transport: { channel: 'telegram', messageId: `${at}` },
    ...more,
  },
});
export const answers = (text, at, more) => reply(text, { timestamp: second(at), provider: 'p', model: 'm', ...more });
export const fails = (errorMessage, at) => answers('', at, { stopReason: 'error', errorMessage, usage: undefined });

/** A line as OpenClaw's file logger writes it. */
export const logged = (at, level, message, { trace, subsystem = 'channels/telegram', ...fields } = {}) =>
  `${JSON.stringify({
    0: JSON.stringify({ subsystem }),
    ...(Object.keys(fields).length > 0 ? { 1: fields, 2: message } : { 1: message }),
    _meta: { date: iso(second(at)), logLevelName: level },
    traceId: trace,
  })}\n`;
export const sendOk = (id, at, trace) => logged(at, 'INFO', `telegram outbound send ok chatId=${id}`, { trace });

export const logOf = (state) => path.join(state, 'gateway.log');
export const addToLog = (state, ...lines) => fs.appendFileSync(logOf(state), lines.join(''));

const literal = (value) =>
  typeof value === 'number'
    ? value
    : value === undefined
      ? 'NULL'
      : `'${(typeof value === 'string' ? value : JSON.stringify(value)).replaceAll("'", "''")}'`;

/** Makes tables in the shared database with just the columns that these rows have. */
export async function addTables(state, tables) {
  const statements = Object.entries(tables).flatMap(([table, rows]) => {
    const columns = [...new Set(rows.flatMap(Object.keys))];
    const values = rows.map((row) => `(${columns.map((name) => literal(row[name]))})`);
    return [`CREATE TABLE ${table} (${columns})`, `INSERT INTO ${table} VALUES ${values}`];
  });
  await runSql(write(path.join(state, 'state/openclaw.sqlite'), ''), ...statements);
}

export const arrived = (id, at, more) => ({
  channel_id: 'telegram',
  lane_key: `telegram:${id}`,
  status: 'completed',
  received_at: second(at),
  completed_at: second(at + 0.3),
  ...more,
});

/** `chats` has the entries of each person's session, or its row with them. */
export async function gatewayState({ chats = {}, rows = {}, log = [], tables, config }) {
  const telegram = { dmPolicy: 'allowlist', allowFrom: Object.keys(NAMES) };
  const sessions = Object.entries(chats).map(([id, chat]) => {
    const origin = { provider: 'telegram', chatType: 'direct', from: `telegram:${id}`, label: NAMES[id] };
    return [
      keyOf(id),
      { updatedAt: second(600), status: 'done', origin, ...(Array.isArray(chat) ? { entries: chat } : chat) },
    ];
  });
  const settings = {
    ...JULY,
    logging: { file: 'gateway.log' },
    session: { dmScope: 'per-channel-peer' },
    channels: { telegram },
    ...config,
  };
  const state = stateWith(settings, { ...Object.fromEntries(sessions), ...rows });
  write(logOf(state), log.join(''));
  if (tables) await addTables(state, tables);
  return state;
}

export const traced = (state, ...words) => cliJson(state, ['trace', ...NOW, ...words]);
export const outcomesIn = async (state, ...words) =>
  (await traced(state, ...words)).messages.map(({ outcome }) => outcome);

export const warningsIn = async (state, words = NOW) =>
  (await findingsIn(state, words)).filter(({ severity }) => severity !== 'info');
