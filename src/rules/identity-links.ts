import type { Settings } from '../config/schema.ts';
import { fold } from '../model/lenient.ts';

interface Link {
  /** As written. Folded, it replaces the peer id in the key. */
  name: string;
  /** The entry that matched. */
  setting: string;
}

/** Every name that lists this peer, in file order. OpenClaw takes the first. */
export function linksOf(channel: string, peerId: string, settings: Settings, keepsCase = false): Link[] {
  const spellings = fold(peerId) ? [fold(peerId), `${fold(channel)}:${fold(peerId)}`] : [];
  const lists = (member: string): boolean =>
    spellings.includes(fold(member)) && (!keepsCase || member.trim().endsWith(peerId.trim()));
  return Object.entries(settings.session?.identityLinks ?? {}).flatMap(([name, members]) => {
    const index = members.findIndex(lists);
    return index >= 0 && fold(name) ? [{ name, setting: `session.identityLinks.${name}.${index}` }] : [];
  });
}

/** One entry of a link. */
export interface Member extends Link {
  written: string;
  /** Absent for a bare id, which matches on every channel. */
  channel?: string;
  id: string;
}

/** `telegram:123`, or a bare id. A Matrix id such as `@a:b.org` is bare. */
export function splitPeer(peer: string): { channel?: string; id: string } {
  const [, channel, id = peer.trim()] = /^([a-z][\w-]*):(.+)$/i.exec(peer.trim()) ?? [];
  return { channel: channel?.toLowerCase(), id };
}

const spelledId = (id: string): string =>
  id
    .trim()
    .replace(/^(?:(?:telegram|tg|whatsapp|discord|slack|signal|feishu|imessage|matrix|user|dm):)+/i, '')
    .replace(/^\+?(\d+)(?::\d+)?@(?:s\.whatsapp\.net|c\.us)$/i, '+$1');

/** One spelling for an id that configs, rows and envelopes each write their own way. */
export const plainId = (id: string): string => fold(spelledId(id));

/** What tells this peer from another. */
export const distinctId = ({ id, keepsCase }: Peer): string => (keepsCase ? spelledId(id) : plainId(id));

/** Every entry of every link, in file order. */
export function membersOf(settings: Settings): Member[] {
  return Object.entries(settings.session?.identityLinks ?? {}).flatMap(([name, entries]) =>
    entries.flatMap((written, index) => {
      const setting = `session.identityLinks.${name}.${index}`;
      return fold(name) && fold(written) ? [{ name, setting, written, ...splitPeer(written) }] : [];
    }),
  );
}

/** The same for two lists with the same entries, in whatever order and case. */
export const membersSpelled = (members: readonly Member[]): string[] =>
  [...new Set(members.map(({ written }) => fold(written)))].sort();

export interface Peer {
  id: string;
  channel?: string;
  /** The channel is a guess, so an entry for another channel may still be this peer. */
  channelInferred?: boolean;
  /** The id is as its channel gave it, and one in another case is someone else's. */
  keepsCase?: boolean;
}

/** The entries that list a peer, in file order. Unlike `linksOf`, it copes with not knowing the channel. */
export function entriesFor(peer: Peer, members: readonly Member[]): Member[] {
  const { channel, channelInferred, keepsCase } = peer;
  const wanted = distinctId(peer);
  const sameId = members.filter(({ id }) => distinctId({ id, keepsCase }) === wanted);
  const sameChannel = sameId.filter((member) => !member.channel || member.channel === channel);
  return sameChannel.length > 0 || (channel && !channelInferred) ? sameChannel : sameId;
}

export const isAmbiguous = (entries: readonly Member[]): boolean =>
  entries.some(({ name }) => fold(name) !== fold(entries[0]?.name));

/** The same for two peers when they have one id, or when a link joins them and lists neither under a second name. */
export function identityOf(peer: Peer, members: readonly Member[]): string {
  const entries = entriesFor(peer, members);
  return entries[0] && !isAmbiguous(entries) ? `link ${fold(entries[0].name)}` : `id ${distinctId(peer)}`;
}
