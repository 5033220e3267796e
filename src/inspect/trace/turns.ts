import { groupedBy } from '../../model/collections.ts';
import type { Arrival } from '../../model/records.ts';
import { deliveryOf, type Session } from '../../model/session.ts';
import { SECOND } from '../../model/time.ts';
import { bareId, type ChatRef, chatId, ownChatOf } from '../../rules/chats.ts';
import { kindOf } from '../../rules/keys.ts';
import { failureOfRow } from '../../rules/lifecycle.ts';
import { type Exchange, threadsOf } from '../../rules/turns/exchanges.ts';
import { isHuman, type Utterance } from '../../rules/turns/speakers.ts';
import type { Installation } from '../../storage/installation.ts';
import { withChannel } from '../routes/channel.ts';
import { outcomeRowOf } from '../sessions/summary.ts';
import type { StoredTurn } from './evidence.ts';
import type { SessionTurns } from './exchanges.ts';

/** The inbox lets go of a message within this time of its being stored. */
export const TAKEN_WITHIN_MS = 5 * SECOND;

/** A run can fail before anything is stored, and then only the row tells of it. */
function unstoredRun(installation: Installation, { session, exchanges }: SessionTurns): Exchange[] {
  const row = outcomeRowOf(installation, session);
  const last = exchanges.at(-1);
  const endedAt = row.endedAt ?? row.updatedAt ?? 0;
  const isStored =
    last &&
    (last.ending === 'open' ||
      (last.ending === 'failed' && (!row.lastRunError || last.endedAt >= (row.startedAt ?? 0))));
  const isOutdated = last && last.ending !== 'failed' && row.startedAt !== undefined && last.storedAt > endedAt;
  if (failureOfRow(row) === undefined || row.mainRestartRecovery?.tombstone || isStored || isOutdated) return [];
  // Where the last stored turn belongs to the run that failed, no second message came.
  const isNew = !last || last.endedAt < (row.startedAt ?? endedAt);
  const at = Math.max(row.startedAt ?? endedAt, (last?.endedAt ?? 0) + SECOND);
  const by = isNew && ownChatOf(session) ? 'person' : 'system';
  const said: Utterance[] = by === 'person' ? [{ speaker: 'unknown', text: '' }] : [];
  const nothing = {
    toolMs: 0,
    calls: 0,
    reply: '',
    sentCopies: [],
    continues: false,
    hasSent: false,
  };
  return [{ ...nothing, by, said, at, storedAt: at, endedAt: Math.max(at, endedAt), ending: 'open' }];
}

function chatOf(
  { config }: Installation,
  session: Session,
  utterance: Utterance | undefined,
  isLatest: boolean,
): ChatRef | undefined {
  if (!utterance || utterance.speaker === 'operator') return undefined;
  const own = ownChatOf(session);
  if (own && kindOf(session.key, session.row) === 'group') return own;
  const { sender, channelInferred } = utterance;
  const { id, channel } = withChannel({ ...sender, channelInferred }, session, config.settings);
  if (id !== undefined && channel !== undefined) return { channel, peer: id };
  const { channel: latest = 'webchat', to } = deliveryOf(session.row);
  if (own || latest === 'webchat') return own;
  // The row names only the chat that wrote last.
  return { channel: latest, peer: isLatest && to ? bareId(to, latest) : 'unknown' };
}

export function storedTurnsOf(installation: Installation, read: SessionTurns): StoredTurn[] {
  const { session } = read;
  const isJob = kindOf(session.key) === 'cron';
  const exchanges = [...read.exchanges, ...unstoredRun(installation, read)].map(
    (one): Exchange =>
      isJob && one.by !== 'agent' && one.said[0]?.speaker !== 'operator' ? { ...one, by: 'cron' } : one,
  );
  return threadsOf(exchanges).map((thread) => {
    const { by, said } = thread.opening;
    const messages =
      by === 'person' ? said.filter(({ speaker }) => isHuman(speaker)).map((utterance) => ({ utterance })) : [];
    const chat = chatOf(installation, session, messages.at(-1)?.utterance, !thread.next);
    return { ...thread, session, chat, messages, verdict: { outcome: 'unknown' } };
  });
}

const plain = (text = ''): string => text.replace(/\s+/g, '').slice(0, 100);

/** Gives each stored message its row of the inbox, and returns the rows that are left. */
export function joinArrivals(turns: readonly StoredTurn[], arrivals: readonly Arrival[]): Arrival[] {
  const left = new Set(arrivals);
  const byChat = groupedBy(
    arrivals.filter(({ state }) => state !== 'abandoned'),
    chatId,
  );
  if (byChat.size === 0) return [...left];
  const everywhere = [...byChat.values()].flat();
  const join = (fits: (arrival: Arrival, turn: StoredTurn, text: string) => boolean): void => {
    for (const turn of turns) {
      // A session that several chats share may not record which of them a message came from.
      const isGuess =
        !ownChatOf(turn.session) && turn.messages.every(({ utterance }) => utterance.speaker === 'unknown');
      const candidates = isGuess ? everywhere : turn.chat ? (byChat.get(chatId(turn.chat)) ?? []) : [];
      for (const message of turn.messages) {
        if (message.arrival) continue;
        const text = plain(message.utterance.text);
        message.arrival = candidates.find(
          (one) => left.has(one) && one.at <= turn.opening.storedAt + SECOND && fits(one, turn, text),
        );
        if (!message.arrival) continue;
        left.delete(message.arrival);
        turn.chat = { channel: message.arrival.channel, peer: message.arrival.peer };
      }
    }
  };
  const mayBe = ({ messageId }: Arrival, { opening }: StoredTurn): boolean =>
    messageId === undefined || opening.messageId === undefined || messageId === opening.messageId;
  const isNear = ({ takenAt = Infinity }: Arrival, { opening }: StoredTurn): boolean =>
    Math.abs(takenAt - opening.storedAt) < TAKEN_WITHIN_MS;
  const says = (one: Arrival, text: string): boolean =>
    Boolean(one.text) && text.includes(plain(one.text).slice(0, 40));
  join((one, { opening }) => one.messageId !== undefined && one.messageId === opening.messageId);
  join((one, turn, text) => mayBe(one, turn) && plain(one.text) === text && isNear(one, turn));
  // The note that a message was let in can be missing, so its lack counts only against the weaker ties.
  join((one, turn, text) => mayBe(one, turn) && one.isAdmitted !== false && says(one, text));
  join(
    (one, turn) =>
      mayBe(one, turn) && one.isAdmitted !== false && !one.isControl && !one.text?.startsWith('/') && isNear(one, turn),
  );
  // Messages that come in a quick run may be stored as one.
  for (const turn of turns) {
    const merged =
      (turn.chat &&
        byChat
          .get(chatId(turn.chat))
          ?.filter((one) => left.has(one) && one.isAdmitted !== false && isNear(one, turn))) ??
      [];
    for (const arrival of merged) {
      const holder = turn.messages.find(({ utterance }) => arrival.text && utterance.text.includes(arrival.text));
      if (holder && left.delete(arrival))
        turn.messages.push({ utterance: { ...holder.utterance, text: `${arrival.text}` }, arrival });
    }
  }
  return [...left];
}
