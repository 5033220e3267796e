import { originOf, type Session } from '../model/session.ts';
import { kindOf } from '../rules/keys.ts';
import { originSender } from './routes/senders.ts';

/** Who writes to a direct chat, as far as its row says: only the latest sender is recorded there. */
export const namesOf = (session: Session): string[] => originSender(session)?.names ?? [];

/** Channels add an id and a topic to a room's name. */
const roomName = ({ key, row }: Session): string | undefined =>
  kindOf(key, row) === 'group' ? originOf(row)?.label?.replace(/ id:\S+(?: topic:\S+)?$/, '') : undefined;

/** What an operator would call the session. `displayName` comes last: 2026.9 fills it with the first message. */
export function titleOf(session: Session): string | undefined {
  const { label, subject, displayName } = session.row;
  return label ?? namesOf(session)[0] ?? subject ?? roomName(session) ?? displayName;
}
