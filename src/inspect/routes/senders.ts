import { t } from '../../model/language.ts';
import { listed } from '../../model/numbers.ts';
import { originOf, type Session } from '../../model/session.ts';
import { channelOfId } from '../../rules/envelope.ts';
import { type Peer, plainId, splitPeer } from '../../rules/identity-links.ts';
import { isPartOfName } from '../../rules/names.ts';
import type { SeenSender } from '../../rules/turns/senders.ts';

/** Who has written to a session. */
export interface SessionSenders {
  session: Session;
  senders: readonly SeenSender[];
  /** Before a reset. */
  formerSenders?: readonly SeenSender[];
}

/** `telegram:123456789` */
export const addressOf = ({ channel, id }: Peer): string => (channel ? `${channel}:${id}` : id);

export const isSamePeer = (a: Peer, b: Peer): boolean => plainId(a.id) === plainId(b.id);

/** `Alice (telegram:123), Bob (whatsapp:+1555) and 2 more` */
export function senderList(senders: readonly (Peer & { names: readonly string[] })[]): string {
  return listed(
    senders.map((one) => (one.names.length > 0 ? `${one.names.at(-1)} (${addressOf(one)})` : addressOf(one))),
    3,
  );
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
  return { id, channel, names, turns: 0, inferredFrom: t`the row's origin` };
}

/** A chat whose key is its one sender's id has no other, and its row names them. */
export function isNamedByRow(session: Session): boolean {
  const latest = originSender(session);
  return latest !== undefined && latest.names.length > 0 && session.key.endsWith(`:${plainId(latest.id)}`);
}

const bareId = (id: string): string => plainId(id).replace(/^\+/, '');

/** Whether someone goes by this name, or some words of it, or has this id. */
export function answersTo(sender: Peer & { names: readonly string[] }, name: string): boolean {
  const { channel, id } = splitPeer(name);
  const isOnChannel = !channel || !sender.channel || channel === sender.channel || sender.channelInferred;
  return (
    (isOnChannel && [name, id].some((spelled) => bareId(spelled) === bareId(sender.id))) ||
    sender.names.some((known) => isPartOfName(name, known))
  );
}
