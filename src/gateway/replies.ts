import { textOf } from '../model/message.ts';
import type { GatewayClient } from './client.ts';

interface Stream {
  sessionKey: string;
  /** A gateway sends all that the turn has said, with what it said before its tool calls. */
  said: string;
  /** That earlier part, which the transcript has by now. */
  stored: string;
}

/** Reports the part of each session's reply that is not stored yet, and '' when there is none or it cannot be followed. */
export function streamReplies(client: GatewayClient, onReply: (sessionKey: string, text: string) => void): void {
  /** By run: a queued message ends at once, while the session's running turn streams on. */
  const streams = new Map<string, Stream>();
  function finish(runId: string): void {
    const stream = streams.get(runId);
    streams.delete(runId);
    if (stream) onReply(stream.sessionKey, '');
  }
  function endRound(sessionKey: string): void {
    for (const stream of streams.values()) {
      if (stream.sessionKey !== sessionKey || stream.stored === stream.said) continue;
      stream.stored = stream.said;
      onReply(sessionKey, '');
    }
  }
  client.subscribe((event) => {
    if (event.type === 'connection') for (const runId of [...streams.keys()]) finish(runId);
    if (event.type === 'tool') endRound(event.key);
    if (event.type !== 'chat' || event.chat.state === 'status') return;
    const { runId, sessionKey, state, message, deltaText = '', replace } = event.chat;
    if (state !== 'delta') return finish(runId);
    const { said: before = '', stored = '' } = streams.get(runId) ?? {};
    // Later releases send the whole message only in a connection's first frame of a run.
    const said = message ? textOf(message.content) : replace ? deltaText : before + deltaText;
    streams.set(runId, { sessionKey, said, stored });
    onReply(sessionKey, stored && said.startsWith(stored) ? said.slice(stored.length).trimStart() : said);
  });
}
