import { t } from '../../model/language.ts';
import { contentSchema, textOf } from '../../model/message.ts';
import type { WaitingMessage } from '../../model/queue.ts';
import type { Database } from './database.ts';
import { asText } from './driver.ts';
import { lookUp } from './lookup.ts';

type Waiting = WaitingMessage & { key: string };

const field = (column: string, path: string): string =>
  `CASE WHEN json_valid(${column}) THEN ${asText(`json_extract(${column}, '${path}')`)} END`;

/** Input that someone has called off is not lost. */
const ON_PURPOSE = "'user-stop', 'delete', 'reset', 'revoked'";

/** What gateway clients have sent. A collected message keeps its row, marked as consumed. */
function fromClients(agent: Database): Waiting[] {
  const table = 'session_pending_inputs';
  if (!agent.has(table)) return [];
  const unconsumed = agent.has(table, 'consumed_event_id') ? 'AND consumed_event_id IS NULL' : '';
  const endCause = agent.columnOrNull(table, 'end_cause');
  const rows = agent.all<
    Record<'content' | 'endCause', string | null> & { key: string; acceptedAt: number; state: string }
  >(
    `SELECT ${asText('session_key')} AS key, accepted_at AS acceptedAt, ${asText('state')} AS state,
       ${asText(endCause)} AS endCause,
       CASE WHEN json_valid(message_json) THEN ${asText("message_json -> '$.content'")} END AS content
     FROM ${table} WHERE (state IN ('queued', 'interrupted') OR ${endCause} NOT IN (${ON_PURPOSE})) ${unconsumed}
     ORDER BY seq`,
  );
  return rows.map(({ key, acceptedAt, state, endCause: cause, content }) => {
    const text = textOf(contentSchema.parse(JSON.parse(content ?? 'null')));
    const ending = state === 'queued' && !cause ? {} : { isStranded: true, endCause: cause ?? undefined };
    return { key, text, from: 'operator', acceptedAt, ...ending };
  });
}

// The payload is each channel's own. Only Telegram's is known.
const INGRESS = `SELECT ${asText('channel_id')} AS channel, ${asText('account_id')} AS account,
    ${asText('lane_key')} AS lane, received_at AS acceptedAt,
    coalesce(${field('payload_json', '$.update.message.text')}, ${field('payload_json', '$.update.message.caption')}) AS text,
    ${field('payload_json', '$.update.message.from.id')} AS sender
  FROM channel_ingress_events WHERE status IN ('pending', 'claimed') AND lane_key IS NOT NULL ORDER BY received_at`;

// No index has the target, so this reads all of a channel's chats.
const CHATS_OF_LANE = `conversations
  WHERE channel = ? AND account_id = ? AND ? IN (delivery_target, channel || ':' || delivery_target)`;

const SESSION_OF_CHATS = `SELECT ${asText('w.session_key')} AS key, ${asText('conversations.peer_id')} AS peer
  FROM ${lookUp('conversations', 'conversation_id', 'SELECT value ->> 0 AS value FROM json_each(?)')}
  CROSS JOIN session_conversations s USING (conversation_id) CROSS JOIN session_windows w USING (session_id)
  ORDER BY s.last_seen_at DESC LIMIT 1`;

type Ingress = Record<'channel' | 'account' | 'lane', string> &
  Record<'text' | 'sender', string | null> & { acceptedAt: number };

/** Input that is accepted but not yet in a turn. Asked again, it reads only after a commit. */
export class WaitingReader {
  private known?: { version: string; waiting: Map<string, WaitingMessage[]> };
  /** By lane, its chats. They hold until another chat is added. */
  private chats = { newest: '', byLane: new Map<string, string>() };

  constructor(
    private readonly agent: Database,
    private readonly shared: Database,
  ) {}

  /** Oldest first, by session key. */
  read(): Map<string, WaitingMessage[]> {
    const version = `${this.agent.version()} ${this.shared.version()}`;
    if (this.known?.version === version) return this.known.waiting;
    const all = this.agent.exists() ? [...fromClients(this.agent), ...this.fromChannels()] : [];
    const waiting = new Map<string, WaitingMessage[]>();
    for (const { key, ...message } of all.sort((a, b) => (a.acceptedAt ?? 0) - (b.acceptedAt ?? 0))) {
      waiting.set(key, [...(waiting.get(key) ?? []), message]);
    }
    this.known = { version, waiting };
    return waiting;
  }

  /** Channel messages name no session. They belong to the one that their chat last wrote to. */
  private fromChannels(): Waiting[] {
    const { agent, shared } = this;
    if (!shared.exists() || !shared.has('channel_ingress_events') || !agent.has('session_conversations')) return [];
    const newest = `${agent.tuples('conversation_id', 'conversations ORDER BY rowid DESC LIMIT 1')}`;
    if (newest !== this.chats.newest) this.chats = { newest, byLane: new Map() };
    return shared.all<Ingress>(INGRESS).flatMap(({ channel, account, lane, acceptedAt, text, sender }) =>
      agent
        .all<{ key: string; peer: string }>(SESSION_OF_CHATS, this.chatsOf(channel, account, lane))
        .map(({ key, peer }) => ({
          key,
          text: text ?? t`(a ${channel} message)`,
          from: `${channel}:${sender ?? peer}`,
          acceptedAt,
        })),
    );
  }

  private chatsOf(...lane: [channel: string, account: string, lane: string]): string {
    const { byLane } = this.chats;
    const chats = byLane.get(`${lane}`) ?? JSON.stringify(this.agent.tuples('conversation_id', CHATS_OF_LANE, ...lane));
    byLane.set(`${lane}`, chats);
    return chats;
  }
}
