import * as z from 'zod';
import type { Verdict } from '../../model/fate.ts';
import { t } from '../../model/language.ts';
import { epochMs, lenient, text } from '../../model/lenient.ts';
import { counted } from '../../model/numbers.ts';
import { REPLY_LIFE_MS } from '../../model/outbox.ts';
import type { SentNote } from '../../model/records.ts';
import type { Row } from '../../model/session.ts';
import { MINUTE, roughDuration, SECOND } from '../../model/time.ts';
import { bareId, chatId } from '../../rules/chats.ts';
import { kindOf } from '../../rules/keys.ts';
import { isSilent } from '../../rules/turns/calls.ts';
import type { Clue } from './clues.ts';
import { type Evidence, lastSignOfLife, quoting, RECORD_MORE, type StoredTurn } from './evidence.ts';
import type { ChatReply } from './send-failures.ts';
import { blameReplies, isOfChannel, SENDING } from './send-failures.ts';
import { lastOfRunAmong, sentAmong } from './sends.ts';

const LONGEST_WAIT_MS = 10 * MINUTE;
export const OUTBOX_LATE_MS = 5 * MINUTE;
export const LEAST_RETRIES = 3;

const lost = (lead: string, error?: string): Verdict => ({
  outcome: 'undelivered',
  fault: 'undelivered',
  delivered: false,
  ...(error ? quoting(lead, error) : { cause: t`${lead}.`, error: lead }),
});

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
  const lead = queued?.isAbandoned ? t`The gateway gave up sending the reply` : t`The reply still waits to be sent`;
  return {
    ...lost(error ? lead : t`${lead}, and no error is recorded`, error),
    isPending: !queued?.isAbandoned && !row.pendingDeliveryNotice,
  };
}

function fromQueue({ session, chat, closing, next }: ChatReply, { records, explained }: Evidence): Verdict | undefined {
  const queued = records.failedSends.find(
    ({ at, sessionKey, channel = '', to = '' }) =>
      (sessionKey === session.key || chatId({ channel, peer: bareId(to, channel) }) === chatId(chat)) &&
      at >= closing.endedAt - SECOND &&
      at < Math.min(closing.endedAt + SENDING.lateMs, next?.endedAt ?? Infinity),
  );
  if (!queued || (!queued.isAbandoned && queued.attempts < LEAST_RETRIES)) return undefined;
  explained.add(queued);
  const lead = queued.isAbandoned
    ? t`The gateway gave up sending the reply`
    : t`Sending the reply has failed ${counted(queued.attempts, 'time')}`;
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

function fromOutbox({ closing, verdict }: ChatReply, { outbox, now }: Evidence): Verdict | undefined {
  const isOwn = ({ id }: { id: string }): boolean => id === closing.entryId;
  if (outbox?.acknowledged.has(`${closing.entryId}`)) return { ...verdict, delivered: true };
  if (outbox?.expired.some(isOwn))
    return { ...lost(t`The reply expired in the outbox after ${roughDuration(REPLY_LIFE_MS)}`), fault: undefined };
  const waiting = outbox?.waiting.find(isOwn);
  if (!waiting || !outbox?.hasAdapter || now - waiting.createdAt <= OUTBOX_LATE_MS) return undefined;
  // The doctor reports the outbox as a whole.
  return { ...lost(t`The reply still waits in the outbox: no adapter has acknowledged it`), fault: undefined };
}

function inDoubt(lead: string, evidence?: string): Verdict {
  const { cause, error } = evidence ? quoting(lead, evidence) : { cause: t`${lead}.`, error: lead };
  return { outcome: 'unknown', fault: 'undelivered', cause: `${cause} ${RECORD_MORE}`, error };
}

const WENT_DOWN = t`No send of the reply is on record, and the gateway went down just then`;

/** How the gateway ended, if it did while the reply may have been on its way, or waited for the `last` of its run. */
function stopAfter({ closing }: ChatReply, last: ChatReply, evidence: Evidence): 'stop' | 'kill' | undefined {
  const { boots } = evidence.records;
  const next = boots.findIndex(({ at }) => at > closing.endedAt);
  const endedAt = boots[next - 1]?.endedAt;
  const isSoon =
    next > 0 && (endedAt ?? lastSignOfLife(evidence, boots[next]?.at)) < last.closing.endedAt + SENDING.soonMs;
  return isSoon ? (endedAt === undefined ? 'kill' : 'stop') : undefined;
}

/** For a reply of which neither a send nor a failed one is on record. */
function unrecorded(
  reply: ChatReply,
  last: ChatReply,
  evidence: Evidence,
  channelErrors: readonly Clue[],
  isRecorded: boolean,
): Verdict | undefined {
  const { session, opening, closing, next, chat } = reply;
  if (closing.hasSent) return undefined;
  if (closing.unconfirmedAt !== undefined)
    return lost(t`The gateway could not confirm that the reply arrived, and said so in the chat`);
  const setting = privateRepliesIn(evidence, session);
  if (setting)
    return {
      ...lost(t`${setting} is "message_tool", and the model answered in plain text instead of calling that tool`),
      fault: 'kept-private',
    };
  const until = closing.endedAt + SENDING.soonMs;
  const unsent = evidence.clues
    .of(session, closing.endedAt, until)
    .find(
      ({ role, facts }) =>
        role === 'no-reply' && opening.messageId !== undefined && facts.messageId === opening.messageId,
    );
  if (unsent) return lost(t`The reply was written, but never sent`, unsent.quote);
  if (isRecorded && stopAfter(reply, last, evidence)) return inDoubt(WENT_DOWN);
  const isFollowed = (next?.storedAt ?? Infinity) < closing.endedAt + SECOND;
  const errors = channelErrors.filter(
    (clue) => clue.at > closing.storedAt - SENDING.soonMs && clue.at < until && isOfChannel(clue, chat.channel),
  );
  return errors[0] && !isFollowed && evidence.now > until
    ? inDoubt(t`No send of the reply is on record, and the channel had errors just then`, errors[0].quote)
    : fromOutbox(reply, evidence);
}

/**
 * Turns "answered" into "undelivered" where a record says so. Returns the time from which a failure was tied to a reply
 * by time alone, since a session that is not among `turns` may have a better claim to that.
 */
export function judgeDeliveries(
  turns: readonly StoredTurn[],
  sends: ReadonlyMap<string, SentNote[]>,
  evidence: Evidence,
): number | undefined {
  const { clues, explained } = evidence;
  const replies = turns
    .filter((turn): turn is ChatReply => turn.chat !== undefined && turn.opening.by === 'person')
    .sort((a, b) => a.closing.endedAt - b.closing.endedAt);
  const lastOfRun = lastOfRunAmong(replies);
  const sent = sentAmong(replies, turns, sends, lastOfRun, evidence);
  const { failures, doubts, guessedFrom } = blameReplies(replies, sent, clues);
  // The lack of a send means something only on a channel whose sends are recorded.
  const recording = [...new Set([...sends.values()].flatMap(([send]) => send?.channel ?? []))];
  const channelErrors = clues.all.filter(
    (clue) =>
      clue.level === 'error' &&
      clue.role === 'trouble' &&
      /\bsend/i.test(clue.text) &&
      recording.some((one) => isOfChannel(clue, one)),
  );
  for (const reply of replies) {
    const { session, closing, next, chat } = reply;
    const failure = failures.get(reply);
    const doubt = doubts.get(reply);
    for (const clue of failure ?? doubt ?? []) explained.add(clue);
    if (reply.verdict.outcome !== 'answered') continue;
    const { createdAt: owedAt = 0, deliveries = [] } = owedBy(session.row) ?? {};
    const isOwed = owedAt >= closing.storedAt && owedAt < (next?.endedAt ?? Infinity);
    const queued = fromQueue(reply, evidence) ?? (isOwed ? fromRow(session.row, evidence) : undefined);
    // A send on record may be that of the part that did arrive.
    const isPartlyOwed = isOwed && deliveries.some(({ state }) => state === 'delivered');
    const last = lastOfRun(reply);
    if (failure) reply.verdict = lost(t`The reply was written, but sending it failed`, failure[0].quote);
    // A gateway gives up on a send that a kill cut off, although the channel may have taken it.
    else if ((queued || closing.unconfirmedAt || isPartlyOwed) && stopAfter(reply, last, evidence) === 'kill')
      reply.verdict = sent.has(reply) && !isPartlyOwed ? { ...reply.verdict, delivered: true } : inDoubt(WENT_DOWN);
    else if (queued) reply.verdict = queued;
    else if (sent.has(reply)) reply.verdict = { ...reply.verdict, delivered: true };
    else if (doubt)
      reply.verdict = inDoubt(t`One of several replies that were written just then was lost`, doubt[0].quote);
    else
      reply.verdict =
        unrecorded(reply, last, evidence, channelErrors, recording.includes(chat.channel)) ?? reply.verdict;
  }
  // The replies of one run go out together, so one that has no send is lost with the last.
  for (const reply of replies) {
    const { verdict } = lastOfRun(reply);
    if (reply.verdict.outcome === 'answered' && !sent.has(reply) && verdict.fault === 'undelivered')
      reply.verdict = verdict;
  }
  return guessedFrom;
}
