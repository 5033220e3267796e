import { listed } from '../../model/numbers.ts';
import { originOf, type Session } from '../../model/session.ts';
import { channelOfId } from '../../rules/envelope.ts';
import { type Peer, plainId, splitPeer } from '../../rules/identity-links.ts';
import type { SeenSender } from '../../rules/turns/senders.ts';

/** Who has written to a session. */
export interface SessionSenders {
  session: Session;
  senders: readonly SeenSender[];
  /** Before a reset. */
  formerSenders?: readonly SeenSender[];
}

const MOST_LISTED = 3;

/** `telegram:123456789` */
export const addressOf = ({ channel, id }: Peer): string => (channel ? `${channel}:${id}` : id);

export const isSamePeer = (a: Peer, b: Peer): boolean => plainId(a.id) === plainId(b.id);

/** `Alice (telegram:123), Bob (whatsapp:+1555) and 2 more` */
export function senderList(senders: readonly (Peer & { names: readonly string[] })[]): string {
  const named = senders
    .slice(0, senders.length > MOST_LISTED + 1 ? MOST_LISTED : undefined)
    .map((sender) => (sender.names.length > 0 ? `${sender.names.at(-1)} (${addressOf(sender)})` : addressOf(sender)));
  return listed(senders.length > named.length ? [...named, `${senders.length - named.length} more`] : named);
}

/** The latest sender of a direct chat, which the row keeps even where the transcript keeps none. */
export function originSender({ row }: Session): SeenSender | undefined {
  const { from, provider, label = '', chatType = row.chatType } = originOf(row) ?? {};
  if (!from || chatType !== 'direct' || provider === 'webchat') return undefined;
  const { id } = splitPeer(from);
  const channel = provider ?? splitPeer(from).channel ?? channelOfId(id);
  if (!channel || /^(heartbeat|cron-event|exec-event)$/.test(channel)) return undefined;
  const name = label.replace(/(?: \(@\w+\))?(?: user)? id:\S+$/, '');
  const names = name && plainId(name) !== plainId(id) ? [name] : [];
  return { id, channel, names, turns: 0, inferredFrom: "the row's origin" };
}
