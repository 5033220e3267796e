import { type Entry, storedTime } from '../../model/entry.ts';
import { excerpt } from '../../model/excerpt.ts';
import { blocksOf, isThinking, type Message, textOf, type Usage } from '../../model/message.ts';
import { SECOND } from '../../model/time.ts';
import type { Profile } from '../profiles/profile.ts';
import { isModelReply, isNoReply } from './calls.ts';
import { isMirror } from './copies.ts';
import { AFTER_RESTART, isRuntimeContext, type Utterance } from './speakers.ts';
import { type Ending, type Starter, spotOfEntry, type Turn, turnAfter } from './turn.ts';

const TEXT_CHARS = 400;
/** A message that is stored this soon after an unfinished turn's last entry was taken into that turn. */
const JOINED_MS = SECOND;

/** A turn, as far as it tells what became of its message. It holds no entry. */
export interface Exchange {
  by: Starter;
  said: readonly Utterance[];
  /** The session that sent it. */
  source?: string;
  entryId?: string;
  messageId?: string;
  /** When it was sent, when it was stored, and when its turn's last entry was. */
  at: number;
  storedAt: number;
  endedAt: number;
  toolMs: number;
  /** The gateway says that it goes on with the turn before: it was steered in, or a restart cut that one. */
  continues: boolean;
  ending: Ending;
  /** Its latest error, also where a retry answered after it. */
  error?: string;
  replyId?: string;
  /** The start of its last call's text. */
  reply: string;
  silence?: 'NO_REPLY' | 'thinking' | 'empty';
  calls: number;
  /** Of its last call, if that succeeded. */
  call?: Pick<Message, 'provider' | 'model'>;
  usage?: Usage;
  hasSent: boolean;
  /** The starts of the replies that the gateway noted as sent during it, which may be an earlier turn's. */
  sentCopies: string[];
  /** When the gateway told the person that it could not confirm the reply. */
  unconfirmedAt?: number;
  /** A reset came after it. */
  isBeforeReset?: boolean;
}

type Extras = Pick<
  Exchange,
  'storedAt' | 'endedAt' | 'toolMs' | 'replyId' | 'calls' | 'sentCopies' | 'unconfirmedAt' | 'isBeforeReset'
>;

const startOf = (message: Message | undefined): string => excerpt(textOf(message?.content).slice(0, TEXT_CHARS), 80);

function silenceOf({ content }: Message): Exchange['silence'] {
  if (isNoReply(textOf(content))) return 'NO_REPLY';
  return blocksOf(content).some(isThinking) ? 'thinking' : 'empty';
}

function exchangeOf(turn: Turn, extras: Extras): Exchange {
  const { prompt, spot, ending, lastCall } = turn;
  const record = prompt?.__openclaw;
  const call = isModelReply(lastCall?.message) ? lastCall?.message : undefined;
  return {
    ...extras,
    by: turn.startedBy,
    said: turn.utterances.map((one) => ({ ...one, text: excerpt(one.text, TEXT_CHARS) })),
    source: prompt?.provenance?.sourceSessionKey,
    entryId: spot.entryId,
    messageId: record?.transport?.messageId,
    at: spot.at ?? extras.storedAt,
    continues:
      record?.steerTargetRunId !== undefined ||
      (turn.startedBy === 'system' && AFTER_RESTART.test(textOf(prompt?.content))),
    ending,
    error: turn.lastFailure?.error,
    reply: startOf(call),
    silence: ending === 'silent' && call ? silenceOf(call) : undefined,
    call: call && { provider: call.provider, model: call.model },
    usage: turn.usage,
    hasSent: turn.hasSent,
  };
}

/** Entries are given oldest first. */
export function exchangesOf(entries: Iterable<Entry>, profile: Profile): Exchange[] {
  const read: { turn: Turn; extras: Extras }[] = [];
  let turn: Turn | undefined;
  for (const entry of entries) {
    const before = turn;
    const at = storedTime(entry) ?? read.at(-1)?.extras.endedAt ?? 0;
    turn = turnAfter(turn, entry, spotOfEntry(entry), profile);
    if (turn && turn.spot !== before?.spot)
      read.push({
        turn,
        extras: { storedAt: at, endedAt: at, toolMs: 0, calls: 0, sentCopies: [] },
      });
    const current = read.at(-1);
    if (!current) continue;
    const { extras } = current;
    const isResult = entry.message?.role === 'toolResult';
    if (isResult) extras.toolMs += Math.max(0, at - extras.endedAt);
    if (turn && (isResult || turn !== before))
      Object.assign(extras, {
        endedAt: at,
        replyId: isResult || entry.type === 'custom' || isRuntimeContext(entry) ? extras.replyId : entry.id,
      });
    if (turn && turn.lastCall !== before?.lastCall && turn.lastCall) extras.calls++;
    if (entry.type === 'reset') extras.isBeforeReset = true;
    if (isMirror(entry)) {
      extras.sentCopies.push(startOf(entry.message));
      if (`${entry.message?.idempotencyKey}`.includes(':pending-final:')) extras.unconfirmedAt ??= at;
    }
    current.turn = turn ?? current.turn;
  }
  return read.map((one) => exchangeOf(one.turn, one.extras));
}

/** A message, and the exchange that ended its turn. */
export interface Thread {
  opening: Exchange;
  closing: Exchange;
  /** The first exchange after that. */
  next?: Exchange;
  /** How often it was answered. */
  answers: number;
}

const wordsOf = ({ said }: Exchange): string => JSON.stringify(said.map(({ text, sender }) => [text, sender?.id]));

const isSameMessage = (a: Exchange, b: Exchange): boolean =>
  a.said.length > 0 &&
  a.messageId === b.messageId &&
  (a.messageId !== undefined || (a.at === b.at && a.at < b.storedAt)) &&
  wordsOf(a) === wordsOf(b);

const isJoined = (open: Exchange, next: Exchange): boolean =>
  open.ending === 'open' && !open.isBeforeReset && (next.continues || next.storedAt - open.endedAt < JOINED_MS);

/** Releases store a message again for each retry, and several messages can share one turn. */
export function threadsOf(exchanges: readonly Exchange[]): Thread[] {
  const threads: Thread[] = [];
  for (const opening of exchanges.toReversed()) {
    const later = threads.at(-1);
    const answers = opening.ending === 'answered' ? 1 : 0;
    if (later && isSameMessage(opening, later.opening)) {
      Object.assign(later, { opening, answers: later.answers + answers });
      if (answers > 0 && later.closing.ending !== 'answered') later.closing = opening;
    } else if (
      later &&
      (isJoined(opening, later.opening) ||
        (later.opening.continues && opening.ending === 'aborted' && later.opening.by === 'system'))
    )
      threads.push({ ...later, opening, answers: 0 });
    else threads.push({ opening, closing: opening, next: later?.opening, answers });
  }
  return threads.reverse();
}
