import type { Settings } from '../config/schema.ts';
import { fold } from '../model/lenient.ts';

export interface Link {
  /** As written. Folded, it replaces the peer id in the key. */
  name: string;
  /** The entry that matched. */
  setting: string;
}

/** Every name that lists this peer, in file order. OpenClaw takes the first. */
export function linksOf(channel: string, peerId: string, settings: Settings): Link[] {
  const spellings = fold(peerId) ? [fold(peerId), `${fold(channel)}:${fold(peerId)}`] : [];
  return Object.entries(settings.session?.identityLinks ?? {}).flatMap(([name, members]) => {
    const index = members.findIndex((member) => spellings.includes(fold(member)));
    return index >= 0 && fold(name) ? [{ name, setting: `session.identityLinks.${name}.${index}` }] : [];
  });
}
