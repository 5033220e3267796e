import type { Config } from '../../config/config.ts';
import { applyOverlays, type Overlay } from '../../config/overlay.ts';
import { configSnippet } from '../../config/spellings.ts';
import { toNode, toValue } from '../../config/tree.ts';
import { groupedBy } from '../../model/collections.ts';
import type { SettingChange } from '../../model/cure.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { listed } from '../../model/numbers.ts';
import type { Address, Session } from '../../model/session.ts';
import {
  entriesFor,
  identityOf,
  isAmbiguous,
  type Member,
  membersOf,
  type Peer,
  splitPeer,
} from '../../rules/identity-links.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { route } from '../../rules/routing.ts';
import type { Installation } from '../../storage/installation.ts';
import { addressFor, decidingSetting } from './placement.ts';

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

/** Why senders meet in one session, and every change that it takes to part them. */
export interface PartingAdvice {
  cause: string;
  fix: string;
  /** The line to look at first. */
  setting?: string;
  /** The changes in a few words: `dmScope is per-channel-peer`. */
  premise?: string;
  changes: Overlay[];
  snippet?: string;
  /** What no change of the config does. */
  afterwards: string;
}

const REVIEW_MEMORY = t`review MEMORY.md and memory/, which outlast a reset ("clawscope memory")`;

/** As one object: pasted one after the other, two snippets would discard the first. */
export const mergedSnippet = (changes: readonly Overlay[]): string =>
  configSnippet([], toValue(applyOverlays(toNode({}, { file: '' }), changes)));

function scopeCause(config: Config, setting: string): string {
  if (setting === 'session.scope') return t`session.scope "global" puts every chat in one session`;
  const written = config.written(setting);
  const value = written === undefined ? t`is not set, which` : `${JSON.stringify(written)}`;
  return t`${setting} ${value} puts all direct chats in one session`;
}

function adviceOf(config: Config, leaving: readonly Member[], scopes: readonly Overlay[]): PartingAdvice {
  const changes = [...unlinkChanges(config, leaving), ...scopes];
  const settings = scopes.map(({ path }) => path.join('.'));
  const steps = [
    ...leaving.map(({ written, name }) => t`remove ${written} from identityLinks.${name}`),
    ...scopes.map(({ value }, index) => t`set ${settings[index]} to "${value}"`),
  ];
  const causes = [
    ...leaving.map(({ name, written }) => t`session.identityLinks.${name} lists ${written}`),
    ...settings.slice(0, 1).map((setting) => scopeCause(config, setting)),
  ];
  const premises = [
    ...leaving.map(({ written, name }) => t`${written} leaves "${name}"`),
    ...scopes.map(({ path, value }) => t`${path.at(-1)} is ${value}`),
  ];
  const afterwards = t`Then reset the session, which still holds its history, and ${REVIEW_MEMORY}.`;
  const together = leaving.length > 0 && scopes.length > 0 ? t`: neither is enough alone` : '';
  return {
    cause: causes.join(t`, and `),
    fix: t`${listed(steps).replace(/^./, (first) => first.toUpperCase())}${together}. ${afterwards}`,
    setting: leaving[0]?.setting ?? settings[0],
    premise: listed(premises),
    changes,
    snippet: mergedSnippet(changes),
    afterwards,
  };
}

/** For those whom a link wrongly joins, and whoever else writes from `addresses`. The changes are tried on the router. */
export function partingAdvice(
  { config, profile }: Installation,
  leaving: readonly Member[],
  addresses: readonly Address[],
): PartingAdvice {
  const unlinked = leaving.length > 0 ? config.with(unlinkChanges(config, leaving)) : config;
  const scopes = scopeChanges(unlinked, profile, addresses) ?? [];
  if (leaving.length + scopes.length > 0) return adviceOf(config, leaving, scopes);
  const afterwards = t`Reset the session, which still holds what each of them said, and ${REVIEW_MEMORY}.`;
  const cause = t`the config keeps them apart now, so it changed since, or two rows point at this transcript`;
  return { cause, fix: afterwards, changes: [], afterwards };
}

/** For the senders of one session. `strangers` do not fit their link, and nor does an id that is under two names. */
export function adviceFor(
  installation: Installation,
  session: Session,
  senders: readonly Peer[],
  strangers: readonly Member[] = [],
): PartingAdvice {
  const members = membersOf(installation.config.settings);
  const twice = senders.map((sender) => entriesFor(sender, members)).filter(isAmbiguous);
  const leaving = new Map(
    [...strangers, ...twice.flatMap((entries) => entries.slice(0, 1))].map((one) => [one.setting, one]),
  );
  const addresses = senders.map((sender) => addressFor(session, sender));
  return partingAdvice(installation, [...leaving.values()], addresses);
}
