import type { Config } from '../../config/config.ts';
import { groupedBy } from '../../model/collections.ts';
import type { SettingChange } from '../../model/cure.ts';
import { fold } from '../../model/lenient.ts';
import type { Address } from '../../model/session.ts';
import { entriesFor, identityOf, type Member, membersOf, splitPeer } from '../../rules/identity-links.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { route } from '../../rules/routing.ts';
import { decidingSetting } from './placement.ts';

// The config changes that keep people apart, each tried on the routing rules before it is offered.

/** `scope: "global"` hides a `dmScope` that needs changing too, and a binding may have one of its own. */
const MOST_SCOPE_CHANGES = 4;

/** The entries that `CHANNEL:ID` or `NAME=CHANNEL:ID` means. Of several names that list an id, the first one routes it. */
export function membersMeant(config: Config, unlink: string): Member[] {
  const all = membersOf(config.settings);
  const named = all.find(({ name }) => fold(unlink).startsWith(`${fold(name)}=`))?.name;
  const peer = splitPeer(named === undefined ? unlink : unlink.slice(unlink.indexOf('=', named.trim().length) + 1));
  const entries = entriesFor(peer, all);
  return entries.filter(({ name }) => name === (named ?? entries[0]?.name));
}

export function unlinkChanges({ settings }: Config, leaving: readonly Member[]): SettingChange[] {
  return [...groupedBy(leaving, ({ name }) => name)].map(([name, members]) => ({
    path: ['session', 'identityLinks', name],
    value: settings.session?.identityLinks?.[name]?.filter(
      (entry) => !members.some(({ written }) => written === entry),
    ),
  }));
}

/** The setting that leads two of these people to one session, if any does. */
function meetingSetting({ settings }: Config, profile: Profile, addresses: readonly Address[]): string | undefined {
  const members = membersOf(settings);
  const arrived = new Map<string | null, string>();
  for (const address of addresses) {
    const found = route(address, settings, profile);
    const person = identityOf({ channel: address.channel, id: address.peerId }, members);
    if (found.sessionKey !== null && (arrived.get(found.sessionKey) ?? person) !== person)
      return decidingSetting(found);
    arrived.set(found.sessionKey, person);
  }
  return undefined;
}

/** What gives each of these people a session of their own. Undefined if no change of scope does. */
export function scopeChanges(
  config: Config,
  profile: Profile,
  addresses: readonly Address[],
): SettingChange[] | undefined {
  const changes: SettingChange[] = [];
  while (changes.length <= MOST_SCOPE_CHANGES) {
    const setting = meetingSetting(config.with(changes), profile, addresses);
    if (setting === undefined) return changes;
    const path = (/[sS]cope$/.test(setting) ? setting : 'session.dmScope').split('.');
    changes.push({ path, value: setting === 'session.scope' ? 'per-sender' : 'per-channel-peer' });
  }
  return undefined;
}
