import type { Session } from '../../model/session.ts';
import { kindOf } from '../../rules/keys.ts';
import type { Installation } from '../../storage/installation.ts';
import { readSessionSenders } from './read-senders.ts';
import { answersTo, isNamedByRow, originSender } from './senders.ts';

const isDirect = ({ key, row }: Session): boolean => kindOf(key, row) === 'main';

/** Where a person writes: their direct chats, else the threads of those, else their groups. */
export async function sessionsOfPerson(installation: Installation, name: string): Promise<Session[]> {
  const tiers = [
    (session: Session) => isDirect(session) && !session.key.includes(':thread:'),
    (session: Session) => isDirect(session) && session.key.includes(':thread:'),
    ({ key, row }: Session) => kindOf(key, row) === 'group',
  ];

  for (const isInTier of tiers) {
    const sessions = installation.sessions.filter(isInTier);
    const read = await readSessionSenders(
      installation,
      sessions.filter((session) => !isNamedByRow(session)),
    );
    const wrote = new Set(
      read.filter(({ senders }) => senders.some((one) => answersTo(one, name))).map(({ session }) => session),
    );
    const found = sessions.filter((session) => {
      const latest = originSender(session);
      return wrote.has(session) || (latest !== undefined && answersTo(latest, name));
    });
    if (found.length > 0) return found;
  }
  return [];
}
