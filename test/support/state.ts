import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { closeInstallation, openInstallation } from '../../src/storage/installation.ts';

export const ROOT = path.resolve(import.meta.dirname, '../..');
export const FIXTURES = path.join(ROOT, 'fixtures');

/** A directory that is removed when the test ends. */
export function scratch() {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'clawscope-test-')));
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

/** An environment with no key, token, state or gateway of the developer's in reach. */
export function isolatedEnv(extra = {}) {
  const home = scratch();
  return {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: home,
    TZ: 'UTC',
    LANG: 'C.UTF-8',
    OPENCLAW_GATEWAY_PORT: '0',
    ...extra,
  };
}

export function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const isBytes = typeof content === 'string' || Buffer.isBuffer(content);
  fs.writeFileSync(file, isBytes ? content : JSON.stringify(content, null, 2));
  return file;
}

export const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));
export const readJsonLines = (file) =>
  fs
    .readFileSync(file, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
export const sessionsDir = (state, agent = 'main') => path.join(state, 'agents', agent, 'sessions');
export const storeFile = (state, agent = 'main') => path.join(sessionsDir(state, agent), 'sessions.json');

export function transcriptFile(state, key) {
  const row = readJson(storeFile(state))[key];
  return path.join(sessionsDir(state), path.basename(row.sessionFile ?? `${row.sessionId}.jsonl`));
}

/** A private copy of a directory under fixtures/. */
export function copyFixture(name) {
  const state = path.join(scratch(), 'state');
  fs.cpSync(path.join(FIXTURES, name), state, { recursive: true });
  return state;
}

/** Transcript text in which each entry is the child of the one before, unless it says otherwise. */
export function transcriptText(entries, start = Date.UTC(2026, 2, 16, 9)) {
  let parentId = null;
  const lines = entries.map((item, index) => {
    const time = item.timestamp ?? start + index * 1000;
    const fields = item.role ? { type: 'message', message: { ...item, timestamp: time } } : item;
    const entry = { id: `e${index}`, parentId, ...fields, timestamp: new Date(time).toISOString() };
    parentId = entry.id;
    return entry;
  });
  const header = { type: 'session', version: 3, id: 'header', timestamp: new Date(start).toISOString() };
  return [header, ...lines].map((line) => `${JSON.stringify(line)}\n`).join('');
}

/** A state directory. A row's `entries` (messages or entries) become its transcript. */
export function stateWith(config = {}, rows = {}) {
  const state = scratch();
  write(path.join(state, 'openclaw.json'), config);
  const stores = {};
  for (const [index, [key, { entries, ...fields }]] of Object.entries(rows).entries()) {
    const agent = /^agent:([^:]+):/.exec(key)?.[1] ?? 'main';
    const row = { sessionId: `session-${index}`, ...fields };
    stores[agent] = { ...stores[agent], [key]: row };
    if (entries) write(path.join(sessionsDir(state, agent), `${row.sessionId}.jsonl`), transcriptText(entries));
  }
  for (const [agent, store] of Object.entries(stores)) write(storeFile(state, agent), store);
  return state;
}

export async function open(stateDir, options = {}) {
  const installation = await openInstallation({ env: isolatedEnv(), stateDir, ...options });
  onTestFinished(() => closeInstallation(installation));
  return installation;
}

/** File name to hash, to show that nothing was changed. */
export function fingerprint(dir) {
  const files = fs.readdirSync(dir, { recursive: true }).filter((name) => fs.statSync(path.join(dir, name)).isFile());
  const hash = (name) =>
    createHash('sha256')
      .update(fs.readFileSync(path.join(dir, name)))
      .digest('hex');
  return Object.fromEntries(files.sort().map((name) => [name, hash(name)]));
}
