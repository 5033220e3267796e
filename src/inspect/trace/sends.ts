import { groupedBy } from '../../model/collections.ts';
import { fold } from '../../model/lenient.ts';
import type { SentNote } from '../../model/records.ts';
import { SECOND } from '../../model/time.ts';
import { chatId } from '../../rules/chats.ts';
import type { Exchange } from '../../rules/turns/exchanges.ts';
import type { Evidence, StoredTurn } from './evidence.ts';
import { type ChatReply, SENDING } from './send-failures.ts';

// Ties the sends that worked to replies.

/** A notice is stored within this time of being sent. */
const NOTICE_MS = 2 * SECOND;

/** By chat, oldest first. The channel's table and the log may both have a send. */
export function sendsOf({ records, clues }: Evidence): Map<string, SentNote[]> {
  const logged = clues.withRole('sent').map(({ at, facts, text: line }) => ({
    channel: fold(line.split(' ', 1)[0]),
    peer: facts.chatId ?? '',
    messageId: facts.messageId,
    at,
  }));
  return groupedBy(
    [...records.sends, ...logged].sort((a, b) => a.at - b.at),
    chatId,
  );
}

/** A message that is steered into a run can get a reply of its own, and the gateway sends them all when the run ends. */
export function lastOfRunAmong(replies: readonly ChatReply[]): (reply: ChatReply) => ChatReply {
  const steered = new Map<Exchange | undefined, ChatReply>(
    replies.filter(({ opening }) => opening.continues).map((reply) => [reply.opening, reply]),
  );
  const lastOfRun = (reply: ChatReply): ChatReply => {
    const following = steered.get(reply.next);
    return following ? lastOfRun(following) : reply;
  };
  return lastOfRun;
}

/** What is sent later may be the next reply, or a notice: that this one is in doubt, or of a restart. */
function sendingEnds({ closing }: ChatReply, last: ChatReply, { records: { boots } }: Evidence): number {
  const { endedAt, unconfirmedAt = Infinity } = last.closing;
  const restartedAt = boots.find(({ at }) => at > closing.endedAt)?.at ?? Infinity;
  const nextAt = last.next && !last.next.continues ? Math.max(last.next.storedAt, endedAt + SECOND) : Infinity;
  return Math.min(nextAt, restartedAt, unconfirmedAt - NOTICE_MS, endedAt + SENDING.lateMs);
}

/**
 * Those of `replies`, oldest first, for which a send is on record: the channel's, or the gateway's copy in the
 * transcript. A send vouches for one reply only.
 */
export function sentAmong(
  replies: readonly ChatReply[],
  turns: readonly StoredTurn[],
  sends: ReadonlyMap<string, SentNote[]>,
  lastOfRun: (reply: ChatReply) => ChatReply,
  evidence: Evidence,
): Set<ChatReply> {
  const copied = groupedBy(
    turns.filter(({ closing }) => closing.sentCopies.length > 0),
    ({ session }) => session,
  );
  const hasCopy = ({ session, closing: { endedAt, reply } }: ChatReply): boolean =>
    (copied.get(session) ?? []).some(
      ({ closing }) =>
        closing.endedAt >= endedAt && closing.endedAt < endedAt + SENDING.lateMs && closing.sentCopies.includes(reply),
    );
  const owners = new Map<SentNote | string, Exchange>();
  const takesSend = (reply: ChatReply): boolean => {
    const { closing } = reply;
    const chat = chatId(reply.chat);
    const until = sendingEnds(reply, lastOfRun(reply), evidence);
    const idOf = (send: SentNote): SentNote | string => (send.messageId ? `${chat} ${send.messageId}` : send);
    const send = sends
      .get(chat)
      ?.find((one) => one.at >= closing.endedAt && one.at <= until && (owners.get(idOf(one)) ?? closing) === closing);
    if (send && reply.verdict.outcome === 'answered') owners.set(idOf(send), closing);
    return send !== undefined;
  };
  return new Set(replies.filter((reply) => takesSend(reply) || hasCopy(reply)));
}
