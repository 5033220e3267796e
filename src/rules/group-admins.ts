import type { Settings } from '../config/schema.ts';
import { fold, own } from '../model/lenient.ts';
import type { Address } from '../model/session.ts';
import type { SlashCommand } from './slash-commands.ts';

export const GROUP_ADMINS = 'session.groupAdmins';

/** In a room, the commands that change the session for everyone may be kept to the people listed. */
export function mayCommand(
  { name }: SlashCommand,
  { channel, chatType }: Address,
  senderId: string,
  { session }: Settings,
): boolean {
  const admins = session?.groupAdmins;
  if (!admins || chatType === 'direct' || !['reset', 'queue'].includes(name)) return true;
  const ids = admins.flatMap((admin) => own(session?.identityLinks, admin) ?? admin).map(fold);
  return ids.includes('*') || ids.includes(fold(`${channel}:${senderId}`));
}
