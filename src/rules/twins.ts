import { createHash } from 'node:crypto';
import type { Settings } from '../config/schema.ts';
import { fold } from '../model/lenient.ts';
import { type Chat, chatAt } from '../model/outbox.ts';
import type { Address } from '../model/session.ts';
import type { Profile } from './profiles/profile.ts';
import { type Route, route } from './routing.ts';

// Keys are in lower case, but "Ab" and "aB" can be two people. The first to write has the usual key.

const TWIN = /~[\da-f]{8}$/;

/** The `twin` of the address that leads to this key. */
export const twinOf = (key: string): string | undefined => TWIN.exec(key)?.[0];

const spelling = ({ peer, thread = '' }: Chat): string => `${peer.trim()}\n${thread.trim()}`;

/** Whether the session at `key`, to which `recorded` has written, is someone else's than `chat`'s. */
export function isAnothers(key: string, recorded: Chat | undefined, chat: Chat): boolean {
  if (!recorded || spelling(recorded) === spelling(chat)) return false;
  return twinOf(key) !== undefined || fold(spelling(recorded)) === fold(spelling(chat));
}

/** Like `route`, and away from a session that has recorded another spelling of the id. */
export async function routeApart(
  address: Address,
  settings: Settings,
  profile: Profile,
  chatRecordedIn: (key: string, agentId: string) => Promise<Chat | undefined> | Chat | undefined,
): Promise<Route> {
  const chat = chatAt(address);
  for (let found = route(address, settings, profile); ; ) {
    const { sessionKey, agentId, namesPeer } = found;
    if (!profile.routing.idsKeepCase || !namesPeer || !sessionKey || !agentId) return found;
    if (!isAnothers(sessionKey, await chatRecordedIn(sessionKey, agentId), chat)) return found;
    const twin = `~${createHash('sha256')
      .update(`${sessionKey}\n${spelling(chat)}`)
      .digest('hex')
      .slice(0, 8)}`;
    found = route({ ...address, twin }, settings, profile);
  }
}
