import type { Settings } from '../config/schema.ts';
import { fold, own } from '../model/lenient.ts';
import type { Address } from '../model/session.ts';
import { type Peer, splitPeer } from './identity-links.ts';
import type { SlashCommand } from './slash-commands.ts';

export const GROUP_ADMINS = 'session.groupAdmins';

const FOR_EVERYONE = ['reset', 'queue', 'stop', 'compact'];

/** In a room, the commands that change the session for everyone are kept to the people listed. */
export function mayCommand(
  { name }: SlashCommand,
  { channel, chatType }: Address,
  senderId: string,
  { session }: Settings,
): boolean {
  if (chatType === 'direct' || !FOR_EVERYONE.includes(name)) return true;
  const listed = (session?.groupAdmins ?? []).flatMap((admin) => own(session?.identityLinks, admin) ?? admin);
  const isSender = (peer: Peer): boolean => peer.channel === fold(channel) && peer.id === senderId;
  return listed.includes('*') || listed.map(splitPeer).some(isSender);
}
