import { textOf } from '../model/message.ts';
import type { GatewayClient } from './client.ts';

/** Reports each session's reply as it grows, and '' when it is over or can no longer be followed. */
export function streamReplies(client: GatewayClient, onReply: (sessionKey: string, text: string) => void): void {
  /** By run: a queued message ends at once, while the session's running turn streams on. */
  const streaming = new Map<string, string>();
  function finish(runId: string): void {
    const sessionKey = streaming.get(runId);
    streaming.delete(runId);
    if (sessionKey !== undefined) onReply(sessionKey, '');
  }
  client.subscribe((event) => {
    if (event.type === 'connection') for (const runId of [...streaming.keys()]) finish(runId);
    if (event.type !== 'chat' || event.chat.state === 'status') return;
    const { runId, sessionKey, state, message } = event.chat;
    if (state !== 'delta') return finish(runId);
    streaming.set(runId, sessionKey);
    onReply(sessionKey, textOf(message?.content));
  });
}
