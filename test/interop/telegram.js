import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { MockServer } from './mock-server.js';

const BOT = { id: 7_000_000_001, is_bot: true, first_name: 'Interop', username: 'interop_example_bot' };
const POLL_MS = 500;

/** The Telegram Bot API on loopback, as far as a polling bot needs it. */
export class MockTelegram extends MockServer {
  token = `${BOT.id}:interop`;
  /** The texts that the bot has sent or edited. */
  sent = [];
  updates = [];

  /** That config with a bot on this server, to which only `people` may write. */
  joining(config, people, more) {
    const allowFrom = people.map(({ id }) => `${id}`);
    const bot = { enabled: true, botToken: this.token, apiRoot: this.url, dmPolicy: 'allowlist', allowFrom, ...more };
    const plugins = { ...config.plugins, allow: [...config.plugins.allow, 'telegram'] };
    return { ...config, plugins, channels: { telegram: bot } };
  }

  /** A direct message to the bot. */
  write(person, words) {
    const id = this.updates.length + 1;
    const [from, chat] = [
      { ...person, is_bot: false },
      { ...person, type: 'private' },
    ];
    const date = Math.floor(Date.now() / 1000);
    this.updates.push({ update_id: id, message: { message_id: id, from, chat, date, text: words } });
  }

  async respond(request, response) {
    const body = await text(request);
    const result = await this.answer(request.url.split('/').at(-1), body.startsWith('{') ? JSON.parse(body) : {});
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ ok: true, result }));
  }

  async answer(method, { offset = 0, chat_id: chatId, text: words }) {
    if (method === 'getMe') return BOT;
    if (method === 'getWebhookInfo') return { url: '', pending_update_count: 0 };
    if (method === 'getUpdates')
      return sleep(POLL_MS).then(() => this.updates.filter((one) => one.update_id >= offset));
    if (words === undefined) return true;
    const chat = { id: Number(chatId), type: 'private' };
    return { message_id: 1000 + this.sent.push(words), chat, date: Math.floor(Date.now() / 1000), text: words };
  }
}
