import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { MockServer } from './mock-server.js';

const BOT = { id: 7_000_000_001, is_bot: true, first_name: 'Interop', username: 'interop_example_bot' };
const POLL_MS = 500;
export const MENTION = `@${BOT.username}`;
const REFUSALS = {
  400: { description: 'Bad Request: chat not found' },
  403: { description: 'Forbidden: bot was blocked by the user' },
  429: { description: 'Too Many Requests: retry after 1', parameters: { retry_after: 1 } },
  502: { description: 'Bad Gateway' },
};

/** The Telegram Bot API on loopback, as far as a polling bot needs it. */
export class MockTelegram extends MockServer {
  token = `${BOT.id}:interop`;
  /** The texts that the bot has sent or edited. */
  sent = [];
  updates = [];
  /** By chat id, the status with which all that is sent there is refused. */
  refusals = new Map();
  lastSendAt = 0;
  /** The clock by which messages are dated. */
  now = () => Date.now();

  /** That config with a bot on this server, to which only `people` may write. */
  joining(config, people, more) {
    const allowFrom = people.map(({ id }) => `${id}`);
    const bot = { enabled: true, botToken: this.token, apiRoot: this.url, dmPolicy: 'allowlist', allowFrom, ...more };
    const plugins = { ...config.plugins, allow: [...config.plugins.allow, 'telegram'] };
    return { ...config, plugins, channels: { telegram: bot } };
  }

  /** A direct message to the bot, or one in a room. */
  write(person, words, room) {
    const id = this.updates.length + 1;
    const from = { ...person, is_bot: false };
    const chat = room ? { ...room, type: 'supergroup' } : { ...person, type: 'private' };
    const entities = words.startsWith(MENTION) ? [{ type: 'mention', offset: 0, length: MENTION.length }] : undefined;
    const date = Math.floor(this.now() / 1000);
    this.updates.push({ update_id: id, message: { message_id: id, from, chat, date, text: words, entities } });
  }

  async respond(request, response) {
    const body = await text(request);
    const call = body.startsWith('{') ? JSON.parse(body) : {};
    const status = this.refusals.get(Number(call.chat_id));
    if (call.text !== undefined) this.lastSendAt = Date.now();
    const answer = status
      ? { ok: false, error_code: status, ...REFUSALS[status] }
      : { ok: true, result: await this.answer(request.url.split('/').at(-1), call) };
    response.writeHead(status ?? 200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
  }

  async answer(method, { offset = 0, chat_id: chatId, text: words }) {
    if (method === 'getMe') return BOT;
    if (method === 'getWebhookInfo') return { url: '', pending_update_count: 0 };
    if (method === 'getUpdates')
      return sleep(POLL_MS).then(() => this.updates.filter((one) => one.update_id >= offset));
    if (words === undefined) return true;
    const chat = { id: Number(chatId), type: Number(chatId) < 0 ? 'supergroup' : 'private' };
    this.onSent?.(chat.id, words);
    return { message_id: 1000 + this.sent.push(words), chat, date: Math.floor(this.now() / 1000), text: words };
  }
}
