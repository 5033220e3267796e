import { configSnippet } from '../../../config/spellings.ts';
import { groupedBy, inSlices } from '../../../model/collections.ts';
import { entryTime } from '../../../model/entry.ts';
import type { Finding } from '../../../model/finding.ts';
import { fold } from '../../../model/lenient.ts';
import { deliveryOf, type Session } from '../../../model/session.ts';
import { entriesFor, isAmbiguous, type Member, membersOf, plainId } from '../../../rules/identity-links.ts';
import { channelOfKey, peerOfKey } from '../../../rules/keys.ts';
import { dmScopeOf, route } from '../../../rules/routing.ts';
import { type Installation, transcriptOf } from '../../../storage/installation.ts';
import { firstEntry } from '../../../storage/lines.ts';
import type { StateCheck } from '../check.ts';

/** A direct chat of someone in a link. It has a `member` if its key ends in their id, and not in the link's name. */
interface LinkedChat {
  session: Session;
  name: string;
  member?: Member;
}

async function startOf(installation: Installation, session: Session): Promise<number> {
  if (session.row.sessionStartedAt !== undefined) return session.row.sessionStartedAt;
  const header = await firstEntry(transcriptOf(installation, session)).catch(() => undefined);
  return (header && entryTime(header)) ?? Infinity;
}

function keptApart({ config, profile }: Installation, name: string, [one, other]: LinkedChat[]): Finding {
  const dmScope = dmScopeOf(config.settings, profile);
  const isPerChannel = dmScope.endsWith('channel-peer');
  return {
    code: 'link-ineffective',
    severity: 'info',
    message: `identityLinks.${name} does not join ${one?.session.key} and ${other?.session.key}: ${isPerChannel ? `dmScope "${dmScope}" keeps` : 'an earlier dmScope, or that of a binding, kept'} channels apart.`,
    fix: isPerChannel
      ? 'For one history across channels, set session.dmScope to "per-peer". Make sure first that the link joins one person.'
      : 'Nothing, if the scope has changed to "per-peer" since. The older session then keeps its history, and is no longer used.',
    snippet: isPerChannel ? configSnippet('session.dmScope', 'per-peer') : undefined,
    sessionKey: one?.session.key,
    ...config.locate(`session.identityLinks.${name}`),
  };
}

function notApplied(
  { config, profile }: Installation,
  { session, name }: LinkedChat,
  member: Member,
  other: LinkedChat,
): Finding {
  const channel = channelOfKey(session.key) ?? deliveryOf(session.row).channel ?? member.channel ?? 'unknown';
  const address = { channel, peerId: peerOfKey(session.key) ?? '', chatType: 'direct' as const };
  const isMatched = route(address, config.settings, profile).steps.some((step) => step.name === 'link');
  return {
    code: 'link-ineffective',
    // With no session under the link's name yet, the link may be newer than both.
    severity: other.member && isMatched ? 'info' : 'warning',
    message: `identityLinks.${name} was not applied: ${member.written} still wrote to a session of their own after ${other.session.key} began, so one person has two histories.`,
    fix: isMatched
      ? `Restart the gateway if the link is new. If their next message lands here again, the ${channel} plugin ignores links: update it.`
      : `Write the entry as the channel gives the id: "${channel}:${address.peerId}".`,
    sessionKey: session.key,
    ...config.locate(member.setting),
  };
}

async function faultAmong(installation: Installation, chats: LinkedChat[]): Promise<Finding[]> {
  const named = chats.filter(({ member }) => !member);
  for (const chat of chats) {
    for (const other of chat.member ? [...named, ...chats.filter((one) => one.member && one !== chat)] : []) {
      const isLater = (chat.session.row.updatedAt ?? 0) > (await startOf(installation, other.session));
      if (isLater && chat.member) return [notApplied(installation, chat, chat.member, other)];
    }
  }
  return named[0] && named.length > 1 ? [keptApart(installation, named[0].name, named)] : [];
}

export const linkIneffective: StateCheck = async ({ installation, signal }) => {
  const members = membersOf(installation.config.settings);
  const names = new Map(members.map(({ name }) => [fold(name), name]));
  const byId = groupedBy(members, ({ id }) => plainId(id));
  const chats: LinkedChat[] = [];
  for await (const some of inSlices(members.length > 0 ? installation.sessions : [], signal)) {
    for (const session of some) {
      const id = session.key.includes(':thread:') ? undefined : peerOfKey(session.key);
      if (id === undefined) continue;
      const entries = entriesFor({ id, channel: channelOfKey(session.key) }, byId.get(plainId(id)) ?? []);
      const [name, [member]] = [names.get(id), entries];
      if (name !== undefined) chats.push({ session, name });
      else if (member && !isAmbiguous(entries)) chats.push({ session, name: member.name, member });
    }
  }
  const groups = groupedBy(chats, ({ session, name }) => `${session.agentId} ${fold(name)}`);
  return (await Promise.all([...groups.values()].map((group) => faultAmong(installation, group)))).flat();
};
