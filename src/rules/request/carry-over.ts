import type { Settings } from '../../config/schema.ts';
import { type Entry, entryTime } from '../../model/entry.ts';
import { own } from '../../model/lenient.ts';
import { type Message, textOf } from '../../model/message.ts';
import { deliveryOf, originOf, type Session } from '../../model/session.ts';
import { channelOfKey, kindOf } from '../keys.ts';
import type { Profile } from '../profiles/profile.ts';
import { isSilent } from '../turns/calls.ts';
import { isHuman, utterancesOf } from '../turns/speakers.ts';
import { historyLimitOf } from './turns.ts';
import { windowOf } from './window.ts';

// Two ways in which a message outlives the context that it was in.

const TELEGRAM_QUOTES = 10;
const ROOM_QUOTES = 50;
export const QUOTED_CHARS = 2000;

/** The entry that a daily or idle reset would add to this branch. What it keeps begins with a user message. */
export function resetAfter(branch: readonly Entry[], { reset }: Profile): Entry {
  const spoken = windowOf(branch).filter(({ message: { role } }) => role === 'user' || role === 'assistant');
  const tail = reset.carriesOver ? spoken.slice(-reset.carriesOver) : [];
  const first = tail.find(({ message: { role } }, at) => role === 'user' && tail[at + 1]?.message.role !== 'user');
  return { type: 'reset', firstKeptEntryId: first?.entry?.id };
}

/** What a channel quotes back with the chat's next message, as "Conversation context". */
export interface Quoting {
  channel: string;
  count: number;
  /** Otherwise this is the most that it may quote: a room's other talk takes places too, and is in no transcript. */
  isCertain: boolean;
  since: number;
}

export function quotingOf(session: Session, settings: Settings, profile: Profile): Quoting | undefined {
  const { key, row } = session;
  const kind = kindOf(key, row);
  const channel = channelOfKey(key) ?? deliveryOf(row).channel ?? originOf(row)?.provider;
  if (!profile.request.quotesChat || !channel || (kind !== 'main' && kind !== 'group')) return undefined;
  const isCertain = kind === 'main' && channel === 'telegram';
  const limits = own(settings.channels, channel);
  const ofChannel = kind === 'group' ? (limits?.historyLimit ?? ROOM_QUOTES) : limits?.dmHistoryLimit;
  const count = historyLimitOf({ session, settings }) ?? ofChannel ?? (isCertain ? TELEGRAM_QUOTES : 0);
  return count > 0 ? { channel, count, isCertain, since: row.sessionStartedAt ?? 0 } : undefined;
}

/** Its text, if the chat saw it or a gateway quotes it as though it had. */
export function quotableText(entry: Entry, { since }: Quoting): string | undefined {
  const { message } = entry;
  if (!message || (entryTime(entry) ?? 0) < since) return undefined;
  const text = message.role === 'user' ? humanText(message) : message.role === 'assistant' && textOf(message.content);
  return text && !isSilent(text) ? text : undefined;
}

const humanText = (message: Message): string =>
  utterancesOf(message)
    .flatMap(({ speaker, text }) => (isHuman(speaker) ? text : []))
    .join('\n');
