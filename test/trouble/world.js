// Plays a story, and knows from the two mocks alone what became of each message.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../interop/openclaw.js';
import { MENTION } from '../interop/telegram.js';
import { MEMBERS, ROOM } from './story.js';

const TURN_SECONDS = 40;
const QUIET_MS = 5000;
const UNRECORDED_MS = 3000;
const ERROR_NOTICE = /^⚠️|request failed|timed out|try again/i;
const ERRORS = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  500: 'api_error',
  529: 'overloaded_error',
};

const numbersIn = (text, word) => [...text.matchAll(new RegExp(`${word}-(\\d+)\\.`, 'g'))].map(([, n]) => Number(n));
const chatOf = ({ room, from, to }) => (room ?? from ?? to).id;

export function configure(config, env, telegram, { dmPolicy }) {
  const groups = { groupPolicy: 'allowlist', groups: { [ROOM.id]: { requireMention: true } } };
  Object.assign(config, telegram.joining(config, MEMBERS, { dmPolicy, ...groups }));
  Object.assign(config.agents.defaults, {
    timeoutSeconds: TURN_SECONDS,
    heartbeat: { every: '0m' },
    maxConcurrent: 12,
  });
  config.session.dmScope = 'per-channel-peer';
  delete env.OPENCLAW_TRAJECTORY;
}

function outcomeOf({ isLetIn, seen }) {
  if (!isLetIn) return 'refused';
  if (seen.receivedAt) return 'answered';
  if (seen.isWritten) return 'undelivered';
  if (seen.isSilenced) return 'silent';
  return seen.calls > 0 || seen.notice ? 'failed' : 'dropped';
}

export class World {
  /** All so far, in the order in which they were written. */
  messages = [];
  /** Those of this round. An older one that got no answer is still in the history, and is left alone. */
  current = [];
  lastCallAt = 0;

  constructor(gateway, telegram) {
    Object.assign(this, { gateway, telegram });
    gateway.model.onRequest = (request) => this.reply(request);
    telegram.onSent = (chat, text) => this.receive(chat, text);
  }

  truth() {
    return this.messages.map((message) => ({
      channel: message.jobId ? 'cron' : 'telegram',
      peer: message.jobId ?? `${chatOf(message)}`,
      text: message.text,
      outcome: outcomeOf(message),
      wasCutOff: message.wasCutOff,
      script: JSON.stringify({ ...message.model, telegram: message.telegram, event: message.event, ...message.seen }),
    }));
  }

  receive(chat, text) {
    const answered = numbersIn(text, 'answer');
    const inChat = this.messages.filter((message) => chatOf(message) === chat && message.isLetIn);
    for (const { number, seen } of inChat) if (answered.includes(number)) seen.receivedAt ??= Date.now();
    const open = inChat.filter((one) => this.current.includes(one) && !one.seen.isWritten && !one.seen.notice);
    const stop = open.find((one) => one.text === '/stop');
    if (stop && answered.length === 0) stop.seen.receivedAt = Date.now();
    else if (open[0] && ERROR_NOTICE.test(text)) open[0].seen.notice = text.slice(0, 60);
  }

  reply({ messages }) {
    this.lastCallAt = Date.now();
    const numbers = numbersIn(JSON.stringify(messages), 'question');
    // Whoever was told that their message failed has to send it again.
    const inView = this.current.filter(
      ({ number, isLetIn, seen }) => isLetIn && !seen.notice && numbers.includes(number),
    );
    // A message that waits may be quoted in front of the one whose turn it is.
    const asked = inView.filter(({ seen }) => !seen.isWritten);
    const message = asked[0] ?? inView.at(-1);
    if (!message) return { text: 'Nothing new.' };
    const { status, times = Infinity, command, says, slowMs = 0, stalls, breaksOff } = message.model;
    const calls = ++message.seen.calls;
    if (status && calls <= times)
      return { mishap: 'refused', status, error: { type: ERRORS[status], message: `scripted ${status}` } };
    if (stalls) return { pause: () => new Promise(() => {}) };
    if (breaksOff) return { text: 'Let me', pause: () => false };
    if (command && calls === 1) return { calls: [{ name: 'exec', input: { command } }] };
    if (says !== undefined) {
      message.seen.isSilenced = true;
      return { text: says };
    }
    return sleep(calls === 1 ? slowMs : 0).then(() => {
      for (const { seen } of asked) seen.isWritten = true;
      return { text: `Here is ${inView.map(({ number }) => `answer-${number}.`).join(' ')}` };
    });
  }

  async send(scripted, event) {
    await sleep(scripted.afterMs);
    const { number, from, room, mentions, to } = scripted;
    const text = scripted.text ?? `${mentions ? `${MENTION} ` : ''}Please see question-${number}.`;
    const message = { ...scripted, text, event, seen: { calls: 0 } };
    this.messages.push(message);
    this.current.push(message);
    if (message.telegram) this.telegram.refusals.set(chatOf(message), message.telegram);
    if (from) this.telegram.write(from, text, room);
    else message.jobId = await this.schedule(text, to);
    if (!message.isAborted) return;
    await until('the turn that is to be stopped', () => message.seen.calls > 0 || message.seen.notice);
    await this.send({ from, text: '/stop', afterMs: 1000, model: {}, isLetIn: true });
  }

  async schedule(text, to) {
    const { id } = await this.gateway.call('cron.add', {
      name: `Job ${text}`,
      schedule: { kind: 'at', at: new Date(Date.now() + 3000).toISOString() },
      deleteAfterRun: false,
      sessionTarget: 'isolated',
      wakeMode: 'now',
      payload: { kind: 'agentTurn', message: text },
      delivery: { mode: 'announce', channel: 'telegram', to: `${to.id}` },
    });
    return id;
  }

  async befall({ event, eventAfterMs }) {
    if (!event) return;
    await sleep(eventAfterMs);
    const { gateway } = this;
    // Telegram can accept a reply that the gateway does not live to record, so no record tells what became of these.
    for (const message of event === 'kill' ? this.current : [])
      message.wasCutOff = message.isLetIn && Date.now() - (message.seen.receivedAt ?? Infinity) < UNRECORDED_MS;
    if (event !== 'bad-config') return this.restart(event === 'kill' ? 'SIGKILL' : 'SIGTERM');
    const file = path.join(gateway.stateDir, 'openclaw.json');
    const good = fs.readFileSync(file, 'utf8');
    fs.writeFileSync(file, good.replace('"groupPolicy": "allowlist"', '"groupPolicy": "alowlist"'));
    await sleep(4000);
    fs.writeFileSync(file, good);
  }

  async restart(signal) {
    const { gateway } = this;
    await gateway.openclaw.stop(signal);
    await gateway.boot();
    // After a few kills in five minutes, 2026.9 leaves its channels off until the operator starts them.
    const log = fs.readFileSync(path.join(gateway.openclaw.env.HOME, 'openclaw.log'), 'utf8');
    if (log.includes('restart-loop breaker tripped'))
      await until('Telegram to start', () =>
        gateway.call('channels.start', { channel: 'telegram' }).catch(() => false),
      );
  }

  async isQuiet(since) {
    const { sessions } = await this.gateway.call('sessions.list', {});
    const isExpected = this.current.some(
      (one) => outcomeOf(one) === 'dropped' || (one.seen.calls === 0 && one.isLetIn && outcomeOf(one) !== 'answered'),
    );
    const quietFor = Date.now() - Math.max(since, this.lastCallAt, this.telegram.lastSendAt);
    return !sessions.some(({ hasActiveRun }) => hasActiveRun) && quietFor > QUIET_MS * (isExpected ? 5 : 1);
  }

  async play(round) {
    this.current = [];
    await Promise.all([this.befall(round), ...round.messages.map((message) => this.send(message, round.event))]);
    // A gateway takes up what a stop interrupted some seconds after it is ready.
    const since = Date.now() + (round.event === 'kill' || round.event === 'restart' ? 2 * QUIET_MS : 0);
    await until('the round to end', () => sleep(800).then(() => this.isQuiet(since)));
    this.telegram.refusals.clear();
  }
}
