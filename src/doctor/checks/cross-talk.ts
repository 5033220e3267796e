import path from 'node:path';
import type { Settings } from '../../config/schema.ts';
import { adviceFor, partingAdvice } from '../../inspect/routes/parting.ts';
import { senderList } from '../../inspect/routes/senders.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { type Address, deliveryOf } from '../../model/session.ts';
import { identityOf, membersOf, plainId } from '../../rules/identity-links.ts';
import { channelOfKey, kindOf, mainKey } from '../../rules/keys.ts';
import { dmScopeOf, route } from '../../rules/routing.ts';
import type { Installation } from '../../storage/installation.ts';
import { type SessionCheck, type StateCheck, spotOf } from './check.ts';

export const crossTalk: SessionCheck = ({ installation, session, senders }) => {
  const [first] = senders;
  if (!first || senders.length < 2 || kindOf(session.key, session.row) !== 'main') return undefined;
  const members = membersOf(installation.config.settings);
  const stranger = senders.find((sender) => identityOf(sender, members) !== identityOf(first, members));
  if (!stranger) return undefined;
  const recorded = senders.filter(({ inferredFrom }) => !inferredFrom);
  const isRecorded = new Set(recorded.map((sender) => identityOf(sender, members))).size > 1;
  const { cause, fix, snippet, setting } = adviceFor(installation, session, senders);
  const place = setting === undefined ? undefined : installation.config.locate(setting);
  const where = place?.line ? ` (${path.basename(place.file)}:${place.line})` : '';
  return {
    code: 'cross-talk',
    extent: senders.length,
    severity: isRecorded ? 'error' : 'warning',
    message: t`${senderList(senders)} share this context${isRecorded ? '' : t` (inferred)`}: ${cause}${where}.`,
    fix,
    snippet,
    ...spotOf(stranger.first),
  };
};

export const cannotTell: SessionCheck = ({ untracedTurns, digest }) =>
  untracedTurns === 0
    ? undefined
    : {
        code: 'cannot-tell',
        severity: 'info',
        message: t`Cannot tell who wrote ${untracedTurns} of its latest turns: no sender id is recorded, and several senders can reach it.`,
        fix: t`With logging.level "debug" and diagnostics.enabled, OpenClaw logs who writes to which session.`,
        ...spotOf(digest.unnamedTurns.at(-1)),
      };

export const routeMismatch: SessionCheck = ({ session: { key, row, store } }) => {
  const named = channelOfKey(key);
  const routes = [deliveryOf(row), { channel: row.lastChannel, to: row.lastTo }];
  const stray = named && routes.find(({ channel }) => channel && fold(channel) !== named);
  if (!stray) return undefined;
  // Writing to a session from the web chat does this too, and then no stranger reads the reply.
  const staysWithOperator = fold(stray.channel) === 'webchat';
  const recipient = stray.to ? ` (${stray.to.replace(`${stray.channel}:`, '')})` : '';
  return {
    code: 'route-mismatch',
    severity: staysWithOperator ? 'warning' : 'error',
    message: t`Its key names ${named}, but replies are delivered to ${stray.channel}${recipient}.`,
    fix: t`A message from the ${named} chat sets the route right. Until then, send nothing private to this session.`,
    file: store,
  };
};

const ANYONE = '*';

const PHONE_CHANNELS = ['whatsapp', 'signal', 'imessage'];

/** An allow list takes a phone number however it is punctuated. */
function peerOf(channel: string, entry: string): string {
  const id = plainId(entry);
  return PHONE_CHANNELS.includes(channel) && /^\+?[\d ().-]+$/.test(id) ? `+${id.replace(/\D/g, '')}` : id;
}

/** Everyone whom the config lets write a direct message. */
function admitted({ channels = {} }: Settings): Address[] {
  return Object.entries(channels).flatMap(([channel, shared]) => {
    const named = Object.entries(shared.accounts ?? {});
    const hasOwnBot = named.length === 0 || (!shared.accounts?.default && (shared.botToken ?? shared.token));
    return (hasOwnBot ? [[undefined, shared] as const, ...named] : named).flatMap(([accountId, account]) => {
      const policy = fold(account.dmPolicy ?? account.dm?.policy ?? shared.dmPolicy ?? shared.dm?.policy);
      const allowed = account.allowFrom ?? account.dm?.allowFrom ?? shared.allowFrom ?? shared.dm?.allowFrom ?? [];
      const switches = [shared.enabled, account.enabled, account.dm?.enabled ?? shared.dm?.enabled];
      if (switches.includes(false) || policy === 'disabled') return [];
      const peers = policy === 'open' ? [ANYONE] : allowed.map((entry) => peerOf(channel, entry)).filter(Boolean);
      return peers.map((peerId): Address => ({ channel, accountId, peerId, chatType: 'direct' }));
    });
  });
}

/** Those who meet in an agent's main session, or would but for the account that they write to. */
interface Crowd {
  sessionKey: string;
  setting: string;
  isKeptApart: boolean;
  addresses: Address[];
}

function crowdsOf({ config: { settings }, profile }: Installation): Crowd[] {
  const crowds = new Map<string, Crowd>();
  for (const address of admitted(settings)) {
    const { agentId, sessionKey: reached, steps } = route(address, settings, profile);
    if (!agentId) continue;
    const sessionKey = mainKey(agentId, settings, profile);
    const { setting = 'session.dmScope' } = steps.at(-1) ?? {};
    const isKeptApart = reached !== sessionKey;
    const isScopeMain = dmScopeOf(settings, profile) === 'main';
    if (isKeptApart && !(isScopeMain && setting === 'bindings')) continue;
    const crowd = crowds.get(sessionKey + isKeptApart) ?? { sessionKey, setting, isKeptApart, addresses: [] };
    crowds.set(sessionKey + isKeptApart, crowd);
    crowd.addresses.push(address);
  }
  return [...crowds.values()];
}

export const sharedDmScope: StateCheck = ({ installation }) => {
  const { config } = installation;
  const members = membersOf(config.settings);
  return crowdsOf(installation).flatMap(({ sessionKey, setting, isKeptApart, addresses }): Finding | [] => {
    const open = addresses.find(({ peerId }) => peerId === ANYONE);
    const people = new Set(addresses.map(({ channel, peerId }) => identityOf({ channel, id: peerId }, members)));
    if (!open && people.size < 2) return [];
    const who = open ? t`Anyone on ${open.channel}` : t`${people.size} unlinked ids`;
    const place =
      (!isKeptApart && config.locate(setting)) || config.locate(`channels.${(open ?? addresses[0])?.channel}`);
    if (isKeptApart) {
      return {
        code: 'shared-dm-scope',
        severity: 'info',
        message: t`${who} may write to the bot. They are kept apart only while their account is not the default one and has no binding.`,
        fix: t`Set session.dmScope to "per-account-channel-peer", which keeps their sessions as they are.`,
        ...place,
      };
    }
    const strangers = open ? ['one', 'another'].map((peerId) => ({ ...open, peerId })) : [];
    const { cause, fix, snippet } = partingAdvice(installation, [], [...strangers, ...addresses]);
    return {
      code: 'shared-dm-scope',
      severity: 'warning',
      extent: people.size,
      message: t`${who} may write to the bot, and ${cause}.`,
      fix: open ? fix : t`${fix} If the ids are one person, join them in session.identityLinks instead.`,
      snippet,
      sessionKey,
      ...place,
    };
  });
};
