import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../interop/openclaw.js';
import { blocksIn } from './compare.js';

/** For what a gateway still writes after it has said that a turn is over. */
const SETTLE_MS = 400;
const ENDS = ['final', 'error', 'aborted'];

/** Plays a story's turns in one session. A `watcher` is told before each turn, and is shown each request. */
export class Player {
  constructor(gateway, key, watcher) {
    Object.assign(this, { gateway, key, watcher });
  }

  async play(story) {
    await this.gateway.call('sessions.patch', { key: this.key, label: this.key });
    for (const [at, turn] of story.entries()) {
      if (this.watcher?.hasSeenEnough) return;
      await this.gateway.clock.skip(turn.idleMinutes);
      await this.patch(turn.patch);
      await this.watcher?.beforeTurn(turn, at);
      this.follow(turn.replies ?? []);
      this.running = [];
      await this[turn.kind](turn);
      for (const run of this.running) await run;
      await sleep(SETTLE_MS);
    }
  }

  async patch({ model, thinkingLevel }) {
    if (model) await this.gateway.call('sessions.patch', { key: this.key, model });
    if (!thinkingLevel) return;
    await this.gateway.call('sessions.patch', { key: this.key, thinkingLevel }).catch((error) => {
      // Some models cannot stop thinking.
      if (!error.message.includes('not supported')) throw error;
    });
  }

  /** A gateway may ask more often than the story expects, as when it tries again. */
  follow(replies) {
    const left = [...replies];
    this.gateway.model.onRequest = async (request) => {
      // The skipping clock sets off the gateway's own scheduled jobs, which have sessions of their own.
      if (blocksIn(request.messages[0])[0]?.text?.startsWith('[cron:')) return { text: 'There is nothing to do.' };
      await this.watcher?.onRequest(request);
      const reply = left.shift() ?? { text: 'There is nothing to add.' };
      for (const { input, content } of reply.calls ?? []) {
        if (content) fs.writeFileSync(path.join(this.gateway.workspace, input.path), content);
      }
      return { ...reply, pause: () => this.interfere(reply) };
    };
  }

  /** What happens while a reply streams. False breaks it off. */
  async interfere({ mishap, steer }) {
    const abort = () => this.gateway.call('chat.abort', { sessionKey: this.key });
    if (steer) {
      await this.send(steer);
      await sleep(4 * SETTLE_MS);
    }
    if (mishap === 'aborted') await sleep(SETTLE_MS).then(abort);
    if (mishap === 'aborted-in-tool') {
      const sign = path.join(this.gateway.workspace, 'started');
      fs.rmSync(sign, { force: true });
      this.running.push(until('the command to start', () => fs.existsSync(sign)).then(abort));
    }
    return mishap !== 'cut' && mishap !== 'aborted';
  }

  async send(message, more) {
    const id = randomUUID();
    this.running.push(this.gateway.event('chat', ({ runId, state }) => runId === id && ENDS.includes(state)));
    await this.gateway.call('chat.send', { sessionKey: this.key, message, idempotencyKey: id, ...more });
  }

  chat({ text, image }) {
    const attachment = {
      type: 'image',
      mimeType: 'image/png',
      fileName: 'shot.png',
      content: image?.toString('base64'),
    };
    return this.send(text, image && { attachments: [attachment] });
  }

  compact() {
    return this.send('/compact');
  }

  heartbeat() {
    this.running.push(this.gateway.event('heartbeat'));
    return this.gateway.call('wake', { mode: 'now', text: 'The disk check is due.', sessionKey: this.key });
  }
}
