import type { Settings } from '../../config/schema.ts';
import { originOf, type Session } from '../../model/session.ts';
import { enabledChannels } from '../../rules/channels.ts';
import { channelOfId, hasKnownIds } from '../../rules/envelope.ts';
import { membersOf, type Peer, plainId, splitPeer } from '../../rules/identity-links.ts';
import { channelOfKey, kindOf } from '../../rules/keys.ts';
import type { HistoryItem } from '../history/history.ts';

/** The channels under which the config names each id: in a link, or in an allow list. */
function listedChannels(settings: Settings): Map<string, Set<string>> {
  const allowed = Object.entries(settings.channels ?? {}).flatMap(([channel, shared]) =>
    [shared, ...Object.values(shared.accounts ?? {})]
      .flatMap((account) => account.allowFrom ?? account.dm?.allowFrom ?? [])
      .map((entry) => ({ channel, id: entry.startsWith(`${channel}:`) ? splitPeer(entry).id : entry })),
  );
  const channels = new Map<string, Set<string>>();
  for (const { channel, id } of [...membersOf(settings), ...allowed]) {
    if (channel) channels.set(plainId(id), (channels.get(plainId(id)) ?? new Set<string>()).add(channel));
  }
  return channels;
}

const listings = new WeakMap<Settings, Map<string, Set<string>>>();

function channelOf(id: string, { key, row }: Session, settings: Settings): { channel?: string; isGuess: boolean } {
  const { provider, from } = originOf(row) ?? {};
  const latest = provider === 'webchat' || from === undefined ? undefined : plainId(splitPeer(from).id);
  if (provider && latest === plainId(id)) return { channel: provider, isGuess: false };
  if (!listings.has(settings)) listings.set(settings, listedChannels(settings));
  const [listed, another] = listings.get(settings)?.get(plainId(id)) ?? [];
  const named = channelOfKey(key);
  const shape = channelOfId(id);
  if (named && kindOf(key, row) === 'group') return { channel: named, isGuess: false };
  if (listed && !another) return { channel: listed, isGuess: false };
  const configured = enabledChannels(settings);
  // The row's own sender shows what ids look like on its channel.
  if (provider && from && latest && shape === channelOfId(splitPeer(from).id))
    return { channel: provider, isGuess: true };
  if (shape && configured.includes(shape)) return { channel: shape, isGuess: true };
  const [unshaped, second] = named ? [named] : configured.filter((channel) => !hasKnownIds(channel));
  return { channel: unshaped && !second && (!shape || !hasKnownIds(unshaped)) ? unshaped : shape, isGuess: true };
}

/**
 * Gives a channel to a sender for whom the transcript records none. The row and the config count before the shape of
 * the id, since DingTalk's ids look like Telegram's, and WeChat's like iMessage's.
 */
export function withChannel<Sender extends Partial<Peer>>(
  sender: Sender,
  session: Session,
  settings: Settings,
): Sender {
  if (sender.id === undefined || (sender.channel && !sender.channelInferred)) return sender;
  const { channel, isGuess } = channelOf(sender.id, session, settings);
  return { ...sender, channel, channelInferred: isGuess };
}

/** The same for everyone who speaks in an item of a session's history. */
export function withChannels(item: HistoryItem, session: Session | undefined, settings: Settings): HistoryItem {
  if (!session || !item.utterances) return item;
  const utterances = item.utterances.map((utterance) => {
    if (!utterance.sender) return utterance;
    const { channel, channelInferred } = withChannel(
      { ...utterance.sender, channelInferred: utterance.channelInferred },
      session,
      settings,
    );
    return { ...utterance, channelInferred, sender: { ...utterance.sender, channel } };
  });
  return { ...item, utterances };
}
