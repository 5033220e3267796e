import * as z from 'zod';
import { groupedBy } from '../../model/collections.ts';
import type { Verdict } from '../../model/fate.ts';
import { epochMs, fold, lenient, text } from '../../model/lenient.ts';
import { counted } from '../../model/numbers.ts';
import { REPLY_LIFE_MS } from '../../model/outbox.ts';
import type { Send } from '../../model/records.ts';
import type { Row } from '../../model/session.ts';
import { MINUTE, roughDuration, SECOND } from '../../model/time.ts';
import { bareId, type ChatRef, chatId, mentions } from '../../rules/chats.ts';
import { kindOf } from '../../rules/keys.ts';
import { isSilent } from '../../rules/turns/calls.ts';
import type { Clue } from './clues.ts';
import { type Evidence, quoting, RECORD_MORE, type StoredTurn } from './evidence.ts';

/** A send mostly ends within the first time of its reply's being stored, and with the channel's retries within the second. */
export const SENDING = { soonMs: 15 * SECOND, lateMs: 2 * MINUTE };
const LONGEST_WAIT_MS = 10 * MINUTE;
export const OUTBOX_LATE_MS = 5 * MINUTE;
const LEAST_RETRIES = 3;

type Reply = StoredTurn & { chat: ChatRef };

const lost = (lead: string, error?: string): Verdict => ({
  outcome: 'undelivered',
  fault: 'undelivered',
  delivered: false,
  ...(error ? quoting(lead, error) : { cause: `${lead}.`, error: lead }),
});

const channelOf = ({ subsystem = '', text: line }: Clue, channels: readonly string[]): string | undefined =>
  channels.find((channel) => subsystem.includes(channel) || fold(line).startsWith(channel));

/** By chat, oldest first. */
export function sendsOf({ records, clues }: Evidence): Map<string, Send[]> {
  const logged = clues.withRole('sent').map(({ at, trace, facts, text: line }) => ({
    channel: fold(line.split(' ', 1)[0]),
    peer: facts.chatId ?? '',
    at,
    trace,
  }));
  return groupedBy(
    [...records.sends, ...logged].sort((a, b) => a.at - b.at),
    chatId,
  );
}

const pendingSchema = z.object({
  text,
  createdAt: epochMs,
  lastError: text,
  deliveries: lenient(z.array(z.object({ id: text, state: text }))),
});

/** The reply that a row still owes. Up to 2026.7 its parts are fields of the row, beside a flag. */
export function owedBy(row: Row): (z.infer<typeof pendingSchema> & { createdAt: number }) | undefined {
  if (!row.pendingFinalDelivery) return undefined;
  const { data: pending } = pendingSchema.safeParse(
    row.pendingFinalDelivery === true
      ? {
          text: row.pendingFinalDeliveryText ?? '',
          createdAt: row.pendingFinalDeliveryCreatedAt,
          lastError: row.pendingFinalDeliveryLastError,
        }
      : row.pendingFinalDelivery,
  );
  const { createdAt, text: reply, deliveries = [] } = pending ?? {};
  const isSettled =
    deliveries.length > 0 && deliveries.every(({ state }) => state === 'delivered' || state === 'suppressed');
  return createdAt === undefined || isSettled || (reply !== undefined && isSilent(reply))
    ? undefined
    : { ...pending, createdAt };
}

export function fromRow(row: Row, { records, now, explained }: Evidence): Verdict | undefined {
  const owed = owedBy(row);
  const queued = records.failedSends.find(({ id }) => owed?.deliveries?.some((one) => one.id === id));
  if (queued) explained.add(queued);
  if (!owed || (!queued?.isAbandoned && now - owed.createdAt <= LONGEST_WAIT_MS)) return undefined;
  const error = owed.lastError ?? queued?.error;
  const lead = queued?.isAbandoned ? 'The gateway gave up sending the reply' : 'The reply still waits to be sent';
  return {
    ...lost(error ? lead : `${lead}, and no error is recorded`, error),
    isPending: !queued?.isAbandoned && !row.pendingDeliveryNotice,
  };
}

function fromQueue({ session, chat, closing, next }: Reply, { records, explained }: Evidence): Verdict | undefined {
  const queued = records.failedSends.find(
    ({ at, sessionKey, channel = '', to = '' }) =>
      (sessionKey === session.key || chatId({ channel, peer: bareId(to, channel) }) === chatId(chat)) &&
      at >= closing.endedAt - SECOND &&
      at < Math.min(closing.endedAt + SENDING.lateMs, next?.endedAt ?? Infinity),
  );
  if (!queued || (!queued.isAbandoned && queued.attempts < LEAST_RETRIES)) return undefined;
  explained.add(queued);
  const lead = queued.isAbandoned
    ? 'The gateway gave up sending the reply'
    : `Sending the reply has failed ${counted(queued.attempts, 'time')}`;
  return { ...lost(lead, queued.error), isPending: !queued.isAbandoned };
}

/** The setting under which only the message tool reaches this chat. */
export function privateRepliesIn(
  { installation }: Pick<Evidence, 'installation'>,
  { key, row }: StoredTurn['session'],
): string | undefined {
  const { visibleReplies: forAll, groupChat } = Object(installation.config.settings.messages);
  const forRooms =
    groupChat?.visibleReplies !== undefined && kindOf(key, row) === 'group' ? groupChat.visibleReplies : undefined;
  if (installation.detection.owner !== 'openclaw' || (forRooms ?? forAll) !== 'message_tool') return undefined;
  return forRooms ? 'messages.groupChat.visibleReplies' : 'messages.visibleReplies';
}

function fromOutbox({ closing }: Reply, { outbox, now }: Evidence): Verdict | undefined {
  const isOwn = ({ id }: { id: string }): boolean => id === closing.entryId;
  if (outbox?.acknowledged.has(`${closing.entryId}`)) return { outcome: 'answered', delivered: true };
  if (outbox?.expired.some(isOwn))
    return { ...lost(`The reply expired in the outbox after ${roughDuration(REPLY_LIFE_MS)}`), fault: undefined };
  const waiting = outbox?.waiting.find(isOwn);
  if (!waiting || !outbox?.hasAdapter || now - waiting.createdAt <= OUTBOX_LATE_MS) return undefined;
  // The doctor reports the outbox as a whole.
  return { ...lost('The reply still waits in the outbox: no adapter has acknowledged it'), fault: undefined };
}

/** The lines that one failed send logged, with the most telling last. */
function failuresOf({ clues }: Evidence): Clue[][] {
  const groups = [...groupedBy(clues.withRole('send-failed'), (clue) => clue.trace ?? clue).values()];
  const recovered = groupedBy(clues.withRole('sent'), ({ trace }) => trace);
  return groups.filter(([first]) => !(first?.trace && recovered.get(first.trace)?.some(({ at }) => at > first.at)));
}

/** The channel's own answer is shorter than what the gateway makes of it. */
const errorOf = (lines: readonly Clue[]): string => lines.map(({ quote }) => quote).find(Boolean) ?? '';

/**
 * Turns "answered" into "undelivered" where a record says so. Returns the earliest time of a failure that could be tied
 * to a reply by its time alone, since a session that is not among `turns` may have a better claim to that.
 */
export function judgeDeliveries(turns: readonly StoredTurn[], evidence: Evidence): number | undefined {
  const sends = sendsOf(evidence);
  const toChats = turns.filter((turn): turn is Reply => turn.chat !== undefined && turn.opening.by === 'person');
  const copies = new Map(
    [...groupedBy(turns, ({ session }) => session)].map(([session, own]) => [
      session,
      own.map(({ closing }) => closing),
    ]),
  );
  const isSent = ({ chat, closing, next, session }: Reply): boolean => {
    const until = Math.min(
      closing.endedAt + SENDING.lateMs,
      next && !next.continues ? Math.max(next.storedAt, closing.endedAt + SECOND) : Infinity,
    );
    const isCopied = copies
      .get(session)
      ?.some(
        ({ endedAt, sentCopies }) =>
          endedAt >= closing.endedAt &&
          endedAt < closing.endedAt + SENDING.lateMs &&
          sentCopies.includes(closing.reply),
      );
    return Boolean(isCopied || sends.get(chatId(chat))?.some(({ at }) => at >= closing.endedAt && at <= until));
  };
  const sent = new Set(toChats.filter((turn) => !turn.closing.isUnconfirmed && isSent(turn)));
  const failures = new Map<Reply, Clue[]>();
  const doubts = new Map<Reply, Clue[]>();
  const channels = [...new Set(toChats.map(({ chat }) => chat.channel))];
  let guessedFrom: number | undefined;

  const untied: { lines: Clue[]; candidates: Reply[] }[] = [];
  for (const lines of failuresOf(evidence)) {
    const [first] = lines as [Clue];
    const ageOf = ({ closing }: Reply): number => first.at - closing.endedAt;
    const before = toChats.filter(
      (turn) => ageOf(turn) > -SECOND / 10 && ageOf(turn) < SENDING.lateMs && turn.verdict.outcome !== 'running',
    );
    const owner = evidence.clues.ownerOf(first);
    const isNamed = ({ chat, session }: Reply): boolean =>
      owner === undefined
        ? lines.some((line) => mentions(line.text, chat.peer))
        : [fold(session.key), session.row.sessionId].includes(owner);
    const last = before.findLast(isNamed);
    if (last) {
      // Replies that were written together are lost together.
      for (const turn of before)
        if (isNamed(turn) && (turn.closing === last.closing || (!sent.has(turn) && ageOf(turn) < SENDING.soonMs)))
          failures.set(turn, failures.get(turn) ?? lines);
    } else if (owner === undefined && !lines.some(({ text: line }) => /chat_?id\W+-?\d/i.test(line))) {
      const channel = channelOf(first, channels);
      const open = before.filter((turn) => !sent.has(turn) && (channel === undefined || turn.chat.channel === channel));
      untied.push({ lines, candidates: open });
    }
  }
  for (const [index, { lines, candidates }] of untied.entries()) {
    const at = lines[0]?.at ?? 0;
    const open = candidates.filter((turn) => !failures.has(turn));
    const soon = open.filter(({ closing }) => at - closing.endedAt < SENDING.soonMs);
    const rivals = [...groupedBy(soon.length > 0 ? soon : open, ({ chat }) => chatId(chat)).values()];
    const [oldest = []] = rivals.sort((a, b) => (a[0]?.closing.endedAt ?? 0) - (b[0]?.closing.endedAt ?? 0));
    const toCome = untied.slice(index).filter((later) => later.candidates.some((turn) => open.includes(turn))).length;
    if (rivals.length > 0) guessedFrom ??= at - SENDING.lateMs;
    if (toCome >= rivals.length) for (const turn of oldest) failures.set(turn, lines);
    else for (const turn of rivals.flat()) doubts.set(turn, lines);
  }

  for (const turn of toChats) {
    const { session, closing, next, opening } = turn;
    const lines = failures.get(turn);
    const traces = new Set(lines?.map(({ trace }) => trace));
    for (const clue of lines ?? doubts.get(turn) ?? []) evidence.explained.add(clue);
    if (turn.verdict.outcome !== 'answered') continue;
    const owed = owedBy(session.row);
    const isOwed = owed && owed.createdAt >= closing.storedAt && owed.createdAt < (next?.endedAt ?? Infinity);
    const recorded = fromQueue(turn, evidence) ?? (isOwed ? fromRow(session.row, evidence) : undefined);
    const unsent = evidence.clues
      .of(session, closing.endedAt, closing.endedAt + SENDING.soonMs)
      .find(
        ({ role, facts, trace }) =>
          role === 'no-reply' &&
          (traces.has(trace) || (opening.messageId !== undefined && facts.messageId === opening.messageId)),
      );
    if (unsent) evidence.explained.add(unsent);
    const setting = closing.hasSent ? undefined : privateRepliesIn(evidence, session);
    const doubt = doubts.get(turn);
    if (lines) turn.verdict = lost('The reply was written, but sending it failed', errorOf(lines));
    else if (recorded) turn.verdict = recorded;
    else if (closing.isUnconfirmed)
      turn.verdict = lost('The gateway could not confirm that the reply arrived, and said so in the chat');
    else if (sent.has(turn)) turn.verdict = { outcome: 'answered', delivered: true };
    else if (setting)
      turn.verdict = {
        ...lost(`${setting} is "message_tool", and the model answered in plain text instead of calling that tool`),
        fault: 'kept-private',
      };
    else if (unsent && !closing.hasSent) turn.verdict = lost('The reply was written, but never sent', unsent.quote);
    else if (doubt) {
      const { cause, error } = quoting('One of several replies that were written just then was lost', errorOf(doubt));
      turn.verdict = { outcome: 'unknown', fault: 'undelivered', cause: `${cause} ${RECORD_MORE}`, error };
    } else turn.verdict = fromOutbox(turn, evidence) ?? turn.verdict;
  }
  return guessedFrom;
}
