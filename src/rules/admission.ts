import type { Settings } from '../config/schema.ts';
import { t } from '../model/language.ts';
import { fold, isRecord, own } from '../model/lenient.ts';
import type { Address } from '../model/session.ts';
import { enabledChannels } from './channels.ts';
import { plainId } from './identity-links.ts';

/** Whether OpenClaw lets a message in. */
export interface Admission {
  decision: 'allow' | 'pairing' | 'mention' | 'deny' | 'unknown';
  /** The one that decides, whether it is written or left at its default. */
  setting?: string;
  reason: string;
}

export interface Applicant extends Pick<Address, 'channel' | 'peerId' | 'chatType' | 'accountId' | 'guildId'> {
  /** Who writes in a room. */
  senderId?: string;
  /** The senders whose pairing was approved. Absent if that cannot be read. */
  approved?: readonly string[];
}

interface Found {
  setting: string;
  value?: unknown;
}

/** Channels that keep `dmPolicy`, `groups` and the rest as Telegram does. Plugins have defaults of their own. */
const WITH_GROUPS = ['telegram', 'whatsapp', 'imessage'];
const KNOWN = [...WITH_GROUPS, 'discord', 'slack', 'signal'];

const valueAt = (root: unknown, steps: readonly string[]): unknown =>
  steps.reduce((value, step) => own(isRecord(value) ? value : undefined, step), root);

/** The first of these that is written. An account's own settings come before its channel's. */
function finder(
  { channels }: Settings,
  { channel, accountId = 'default' }: Applicant,
): (...paths: string[][]) => Found {
  return (...paths) => {
    const tried = [[channel, 'accounts', accountId], [channel]].flatMap((scope) =>
      paths.map((one) => [...scope, ...one]),
    );
    const steps = tried.find((one) => valueAt(channels, one) !== undefined) ?? [channel, ...(paths[0] ?? [])];
    return { setting: ['channels', ...steps].join('.'), value: valueAt(channels, steps) };
  };
}

const entriesOf = ({ value }: Found): string[] => (Array.isArray(value) ? value.map(String) : []);

/** Undefined where the list has entries that only the gateway can resolve to ids. */
function isListed(entries: readonly string[], id: string): boolean | undefined {
  const plain = (entry: string): string => plainId(entry).replace(/^\+/, '');
  if (entries.some((entry) => entry === '*' || plain(entry) === plain(id))) return true;
  return entries.some((entry) => /^accessGroup:|^@[^:]+$/.test(entry)) ? undefined : false;
}

const decided = (decision: Admission['decision'], { setting }: Found, says: string): Admission => ({
  decision,
  setting,
  reason: `${setting} ${says}`,
});

const UNRESOLVED = t`has names or groups that only the gateway can resolve`;

function admitDirect(find: ReturnType<typeof finder>, { channel, peerId, approved }: Applicant): Admission {
  const policy = find(['dmPolicy'], ['dm', 'policy']);
  const list = find(['allowFrom'], ['dm', 'allowFrom']);
  const switchedOn = find(['dm', 'enabled']);
  if (switchedOn.value === false) return decided('deny', switchedOn, t`is false`);
  if (policy.value === 'disabled') return decided('deny', policy, t`is "disabled"`);
  const listed = isListed(entriesOf(list), peerId);
  if (listed) return decided('allow', list, t`lists ${entriesOf(list).includes('*') ? '"*"' : peerId}`);
  if (listed === undefined) return decided('unknown', list, UNRESOLVED);
  const mode = policy.value ?? (KNOWN.includes(channel) ? 'pairing' : undefined);
  if (mode === 'allowlist') return decided('deny', list, t`does not list ${peerId}, and the policy is "allowlist"`);
  if (mode === 'open') return decided('unknown', list, t`lacks "*", without which releases differ on "open"`);
  if (mode !== 'pairing') return decided('unknown', policy, mode ? t`has no known value` : t`is left to the plugin`);
  if (!approved) return decided('unknown', policy, t`is "pairing", and the approvals cannot be read from here`);
  return isListed(approved, peerId)
    ? decided('allow', policy, t`is "pairing", and ${peerId} was approved`)
    : decided('pairing', policy, t`is "pairing", and ${peerId} has not been approved`);
}

function admitToRoom(find: ReturnType<typeof finder>, caller: Applicant, settings: Settings): Admission {
  const { channel, peerId, senderId, guildId } = caller;
  const table = { discord: ['guilds'], slack: ['channels'] }[channel] ?? ['groups'];
  const id = channel === 'discord' ? guildId : peerId;
  const ofRoom = (name: string): string[][] => [id ?? '*', '*'].map((key) => [...table, key, name]);
  const policy = find(...ofRoom('groupPolicy'), ['groupPolicy']);
  const mode = policy.value ?? valueAt(settings.channels, ['defaults', 'groupPolicy']) ?? 'allowlist';
  if (mode === 'disabled') return decided('deny', policy, t`is "disabled"`);
  if (!KNOWN.includes(channel)) return decided('unknown', policy, t`is one of the plugin's own rules for rooms`);
  const switchedOn = find(...ofRoom('enabled'));
  if (switchedOn.value === false) return decided('deny', switchedOn, t`is false`);
  const rooms = find(table);
  const ids = Object.keys(Object(rooms.value));
  const isRoomListed = ids.some((key) => key === '*' || fold(key) === fold(id));
  const senders = find(
    ...ofRoom('allowFrom'),
    ...ofRoom('users'),
    ['groupAllowFrom'],
    ...(table[0] === 'groups' ? [['allowFrom']] : []),
  );
  if (!isRoomListed && (mode === 'allowlist' || (ids.length > 0 && WITH_GROUPS.includes(channel)))) {
    const isSure =
      ids.length > 0 ? WITH_GROUPS.includes(channel) : table[0] !== 'groups' || entriesOf(senders).length === 0;
    if (isSure) return decided('deny', rooms, t`does not list ${id ?? t`it`}`);
    // Rooms may be listed by name, and where none is, releases differ on whether a list of senders is enough.
    return decided('unknown', rooms, t`does not list ${id ?? t`it`} by its id`);
  }
  const isLimited = mode === 'allowlist' && entriesOf(senders).length > 0 && !entriesOf(senders).includes('*');
  const listed = isLimited && senderId !== undefined ? isListed(entriesOf(senders), senderId) : true;
  if (!listed)
    return decided(
      listed === false ? 'deny' : 'unknown',
      senders,
      listed === false ? t`does not list ${senderId}` : UNRESOLVED,
    );
  const only = isLimited && senderId === undefined ? t`. Only senders in ${senders.setting} are heard` : '';
  const inGuild = channel === 'discord' ? [[...table, id ?? '*', 'channels', peerId, 'requireMention']] : [];
  const mention = find(...inGuild, ...ofRoom('requireMention'), ['requireMention']);
  return mention.value === false
    ? decided('allow', mention, t`is false${only}`)
    : decided('mention', mention, t`is ${mention.value ?? t`on by default`}${only}`);
}

export function admit(given: Applicant, settings: Settings): Admission {
  const caller = { ...given, channel: fold(given.channel) };
  const find = finder(settings, caller);
  const switchedOn = find(['enabled']);
  if (switchedOn.value === false) return decided('deny', switchedOn, t`is false`);
  if (!enabledChannels(settings).includes(caller.channel))
    return decided('unknown', { setting: `channels.${caller.channel}` }, t`is not in the config`);
  return caller.chatType === 'direct' ? admitDirect(find, caller) : admitToRoom(find, caller, settings);
}

export const isRefusal = (admission: Admission | undefined): boolean =>
  admission?.decision === 'deny' || admission?.decision === 'pairing';
