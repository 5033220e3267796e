import { once } from 'node:events';
import WebSocket from 'ws';

/** Another operator's client, which can stop a channel and decide on an approval. */
export class Operator {
  pending = new Map();
  requests = 0;

  async connect({ url, token }) {
    this.socket = new WebSocket(url).on('error', () => {});
    await once(this.socket, 'message');
    this.socket.on('message', (data) => {
      const frame = JSON.parse(data);
      this.pending.get(frame.id)?.(frame);
    });
    await this.call('connect', {
      minProtocol: 4,
      maxProtocol: 4,
      client: { id: 'cli', mode: 'cli', version: '0', platform: process.platform },
      role: 'operator',
      scopes: ['operator.admin'],
      caps: ['exec-approvals'],
      auth: { token },
    });
    return this;
  }

  async call(method, params = {}) {
    const id = `${++this.requests}`;
    this.socket.send(JSON.stringify({ type: 'req', id, method, params }));
    const { ok, payload, error } = await new Promise((resolve) => this.pending.set(id, resolve));
    if (!ok) throw new Error(`${method}: ${error.message}`);
    return payload;
  }

  close() {
    this.socket.terminate();
  }
}
