import { groupedBy } from '../../model/collections.ts';
import { fold } from '../../model/lenient.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { type ChatRef, chatId, mentions } from '../../rules/chats.ts';
import type { Clue, Clues } from './clues.ts';
import type { StoredTurn } from './evidence.ts';

// Ties the log's failed sends to replies: by session, by the chat's id, or else by time.

/** A send mostly ends within the first time of its reply's being stored, and with the channel's retries within the second. */
export const SENDING = { soonMs: 15 * SECOND, lateMs: 2 * MINUTE };
const SLACK_MS = 100;
const NAMES_A_CHAT = /chat_?id\W+-?\d/i;

export type ChatReply = StoredTurn & { chat: ChatRef };

/** The lines that one failed send logged. */
type Failure = [Clue, ...Clue[]];

export interface SendBlame {
  failures: Map<ChatReply, Failure>;
  /** One of several replies that the failure may be about. */
  doubts: Map<ChatReply, Failure>;
  /** The earliest time of a reply that a failure may have been tied to by time alone. */
  guessedFrom?: number;
}

export const isOfChannel = ({ subsystem = '', text }: Clue, channel: string): boolean =>
  subsystem.includes(channel) || fold(text).startsWith(channel);

/** A send that went through at a later attempt is no failure. */
function failuresIn(clues: Clues): Failure[] {
  const sent = groupedBy(clues.withRole('sent'), ({ trace }) => trace);
  const failures = [...groupedBy(clues.withRole('send-failed'), (clue) => clue.trace ?? clue).values()] as Failure[];
  return failures.filter(([{ trace, at }]) => !(trace && sent.get(trace)?.some((send) => send.at > at)));
}

const ageOf = ({ closing }: ChatReply, [{ at }]: Failure): number => at - closing.endedAt;

/** With as many failures as chats that lack a send, each chat has one. With fewer, nothing tells whose they are. */
function blameByTime(untied: readonly { failure: Failure; candidates: ChatReply[] }[], blame: SendBlame): void {
  for (const [index, { failure, candidates }] of untied.entries()) {
    const open = candidates.filter((reply) => !blame.failures.has(reply));
    const soon = open.filter((reply) => ageOf(reply, failure) < SENDING.soonMs);
    const rivals = [...groupedBy(soon.length > 0 ? soon : open, ({ chat }) => chatId(chat)).values()];
    if (rivals.length === 0) continue;
    blame.guessedFrom ??= failure[0].at - SENDING.lateMs;
    const next = untied.slice(index, index + rivals.length);
    const isEnough =
      next.filter((later) => later.candidates.some((reply) => open.includes(reply))).length >= rivals.length;
    for (const reply of isEnough ? (rivals[0] ?? []) : rivals.flat())
      blame[isEnough ? 'failures' : 'doubts'].set(reply, failure);
  }
}

/** `replies` are oldest first, and `sent` are those for which a send is on record. */
export function blameReplies(replies: readonly ChatReply[], sent: ReadonlySet<ChatReply>, clues: Clues): SendBlame {
  const blame: SendBlame = { failures: new Map(), doubts: new Map() };
  const channels = [...new Set(replies.map(({ chat }) => chat.channel))];
  const untied = [];
  let oldest = 0;
  for (const failure of failuresIn(clues)) {
    // Its first line can be of a draft, which is sent while the reply is still being written.
    const lastAt = (failure.at(-1) ?? failure[0]).at;
    const before: ChatReply[] = [];
    for (
      let index = oldest, reply = replies[index];
      reply && reply.closing.endedAt < lastAt + SLACK_MS;
      reply = replies[++index]
    ) {
      if (ageOf(reply, failure) >= SENDING.lateMs) oldest = index + 1;
      else if (reply.verdict.outcome !== 'running') before.push(reply);
    }
    const owner = clues.ownerOf(failure[0]);
    const named = before.filter(({ chat, session }) =>
      owner === undefined
        ? failure.some(({ text }) => mentions(text, chat.peer))
        : [fold(session.key), session.row.sessionId].includes(owner),
    );
    // Replies that were written together are lost together.
    for (const reply of named) {
      const isLost =
        reply.closing === named.at(-1)?.closing || (!sent.has(reply) && ageOf(reply, failure) < SENDING.soonMs);
      if (isLost && !blame.failures.has(reply)) blame.failures.set(reply, failure);
    }
    if (named.length > 0 || owner !== undefined || failure.some(({ text }) => NAMES_A_CHAT.test(text))) continue;
    const channel = channels.find((one) => isOfChannel(failure[0], one));
    const unsent = before.filter((reply) => !sent.has(reply) && (channel ?? reply.chat.channel) === reply.chat.channel);
    const written = unsent.filter((reply) => ageOf(reply, failure) > -SLACK_MS);
    untied.push({ failure, candidates: written.length > 0 ? written : unsent });
  }
  blameByTime(untied, blame);
  return blame;
}
