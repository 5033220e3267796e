import type { Settings } from '../../../config/schema.ts';
import { fold } from '../../../model/lenient.ts';
import type { Address } from '../../../model/session.ts';
import { identityOf, membersOf, plainId } from '../../../rules/identity-links.ts';
import { mainKey } from '../../../rules/keys.ts';
import { route } from '../../../rules/routing.ts';
import { scopeRemedy } from '../../routes/remedy.ts';
import type { StateCheck } from '../check.ts';

const ANYONE = '*';

/** Everyone whom the config lets write a direct message. */
function admitted({ channels = {} }: Settings): Address[] {
  return Object.entries(channels).flatMap(([channel, shared]) => {
    const accounts = Object.entries(shared.accounts ?? {});
    return (accounts.length > 0 ? accounts : [[undefined, {}] as const]).flatMap(([accountId, account]) => {
      const { enabled, dm, dmPolicy = dm?.policy, allowFrom = dm?.allowFrom ?? [] } = { ...shared, ...account };
      if ([shared.enabled, enabled, dm?.enabled].includes(false) || fold(dmPolicy) === 'disabled') return [];
      const peers = fold(dmPolicy) === 'open' ? [ANYONE] : allowFrom.map(plainId).filter(Boolean);
      return peers.map((peerId): Address => ({ channel, accountId, peerId, chatType: 'direct' }));
    });
  });
}

export const sharedDmScope: StateCheck = ({ installation: { config, profile } }) => {
  const { settings } = config;
  const members = membersOf(settings);
  const reaching = new Map<string, { setting: string; addresses: Address[] }>();
  for (const address of admitted(settings)) {
    const { agentId, sessionKey, steps } = route(address, settings, profile);
    if (!agentId || sessionKey !== mainKey(agentId, settings, profile)) continue;
    const group = reaching.get(sessionKey) ?? { setting: steps.at(-1)?.setting ?? 'session.dmScope', addresses: [] };
    reaching.set(sessionKey, group);
    group.addresses.push(address);
  }
  return [...reaching].flatMap(([sessionKey, { setting, addresses }]) => {
    const open = addresses.find(({ peerId }) => peerId === ANYONE);
    const people = new Set(addresses.map(({ channel, peerId }) => identityOf({ channel, id: peerId }, members)));
    if (!open && people.size < 2) return [];
    const { cause, fix, snippet } = scopeRemedy(config, setting);
    const who = open ? `Anyone on ${open.channel}` : `${people.size} unlinked ids`;
    const channel = `channels.${(open ?? addresses[0])?.channel}`;
    return {
      code: 'shared-dm-scope',
      severity: 'warning',
      message: `${who} may write to the bot, and ${cause}.`,
      fix: open ? fix : `${fix} If the ids are one person, join them in session.identityLinks instead.`,
      snippet,
      sessionKey,
      ...(config.locate(setting) ?? config.locate(channel)),
    };
  });
};
