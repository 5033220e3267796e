import { fold } from '../model/lenient.ts';
import { deliveryOf, originOf, type Session } from '../model/session.ts';
import { plainId } from './identity-links.ts';
import { channelOfKey, kindOf, peerOfKey, restOfKey } from './keys.ts';

export interface ChatRef {
  channel: string;
  peer: string;
}

const LEAST_ID_CHARS = 4;

/** A chat's id as a channel's own records have it: `telegram:group:-100` and `channel:9` less their prefixes. */
export const bareId = (target: string, channel = ''): string =>
  (fold(target).startsWith(`${channel}:`) ? target.slice(channel.length + 1) : target)
    .replace(/^(?:channel|user|chat|group|room|direct|dm):/, '')
    .replace(/:(?:control|topic|thread|btw|approval)\b.*$/, '');

/** The same for every spelling of one chat. */
export const chatId = ({ channel, peer }: ChatRef): string => `${channel}:${plainId(peer)}`;

/** The one chat that a session is for. A session that several chats can write to has none. */
export function ownChatOf({ key, row }: Session): ChatRef | undefined {
  const room = kindOf(key, row) === 'group' ? /(?:^|:)(?:group|channel):(.+)$/.exec(restOfKey(key))?.[1] : undefined;
  const named = room === undefined ? peerOfKey(key) : bareId(room);
  const channel = channelOfKey(key) ?? deliveryOf(row).channel ?? originOf(row)?.provider;
  if (named === undefined || channel === undefined) return undefined;
  // A key is in lower case, and the row has the id as it is spelled.
  const spelled = [deliveryOf(row).to, originOf(row)?.from]
    .map((target = '') => bareId(target, channel))
    .find((id) => plainId(id) === plainId(named));
  return spelled || channelOfKey(key) ? { channel, peer: spelled ?? named } : undefined;
}

/** Whether a text names this id, and not a longer one. */
export function mentions(text: string, id: string): boolean {
  const wanted = fold(id).replace(/^\+/, '');
  const folded = text.toLowerCase();
  const parts = wanted.length >= LEAST_ID_CHARS && folded.includes(wanted) ? folded.split(wanted) : [];
  return parts.some((after, index) => index > 0 && !/[a-z\d]$/.test(parts[index - 1] ?? '') && !/^[a-z\d]/.test(after));
}
