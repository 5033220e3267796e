import type { Config } from '../../config/config.ts';
import type { Overlay } from '../../config/overlay.ts';
import { configSnippet } from '../../config/spellings.ts';
import type { Session } from '../../model/session.ts';
import { entriesFor, isAmbiguous, type Member, membersOf, type Peer } from '../../rules/identity-links.ts';
import { route } from '../../rules/routing.ts';
import type { Installation } from '../../storage/installation.ts';
import { addressFor, decidingSetting } from './placement.ts';

/** Why senders meet in one session, and the change that parts them. */
export interface Remedy {
  cause: string;
  fix: string;
  /** The line to change. */
  setting?: string;
  /** The change in a few words: `dmScope is per-channel-peer`. */
  premise?: string;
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
    return {
      cause,
      fix,
      setting,
      premise: 'scope is per-sender',
      ...changing({ path: ['session', 'scope'], value: 'per-sender' }),
    };
  }
  const written = config.written(setting);
  const value = written === undefined ? 'is not set, which' : `${JSON.stringify(written)}`;
  return {
    cause: `${setting} ${value} puts all direct chats in one session`,
    fix: `Set ${setting} to "per-channel-peer". ${THEN_RESET}`,
    setting,
    premise: 'dmScope is per-channel-peer',
    ...changing({ path: setting.split('.'), value: 'per-channel-peer' }),
  };
}

export function unlinkRemedy(config: Config, { name, written, setting }: Member): Remedy {
  const others = config.settings.session?.identityLinks?.[name]?.filter((member) => member !== written);
  return {
    cause: `session.identityLinks.${name} lists ${written}`,
    fix: `Remove ${written} from identityLinks.${name}. ${THEN_RESET}`,
    setting,
    premise: `${written} leaves "${name}"`,
    ...changing({ path: ['session', 'identityLinks', name], value: others }),
  };
}

/** For senders whom no sound link joins. Where a link leads them here, the last listed sender is taken out of it. */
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
  const setting = decidingSetting(first.found);
  const linked = arriving.filter(({ found }) => found.steps.some(({ name }) => name === 'link'));
  const [entry] = (linked.find(({ entries }) => isAmbiguous(entries)) ?? linked.at(-1))?.entries ?? [];
  return entry ? unlinkRemedy(config, entry) : scopeRemedy(config, setting);
}
