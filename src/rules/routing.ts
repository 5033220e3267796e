import type { DmScope, Settings } from '../config/schema.ts';
import { t } from '../model/language.ts';
import { fold, own } from '../model/lenient.ts';
import type { Address } from '../model/session.ts';
import { defaultAgent, rosterOf } from './agents.ts';
import { type BindingMatch, DEFAULT_ACCOUNT, type Incoming, matchBinding, normaliseAccount } from './bindings.ts';
import { linksOf } from './identity-links.ts';
import { DEFAULT_AGENT, mainKey, normaliseId } from './keys.ts';
import type { Profile } from './profiles/profile.ts';

interface RouteStep {
  name: 'peer' | 'agent' | 'scope' | 'link' | 'thread' | 'global';
  detail: string;
  /** The setting that decided, whether it is written or left at its default. */
  setting?: string;
}

export interface Route {
  /** Both are null when no agent takes the message. */
  agentId: string | null;
  sessionKey: string | null;
  /** The key is made of the peer's id, so nobody else is meant to write there. */
  namesPeer?: boolean;
  steps: RouteStep[];
}

interface Router {
  settings: Settings;
  profile: Profile;
  steps: RouteStep[];
}

/** A thread either stands in for the peer, or is appended to the finished key. */
function placeThread(
  address: Address,
  { routing }: Profile,
): Pick<Incoming, 'peer' | 'parentPeer'> & { suffix?: string } {
  const [channel, peer, thread] = [fold(address.channel), address.peerId.trim(), address.threadId?.trim()];
  const isDirect = address.chatType === 'direct';
  if (!thread) return { peer };
  if (channel === 'telegram') {
    return isDirect
      ? { peer, suffix: `:thread:${peer}:${thread}` }
      : { peer: `${peer}:topic:${thread}`, parentPeer: peer };
  }
  if (channel === 'discord' && !isDirect) return { peer: thread, parentPeer: peer };
  const slackThread = channel === 'slack' && !(isDirect && routing.threads === 'known-but-slack-dms');
  return slackThread || routing.threads === 'all' ? { peer, suffix: `:thread:${thread}` } : { peer };
}

function chooseAgent(match: BindingMatch | undefined, { settings, profile, steps }: Router): string | undefined {
  const fallback = defaultAgent(settings, profile);
  if (!match) {
    const detail = fallback
      ? t`no binding matches, so the default agent ${fallback}`
      : t`no binding matches, and there is no default agent`;
    steps.push({ name: 'agent', detail, setting: 'agents' });
    return fallback;
  }
  const bound = normaliseId(match.binding.agentId, DEFAULT_AGENT);
  const roster = rosterOf(settings).map(({ id }) => id);
  const exists =
    roster.length === 0 || roster.includes(bound) || (profile.routing.roster === 'entries' && bound === DEFAULT_AGENT);
  const missing = exists ? '' : t`, which is not an agent, so ${fallback}`;
  steps.push({ name: 'agent', detail: t`bound by ${match.matchedBy} to ${bound}${missing}`, setting: match.setting });
  return exists ? bound : fallback;
}

const DM_SCOPE_MEANING: Record<DmScope, string> = {
  main: t`all direct chats share one session`,
  'per-peer': t`one session per peer, across channels`,
  'per-channel-peer': t`one session per channel and peer`,
  'per-account-channel-peer': t`one session per account, channel and peer`,
};

export const dmScopeOf = ({ session }: Settings, { routing }: Profile): DmScope => session?.dmScope ?? routing.dmScope;

/** The part of the key after the agent, or undefined for the main session. */
function directChat(arrival: Incoming, scope: DmScope, setting: string, router: Router): string | undefined {
  const { routing } = router.profile;
  router.steps.push({ name: 'scope', detail: t`dmScope ${scope}: ${DM_SCOPE_MEANING[scope]}`, setting });
  if (scope === 'main') return undefined;
  const [link] = linksOf(arrival.channel, arrival.peer, router.settings, routing.idsKeepCase);
  if (link) router.steps.push({ name: 'link', detail: t`linked as ${link.name}`, setting: link.setting });
  const chat = `${routing.directWord}:${fold(link?.name ?? arrival.peer) || 'unknown'}`;
  if (scope === 'per-peer' || (link && routing.linksCrossChannels)) return chat;
  return scope === 'per-channel-peer' ? `${arrival.channel}:${chat}` : `${arrival.channel}:${arrival.account}:${chat}`;
}

function room(
  { channel, chatType, peer }: Incoming,
  match: BindingMatch | undefined,
  router: Router,
): string | undefined {
  const bound = match?.binding.session?.groupScope;
  if ((bound ?? router.settings.session?.groupScope) === 'main') {
    const setting = `${bound ? `${match?.setting}.` : ''}session.groupScope`;
    router.steps.push({ name: 'scope', detail: t`groupScope main: rooms share the main session`, setting });
    return undefined;
  }
  router.steps.push({ name: 'scope', detail: t`each ${chatType} has its own session` });
  const caseMatters = channel === 'matrix' || (channel === 'signal' && chatType === 'group');
  return `${channel}:${chatType}:${(caseMatters && router.profile.routing.keepsRoomCase ? peer : fold(peer)) || 'unknown'}`;
}

/** Telegram keeps apart what reaches a second bot account that no binding claims. */
function isUnclaimedAccount(
  { channel, account }: Incoming,
  match: BindingMatch | undefined,
  settings: Settings,
): boolean {
  const defaultAccount = own(settings.channels, channel)?.defaultAccount ?? DEFAULT_ACCOUNT;
  return channel === 'telegram' && !match && account !== normaliseAccount(defaultAccount);
}

/** Where a message lands, and each decision on the way. */
export function route(address: Address, settings: Settings, profile: Profile): Route {
  const { suffix, ...peers } = placeThread(address, profile);
  const channel = fold(address.channel) || 'unknown';
  const arrival: Incoming = { ...address, ...peers, channel, account: normaliseAccount(address.accountId) };
  const detail = t`${arrival.chatType} ${channel}:${arrival.peer} on account ${arrival.account}`;
  const steps: RouteStep[] = [{ name: 'peer', detail }];
  const router = { settings, profile, steps };

  const match = matchBinding(arrival, settings, profile);
  const agentId = chooseAgent(match, router);
  if (agentId === undefined) return { agentId: null, sessionKey: null, steps };

  const { globalScope } = profile.routing;
  const isGlobal = settings.session?.scope === 'global';
  const merged = (what: string): Route => {
    steps.push({ name: 'global', detail: t`scope global: ${what} becomes "global"`, setting: 'session.scope' });
    return { agentId, sessionKey: 'global', steps };
  };
  if (isGlobal && globalScope === 'everything') return merged(t`every chat`);

  let chat: string | undefined;
  const boundScope = match?.binding.session?.dmScope;
  if (arrival.chatType !== 'direct') chat = room(arrival, match, router);
  else if (isUnclaimedAccount(arrival, match, settings))
    chat = directChat(arrival, 'per-account-channel-peer', 'bindings', router);
  else if (boundScope) chat = directChat(arrival, boundScope, `${match?.setting}.session.dmScope`, router);
  else chat = directChat(arrival, dmScopeOf(settings, profile), 'session.dmScope', router);

  if (!chat && !suffix && isGlobal && globalScope === 'main') return merged(t`the main session`);
  if (suffix) steps.push({ name: 'thread', detail: t`thread ${address.threadId} has its own session` });
  const unmerged = { session: { ...settings.session, scope: undefined } };
  const base = chat ? `agent:${agentId}:${chat}` : mainKey(agentId, unmerged, profile);
  const namesPeer = chat !== undefined && !steps.some(({ name }) => name === 'link');
  const twin = namesPeer ? address.twin : undefined;
  if (twin) steps.push({ name: 'peer', detail: t`an id that differs only in case has the usual key` });
  return { agentId, sessionKey: base + fold(suffix) + (twin ?? ''), namesPeer, steps };
}
