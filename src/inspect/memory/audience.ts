import type { Settings } from '../../config/schema.ts';
import { fold } from '../../model/lenient.ts';
import type { Session } from '../../model/session.ts';
import { identityOf, membersOf } from '../../rules/identity-links.ts';
import { channelOfKey, kindOf, peerOfKey } from '../../rules/keys.ts';

/** Who is behind some sessions: one session for each person, and the groups and channels. */
interface Audience {
  people: Session[];
  rooms: Session[];
}

export function audienceOf(sessions: readonly Session[], settings: Settings): Audience {
  const members = membersOf(settings);
  const linkNames = new Set(members.map(({ name }) => fold(name)));
  const people = new Map<string, Session>();
  const rooms: Session[] = [];
  for (const session of sessions) {
    const id = peerOfKey(session.key);
    if (id === undefined) {
      if (kindOf(session.key, session.row) === 'group') rooms.push(session);
      continue;
    }
    const person = linkNames.has(id) ? `link ${id}` : identityOf({ id, channel: channelOfKey(session.key) }, members);
    if (!people.has(person)) people.set(person, session);
  }
  return { people: [...people.values()], rooms };
}
