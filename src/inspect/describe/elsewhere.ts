import { t } from '../../model/language.ts';
import { deliveryOf, originOf, type Session } from '../../model/session.ts';
import { bareId, chatId, ownChatOf } from '../../rules/chats.ts';
import { closingIdOf, kindOf } from '../../rules/keys.ts';
import type { Installation } from '../../storage/installation.ts';
import type { Forgetting } from './forgetting.ts';

const MOST_SESSIONS = 3;

/** The chat that it is for, or else the direct chat that wrote to it last. */
function chatOf(session: Session): string | undefined {
  const { key, row } = session;
  if (/:(?:thread|topic):/.test(key)) return undefined;
  const own = ownChatOf(session);
  const { channel, to = originOf(row)?.from } = deliveryOf(row);
  if (own) return chatId(own);
  return kindOf(key, row) === 'main' && channel && to ? chatId({ channel, peer: bareId(to, channel) }) : undefined;
}

/** Other sessions of the same chat: a changed scope, link, binding or plugin gives a person a new key. */
export function sessionsElsewhere({ sessions }: Installation, session: Session, startedAt = 0): Forgetting[] {
  const chat = chatOf(session);
  const id = closingIdOf(session.key);
  if (!chat && !id) return [];
  const others = sessions.flatMap((other): Forgetting | [] => {
    if (other.key === session.key) return [];
    const theirs = chatOf(other);
    const isRecorded = chat !== undefined && theirs === chat;
    const isOtherChannel = chat && theirs && chat.split(':')[0] !== theirs.split(':')[0];
    if (!isRecorded && (!id || isOtherChannel || closingIdOf(other.key) !== id)) return [];
    const { updatedAt: at } = other.row;
    const cause = (at ?? 0) <= startedAt ? t`until then, this chat wrote to` : t`this chat also wrote to`;
    return { kind: 'elsewhere', at, cause, sessionKey: other.key, isInferred: !isRecorded, isSuspect: true };
  });
  return others.slice(0, MOST_SESSIONS);
}
