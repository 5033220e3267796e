import { configSnippet } from '../../config/spellings.ts';
import { readHistory } from '../../inspect/history/history.ts';
import { partingAdvice } from '../../inspect/routes/parting.ts';
import { senderList } from '../../inspect/routes/senders.ts';
import { groupedBy, inSlices } from '../../model/collections.ts';
import { entryTime } from '../../model/entry.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { deliveryOf, type Session } from '../../model/session.ts';
import { entriesFor, isAmbiguous, type Member, membersOf, plainId } from '../../rules/identity-links.ts';
import { channelOfKey, peerOfKey } from '../../rules/keys.ts';
import { dmScopeOf, route } from '../../rules/routing.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import { firstEntry } from '../../storage/lines.ts';
import type { StateCheck } from './check.ts';

/** A bare id matches on every channel. */
const overlap = (a: Member, b: Member): boolean => !a.channel || !b.channel || a.channel === b.channel;

export const identityLinkConflict: StateCheck = ({ installation: { config } }) => {
  const earlier = new Map<string, Member[]>();
  return membersOf(config.settings).flatMap((member) => {
    const sameId = earlier.get(plainId(member.id)) ?? [];
    earlier.set(plainId(member.id), [...sameId, member]);
    const winner = sameId.find((other) => overlap(other, member));
    if (!winner || fold(winner.name) === fold(member.name)) return [];
    return {
      code: 'identity-link-conflict',
      severity: 'error',
      message: t`${member.written} is listed under both "${winner.name}" and "${member.name}". The first wins, so these messages go to the session of "${winner.name}".`,
      fix: t`Remove it from the name that it does not belong to, then reset the session that it reached.`,
      ...config.locate(winner.setting),
    };
  });
};

export const suspectLink: StateCheck = ({ installation, links }) =>
  links.flatMap(({ name, verdict, strangers, senders, sessionKeys }) => {
    const [stranger] = strangers;
    if (!stranger) return [];
    const addresses = senders.map(({ channel = 'unknown', id }) => ({
      channel,
      peerId: id,
      chatType: 'direct' as const,
    }));
    const { fix, snippet } = partingAdvice(installation, strangers, addresses);
    return (sessionKeys.length > 0 ? sessionKeys : [undefined]).map((sessionKey) => ({
      code: 'suspect-link',
      severity: verdict === 'alike' ? 'info' : 'warning',
      message: t`identityLinks.${name} treats ${senderList(senders)} as one person, but their names ${verdict === 'alike' ? t`only look alike` : t`differ`}.`,
      fix: t`${fix} Or, if they are one person: clawscope route --acknowledge ${JSON.stringify(name)}`,
      snippet,
      sessionKey,
      ...installation.config.locate(stranger.setting),
    }));
  });

export const unverifiedLink: StateCheck = ({ installation: { config }, links }) =>
  links.flatMap(({ name, verdict, senders, sessionKeys }) => {
    if (verdict !== 'unverified' || senders.length < 2) return [];
    return sessionKeys.map((sessionKey) => ({
      code: 'unverified-link',
      severity: 'info',
      message: t`identityLinks.${name} treats ${senderList(senders)} as one person. Cannot tell whether they are: too few names are recorded.`,
      fix: t`Read what each wrote. If they are one person: clawscope route --acknowledge ${JSON.stringify(name)}`,
      sessionKey,
      ...config.locate(`session.identityLinks.${name}`),
    }));
  });

/** A direct chat of someone in a link. It has a `member` if its key ends in their id, and not in the link's name. */
const LOOKED_BACK = 20;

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
    message: t`identityLinks.${name} does not join ${one?.session.key} and ${other?.session.key}: ${isPerChannel ? t`dmScope "${dmScope}" keeps` : t`an earlier dmScope, or that of a binding, kept`} channels apart.`,
    fix: isPerChannel
      ? t`For one history across channels, set session.dmScope to "per-peer". Make sure first that the link joins one person.`
      : t`Nothing, if the scope has changed to "per-peer" since. The older session then keeps its history, and is no longer used.`,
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
    message: t`identityLinks.${name} was not applied: ${member.written} still wrote to a session of their own after ${other.session.key} began, so one person has two histories.`,
    fix: isMatched
      ? t`Restart the gateway if the link is new. If their next message lands here again, the ${channel} plugin ignores links: update it.`
      : t`Write the entry as the channel gives the id: "${channel}:${address.peerId}".`,
    sessionKey: session.key,
    ...config.locate(member.setting),
  };
}

/** Not the row's time of change, which a compaction or a heartbeat moves too. */
async function lastWrittenTo(installation: Installation, session: Session): Promise<number> {
  const { lastInteractionAt, updatedAt = 0 } = session.row;
  const read = readHistory(transcriptOf(installation, session), installation.profile, LOOKED_BACK);
  const turns = (await read.catch(() => undefined))?.items.flatMap((item) => item.turns) ?? [];
  return turns.findLast(({ startedBy }) => startedBy === 'person')?.spot.at ?? lastInteractionAt ?? updatedAt;
}

async function faultAmong(installation: Installation, chats: LinkedChat[]): Promise<Finding[]> {
  const named = chats.filter(({ member }) => !member);
  for (const chat of chats) {
    for (const other of chat.member ? [...named, ...chats.filter((one) => one.member && one !== chat)] : []) {
      const isLater = (await lastWrittenTo(installation, chat.session)) > (await startOf(installation, other.session));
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
      const name = names.get(id);
      const [member] = entries;
      if (name !== undefined) chats.push({ session, name });
      else if (member && !isAmbiguous(entries)) chats.push({ session, name: member.name, member });
    }
  }
  const groups = groupedBy(chats, ({ session, name }) => `${session.agentId} ${fold(name)}`);
  return (await Promise.all([...groups.values()].map((group) => faultAmong(installation, group)))).flat();
};
