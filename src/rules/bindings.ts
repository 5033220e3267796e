import type { Binding, Settings } from '../config/schema.ts';
import { fold } from '../model/lenient.ts';
import type { ChatType } from '../model/session.ts';
import { rosterOf } from './agents.ts';
import { normaliseId } from './keys.ts';
import type { Profile } from './profiles/profile.ts';

export const DEFAULT_ACCOUNT = 'default';
const RESERVED_ACCOUNTS = ['__proto__', 'prototype', 'constructor'];

export function normaliseAccount(id: string | undefined): string {
  const account = normaliseId(id, DEFAULT_ACCOUNT);
  return RESERVED_ACCOUNTS.includes(account) ? DEFAULT_ACCOUNT : account;
}

export interface Incoming {
  channel: string;
  account: string;
  chatType: ChatType;
  peer: string;
  /** The room that holds a topic or thread. */
  parentPeer?: string;
  guildId?: string;
  teamId?: string;
}

export interface BindingMatch {
  binding: Binding;
  matchedBy: string;
  setting: string;
}

const TIERS = ['peer', 'parent peer', 'any peer', 'guild', 'team', 'account', 'channel'] as const;
type Tier = (typeof TIERS)[number];

const isDirect = (kind: string): boolean => kind === 'direct' || kind === 'dm';

function tierOf({ match }: Binding, arrival: Incoming, profile: Profile): Tier | undefined {
  const anyAccount = match.accountId?.trim() === '*';
  const [guild, team] = [match.guildId?.trim(), match.teamId?.trim()];
  if (fold(match.channel) !== arrival.channel) return undefined;
  if (!anyAccount && normaliseAccount(match.accountId) !== arrival.account) return undefined;
  if ((guild && guild !== arrival.guildId?.trim()) || (team && team !== arrival.teamId?.trim())) return undefined;
  // Nothing that reaches clawscope says which roles a sender holds.
  if (match.roles?.length) return undefined;
  if (!match.peer) return guild ? 'guild' : team ? 'team' : anyAccount ? 'channel' : 'account';

  const id = match.peer.id.trim();
  if (id === '' || isDirect(fold(match.peer.kind)) !== isDirect(arrival.chatType)) return undefined;
  if (id === '*' && profile.routing.wildcardPeers) return 'any peer';
  if (id === arrival.peer) return 'peer';
  return id === arrival.parentPeer ? 'parent peer' : undefined;
}

function implicitBindings(settings: Settings, profile: Profile): Omit<BindingMatch, 'matchedBy'>[] {
  const roster = rosterOf(settings);
  const marked = roster.find((agent) => agent.default);
  if (profile.routing.roster !== 'entries' || roster.length < 2 || !marked) return [];
  return Object.keys(settings.channels ?? {}).map((channel) => ({
    binding: { agentId: marked.id, match: { channel, accountId: '*' } },
    setting: `channels.${channel}`,
  }));
}

/** The most specific binding that holds; among equals, the first in the file. */
export function matchBinding(arrival: Incoming, settings: Settings, profile: Profile): BindingMatch | undefined {
  const written = (settings.bindings ?? []).map((binding, index) => ({ binding, setting: `bindings.${index}` }));
  const matches = [...written, ...implicitBindings(settings, profile)].flatMap((candidate) => {
    const isRoute = (candidate.binding.type ?? 'route') === 'route';
    const matchedBy = isRoute ? tierOf(candidate.binding, arrival, profile) : undefined;
    return matchedBy ? [{ ...candidate, matchedBy }] : [];
  });
  return matches.sort((a, b) => TIERS.indexOf(a.matchedBy) - TIERS.indexOf(b.matchedBy))[0];
}
