import type { Config } from '../../config/config.ts';
import type { DmScope } from '../../config/schema.ts';
import { type Address, deliveryOf, originOf, type Session } from '../../model/session.ts';
import type { Peer } from '../../rules/identity-links.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { dmScopeOf, type Route, route } from '../../rules/routing.ts';
import type { SeenSender } from '../../rules/turns/senders.ts';
import { twinOf } from '../../rules/twins.ts';

/** A sender, and where their next direct message would land. */
export interface RoutedSender extends SeenSender {
  address: Address;
  sessionKey: string | null;
  /** The last setting on the way that could have led elsewhere. For a link, the link as a whole. */
  setting: string;
  dmScope: DmScope;
}

/** A direct message from a sender of this session. Account and thread are those the row last saw on that channel. */
export function addressFor({ key, row }: Session, { id, channel }: Peer): Address {
  const origin = originOf(row);
  const via = channel ?? origin?.provider ?? deliveryOf(row).channel ?? 'unknown';
  const accountId = origin?.provider === via ? origin.accountId : undefined;
  const threadId = /:thread:(?:.*:)?([^:~]+)(?:~\w+)?$/.exec(key)?.[1];
  return { channel: via, peerId: id, chatType: 'direct', accountId, threadId, twin: twinOf(key) };
}

export function decidingSetting({ steps }: Route): string {
  const { name, setting = 'session.dmScope' } = steps.findLast((step) => step.setting) ?? {};
  return name === 'link' ? setting.replace(/\.\d+$/, '') : setting;
}

export function routeSender(
  sender: SeenSender,
  address: Address,
  { settings }: Config,
  profile: Profile,
): RoutedSender {
  const found = route(address, settings, profile);
  return {
    ...sender,
    address,
    sessionKey: found.sessionKey,
    setting: decidingSetting(found),
    dmScope: dmScopeOf(settings, profile),
  };
}
