import { createPublicKey, randomUUID, verify } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { FIXTURES, readJsonLines, write } from './state.ts';

export const [JULY, SEPTEMBER] = ['2026.7.35', '2026.9.6'];
export const MAIN = 'agent:main:main';
export const TOKEN = 'fake-gateway-token';

export const CERTIFICATE = path.join(FIXTURES, 'gateway/test-cert.pem');
const keys = () => ({
  cert: fs.readFileSync(CERTIFICATE),
  key: fs.readFileSync(path.join(FIXTURES, 'gateway/test-key.pem')),
});

/** A real gateway fails a call on any other parameter. Those after the `|` are known to September only. */
const PARAMETERS = {
  connect: 'minProtocol maxProtocol client role scopes caps auth device',
  'config.get': '',
  'config.patch': 'raw baseHash replacePaths',
  'sessions.rewind': '| sessionKey agentId entryId',

  'sessions.branches.switch': '| sessionKey agentId leafEntryId',
  'cron.list': 'offset limit includeDisabled | sessionKey',
  'cron.runs': 'scope limit',
  'audit.list': 'kind after limit',
  health: '',
  'logs.tail': 'cursor limit maxBytes',
  'sessions.usage': 'limit range agentScope mode utcOffset | timeZone',
  'sessions.search': '| query scope limit',
  'chat.message.get': 'sessionKey agentId messageId maxChars',
  'sessions.subscribe': '',
  'sessions.messages.subscribe': 'key agentId',
  'sessions.messages.unsubscribe': 'key agentId',
  'sessions.list': 'limit offset agentId archived includeGlobal includeUnknown | sortBy activeOnly',
  'sessions.describe': 'key | agentId',
  'sessions.create': 'key agentId label parentSessionKey message | fork',
  'sessions.reset': 'key agentId reason | expectedSessionId',
  'sessions.patch': 'key agentId label archived sendPolicy model | expectedSessionId',
  'sessions.compact': 'key agentId maxLines',
  'sessions.abort': 'key agentId runId | clearQueued',
  'chat.send':
    'sessionKey agentId message idempotencyKey deliver originatingChannel originatingTo originatingAccountId | queueMode',
  'chat.history': 'sessionKey agentId limit offset maxChars cursor',
  'diagnostics.lanes': '',
  'channels.status': '',
  'models.list': 'view | agentId preparedOnly',
  'exec.approval.list': '',
};
const WRITES = /^(chat\.send|config\.patch|sessions\.(create|reset|patch|compact|abort|rewind|branches\.switch))$/;

export const refuse = (message, details) => {
  throw Object.assign(new Error(message), { body: { code: 'INVALID_REQUEST', message, details } });
};
function mergePatch(old, patch) {
  if (patch?.constructor !== Object) return patch ?? undefined;
  const merged = Object.entries(patch).map(([key, value]) => [key, mergePatch(old?.[key], value)]);
  return JSON.parse(JSON.stringify({ ...old, ...Object.fromEntries(merged) }));
}

const said = (text) => [{ type: 'text', text }];

/**
 * A gateway on loopback that answers with the frames recorded from a release, filled in from a little state.
 * A turn replies "Re: <text>". One whose text has "slow" stalls until `finishTurn`, and one with "break" fails.
 */
export class FakeGateway {
  calls = [];
  sessions = new Map();
  connections = 0;
  /** By method: runs in place of the answer, once. */
  once = {};
  /** Methods that it does not know, and those that it never answers. */
  unknown = [];
  ignored = [];
  turns = new Map();
  waiting = [];
  seenRuns = new Set();
  channelAccounts = {};
  approvals = [];
  jobs = [];
  log = [];
  models = [];
  /** The headers of each request for a connection. */
  upgrades = [];
  isApproved = true;

  constructor(release, options) {
    Object.assign(this, { release, token: TOKEN, protocol: 4, port: 0, config: {} }, options);
    this.frames = readJsonLines(path.join(FIXTURES, 'gateway', `${release}.jsonl`));
  }

  get url() {
    return `${this.tls ? 'wss' : 'ws'}://127.0.0.1:${this.port}`;
  }

  get writes() {
    return this.calls.filter(({ method }) => WRITES.test(method));
  }

  recorded(method) {
    const { id } = this.frames.find((frame) => frame.method === method) ?? refuse(`unknown method: ${method}`);
    return this.frames.find((frame) => frame.type === 'res' && frame.id === id).payload;
  }

  async start() {
    this.listener = (this.tls ? https.createServer(keys()) : http.createServer()).listen(this.port, '127.0.0.1');
    const verifyClient = ({ req }) => this.upgrades.push(req.headers) && !this.refusesUpgrade;
    this.server = new WebSocketServer({ server: this.listener, verifyClient });
    this.server.on('connection', (socket) => this.accept(socket));
    await once(this.server, 'listening');
    this.port = this.server.address().port;
    if (this.lockFile) {
      const places = { configPath: path.join(this.stateDir, 'openclaw.json') };
      if (this.release === SEPTEMBER) places.stateDir = this.stateDir;
      write(this.lockFile, `${JSON.stringify({ pid: process.pid, port: this.port, ...places })}\n\t \t\n`);
    }
    return this;
  }

  /** Like a restart, it forgets the runs that it has seen. */
  async stop() {
    if (this.lockFile) fs.rmSync(this.lockFile, { force: true });
    this.seenRuns.clear();
    this.dropConnections();
    await new Promise((resolve) => this.listener.close(resolve).closeAllConnections());
  }

  dropConnections() {
    for (const socket of this.server.clients) socket.terminate();
  }

  add(key, fields = {}, messages = []) {
    const row = { ...this.recorded('sessions.describe').session, key, sessionId: randomUUID(), ...fields };
    this.sessions.set(key, { row, messages: [] });
    for (const message of messages) this.store(key, message);
    return row;
  }

  store(key, message) {
    const { messages } = this.sessions.get(key);
    messages.push({ timestamp: Date.now(), __openclaw: { id: randomUUID(), seq: messages.length + 1 }, ...message });
    this.emit('session.message', { sessionKey: key });
  }

  emit(event, payload, seq) {
    for (const socket of this.server?.clients ?? [])
      socket.send(JSON.stringify({ type: 'event', event, payload, seq }));
  }

  chat(state, { runId, sessionKey, deliver }, text) {
    const { payload } = this.frames.find((frame) => frame.event === 'chat' && frame.payload.state === state);
    const message = text === undefined ? undefined : { ...payload.message, content: said(text) };
    if (!deliver) this.emit('chat', { ...payload, runId, sessionKey, message });
  }

  startTurn(turn) {
    const { sessionKey, text, runId } = turn;
    this.turns.set(sessionKey, turn);
    this.store(sessionKey, { role: 'user', content: text, idempotencyKey: `${runId}:user` });
    this.chat('delta', turn, 'Thinking it over');
    if (!text.includes('slow')) this.finishTurn(sessionKey, text.includes('break') ? 'error' : 'final');
  }

  /** What waited is then collected into one turn, under a run id of its own. */
  finishTurn(sessionKey = MAIN, state = 'final') {
    const turn = this.turns.get(sessionKey);
    this.turns.delete(sessionKey);
    const reply = state === 'aborted' ? 'Thinking it over' : `Re: ${turn.text.split('\n').at(-1)}`;
    this.store(sessionKey, { role: 'assistant', content: said(reply), stopReason: state === 'final' ? 'stop' : state });
    this.chat(state, turn, reply);
    const texts = this.waiting.splice(0).map(({ text }, index) => `---\nQueued #${index + 1} (from cli)\n${text}`);
    if (texts.length > 0) this.startTurn({ sessionKey, runId: randomUUID(), text: texts.join('\n\n') });
  }

  accept(socket) {
    this.connections++;
    socket.send(JSON.stringify(this.frames[0]));
    socket.on('message', (data) => {
      const { id, method, params } = JSON.parse(data);
      const respond = (fields) => socket.send(JSON.stringify({ type: 'res', id, ...fields }));
      this.calls.push({ method, params });
      if (this.ignored.includes(method)) return;
      const instead = this.once[method];
      delete this.once[method];
      try {
        const answer = () => this.answer(method, params);
        respond({ ok: true, payload: instead ? instead(answer) : answer() });
      } catch (error) {
        if (!error.body) throw error;
        respond({ ok: false, error: error.body });
      }
    });
  }

  answer(method, params) {
    const allowed = PARAMETERS[method];
    if (allowed === undefined || this.unknown.includes(method)) refuse(`unknown method: ${method}`);
    const known = (this.release === JULY ? allowed.split('|')[0] : allowed).split(' ');
    const unknown = Object.keys(params).find((name) => !known.includes(name));
    if (unknown) refuse(`invalid ${method} params: at root: unexpected property '${unknown}'`);
    const key = params.key ?? params.sessionKey;
    if (/^(chat\.send|sessions\.(reset|patch))$/.test(method) && !this.sessions.has(key)) this.add(key);
    return this[method](params, this.sessions.get(key));
  }

  connect({ minProtocol, maxProtocol, auth, device, client, role, scopes }) {
    if (this.protocol < minProtocol || this.protocol > maxProtocol) {
      refuse('protocol mismatch', { code: 'PROTOCOL_MISMATCH', expectedProtocol: this.protocol });
    }
    if (!auth.token && !auth.password && !device)
      refuse('device identity required', { code: 'DEVICE_IDENTITY_REQUIRED' });
    if (this.token && (auth.token ?? auth.password) !== this.token)
      refuse('unauthorized', { code: 'AUTH_TOKEN_MISMATCH' });
    if (device) {
      const { nonce, ts } = this.frames[0].payload;
      const signed = `v3|${device.id}|${client.id}|${client.mode}|${role}|${scopes}|${ts}|${auth.token ?? ''}|${nonce}|${client.platform}|`;
      const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: device.publicKey } });
      if (!verify(null, Buffer.from(signed), key, Buffer.from(device.signature, 'base64url'))) refuse('bad signature');
      if (!this.isApproved) refuse('pairing required', { code: 'PAIRING_REQUIRED', requestId: 'request-1' });
    }
    const hello = this.recorded('connect');
    return {
      ...hello,
      auth: { ...hello.auth, scopes: this.scopes ?? (this.wantsDevice && !device ? [] : scopes) },
      snapshot: { ...hello.snapshot, stateDir: this.servedDir ?? this.stateDir },
      policy: { ...hello.policy, ...this.policy },
    };
  }

  listed = ({ row }) => ({ ...row, hasActiveRun: this.turns.has(row.key) });
  'config.get' = () => ({ resolved: this.config, hash: JSON.stringify(this.config) });
  'config.patch'({ raw, baseHash }) {
    if (baseHash !== JSON.stringify(this.config)) refuse('config changed since last load');
    this.config = mergePatch(this.config, JSON.parse(raw));
    return { ok: true };
  }
  'sessions.rewind' = () => ({});
  'sessions.branches.switch' = () => ({});
  'cron.list' = ({ sessionKey }) => ({ jobs: this.jobs.filter((job) => !sessionKey || job.sessionKey === sessionKey) });
  'cron.runs' = () => ({ entries: [] });
  'audit.list' = () => ({ events: [] });
  health = () => ({ ok: true });
  'logs.tail' = ({ cursor = 0 }) => ({ lines: this.log.slice(cursor), cursor: this.log.length });
  'sessions.subscribe' = () => ({ subscribed: true });
  'sessions.messages.subscribe' = ({ key }) => ({ subscribed: true, key });
  'sessions.messages.unsubscribe' = ({ key }) => ({ subscribed: false, key });
  'diagnostics.lanes' = () => this.recorded('diagnostics.lanes');
  'channels.status' = () => ({ ts: Date.now(), channelAccounts: this.channelAccounts });
  'models.list' = () => ({ models: this.models });
  'exec.approval.list' = () => this.approvals;
  /** As recorded, it does not say whether a turn is running. */
  'sessions.describe' = (_, session) => ({ session: session?.row ?? null });
  'sessions.compact' = ({ key }) => ({ ...this.recorded('sessions.compact'), key });

  'sessions.list'({ limit = 100, offset = 0, archived = false, activeOnly }) {
    const isWanted = (row) => row.archived === archived && (row.hasActiveRun || !activeOnly);
    const rows = [...this.sessions.values()].map(this.listed).filter(isWanted);
    const paging = { hasMore: offset + limit < rows.length, nextOffset: offset + limit };
    return { ...this.recorded('sessions.list'), ...paging, sessions: rows.slice(offset, offset + limit) };
  }

  'chat.history'({ sessionKey, limit, offset = 0 }, session) {
    if (!session) return { sessionKey, messages: [] };
    const end = Math.max(0, session.messages.length - offset);
    const items = this.waiting.map(({ runId, text }) => ({
      runId,
      state: 'queued',
      message: { role: 'user', content: text },
    }));
    return {
      ...this.recorded('chat.history'),
      sessionId: session.row.sessionId,
      messages: session.messages.slice(Math.max(0, end - limit), end),
      sessionInfo: this.listed(session),
      inFlightRun: this.turns.get(sessionKey),
      pendingInputs: this.release === JULY ? undefined : { items, total: items.length },
      hasMore: end > limit,
      nextOffset: offset + limit,
    };
  }

  'chat.send'({ sessionKey, message: text, idempotencyKey: runId, deliver }, { row }) {
    if (row.sendPolicy === 'deny') refuse('send blocked by session policy');
    if (this.seenRuns.has(runId)) return { runId, status: 'in_flight' };
    this.seenRuns.add(runId);
    const turn = { sessionKey, text, runId, deliver };
    if (this.turns.has(sessionKey)) {
      this.waiting.push(turn);
      this.chat('final', turn);
    } else this.startTurn(turn);
    return { ...this.recorded('chat.send'), runId };
  }

  'sessions.abort'({ key, clearQueued }) {
    if (clearQueued) this.waiting = [];
    if (!this.turns.has(key)) return { ok: true, abortedRunId: null, status: 'no-active-run' };
    this.finishTurn(key, 'aborted');
    return { ok: true, status: 'aborted' };
  }

  'sessions.reset'({ key, expectedSessionId }, session) {
    if (expectedSessionId && expectedSessionId !== session.row.sessionId)
      refuse(`Session ${key} changed before reset.`);
    if (this.turns.has(key)) this.finishTurn(key, 'aborted');
    if (this.release === JULY) session.row.sessionId = randomUUID();
    session.messages = [];
    this.emit('sessions.changed', { sessionKey: key, reason: 'new' });
    return { ...this.recorded('sessions.reset'), key, entry: session.row };
  }

  'sessions.patch'({ key, expectedSessionId, ...changes }, { row }) {
    if (this.release === SEPTEMBER && changes.archived && !expectedSessionId) refuse('expectedSessionId required');
    return { ok: true, key, entry: Object.assign(row, changes) };
  }

  'sessions.create'({ key = `agent:main:dashboard:${randomUUID()}`, ...fields }) {
    return { ...this.recorded('sessions.create'), key, sessionId: this.add(key, fields).sessionId };
  }
}

export async function fakeGateway(release, options = {}) {
  const gateway = await new FakeGateway(release, options).start();
  onTestFinished(() => gateway.stop());
  return gateway;
}
