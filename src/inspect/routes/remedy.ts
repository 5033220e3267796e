import type { Config } from '../../config/config.ts';
import type { Overlay } from '../../config/overlay.ts';
import { configSnippet } from '../../config/spellings.ts';
import { type Address, deliveryOf, originOf, type Session } from '../../model/session.ts';
import { entriesFor, isAmbiguous, type Member, membersOf, type Peer } from '../../rules/identity-links.ts';
import { type Route, route } from '../../rules/routing.ts';
import type { Installation } from '../../storage/installation.ts';

/** Why senders meet in one session, and the change that parts them. */
export interface Remedy {
  cause: string;
  fix: string;
  change?: Overlay;
  snippet?: string;
}

const THEN_RESET = 'Then reset the session: a config change does not remove its history.';

const changing = (change: Overlay): Pick<Remedy, 'change' | 'snippet'> => ({
  change,
  snippet: configSnippet(change.path, change.value),
});

export function scopeRemedy(config: Config, setting: string): Remedy {
  if (setting === 'session.scope') {
    const fix = `Set session.scope to "per-sender", and dmScope to "per-channel-peer". ${THEN_RESET}`;
    const cause = 'session.scope "global" puts every chat in one session';
    return { cause, fix, ...changing({ path: ['session', 'scope'], value: 'per-sender' }) };
  }
  const written = config.written(setting);
  const value = written === undefined ? 'is not set, which' : `${JSON.stringify(written)}`;
  return {
    cause: `${setting} ${value} puts all direct chats in one session`,
    fix: `Set ${setting} to "per-channel-peer". ${THEN_RESET}`,
    ...changing({ path: setting.split('.'), value: 'per-channel-peer' }),
  };
}

export function unlinkRemedy(config: Config, { name, written }: Member): Remedy {
  const others = config.settings.session?.identityLinks?.[name]?.filter((member) => member !== written);
  return {
    cause: `session.identityLinks.${name} lists ${written}`,
    fix: `Remove ${written} from identityLinks.${name}. ${THEN_RESET}`,
    ...changing({ path: ['session', 'identityLinks', name], value: others }),
  };
}

/** A direct message from a sender of this session. Account and thread are those the row last saw on that channel. */
export function addressFor({ key, row }: Session, { id, channel }: Peer): Address {
  const origin = originOf(row);
  const via = channel ?? origin?.provider ?? deliveryOf(row).channel ?? 'unknown';
  const accountId = origin?.provider === via ? origin.accountId : undefined;
  const threadId = /:thread:(?:.*:)?([^:]+)$/.exec(key)?.[1];
  return { channel: via, peerId: id, chatType: 'direct', accountId, threadId };
}

/** The last step that could have gone another way. */
export const decidingSetting = ({ steps }: Route): string | undefined =>
  steps.findLast(({ setting }) => setting)?.setting;

/** For senders whom no sound link joins. */
export function remedyFor({ config, profile }: Installation, session: Session, senders: readonly Peer[]): Remedy {
  const members = membersOf(config.settings);
  const arriving = senders.flatMap((sender) => {
    const found = route(addressFor(session, sender), config.settings, profile);
    return found.sessionKey === session.key ? { entries: entriesFor(sender, members), found } : [];
  });
  const [first, second] = arriving;
  if (!first || !second) {
    return {
      cause: 'the config keeps them apart now, so it changed since, or two rows point at this transcript',
      fix: 'Reset the session, which still holds what each of them said.',
    };
  }
  const setting = decidingSetting(first.found) ?? 'session.dmScope';
  const linked = arriving.filter(({ found }) => found.steps.some(({ name }) => name === 'link'));
  const [entry] = (linked.find(({ entries }) => isAmbiguous(entries)) ?? linked[0])?.entries ?? [];
  return entry ? unlinkRemedy(config, entry) : scopeRemedy(config, setting);
}
