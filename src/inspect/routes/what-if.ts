import { type Config, interpret } from '../../config/config.ts';
import { readDocument } from '../../config/document.ts';
import { OVERLAY_SOURCE, type Overlay } from '../../config/overlay.ts';
import { groupedBy, inSlices } from '../../model/collections.ts';
import { BadInput } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import type { Address } from '../../model/session.ts';
import type { Job } from '../../model/time.ts';
import { normaliseAccount } from '../../rules/bindings.ts';
import { membersOf, plainId } from '../../rules/identity-links.ts';
import { kindOf } from '../../rules/keys.ts';
import type { SeenSender } from '../../rules/turns/senders.ts';
import type { Installation } from '../../storage/installation.ts';
import { mergedSnippet } from './parting.ts';
import { addressFor, type RoutedSender, routeSender } from './placement.ts';
import { readSessionSenders } from './read-senders.ts';
import { originSender, type SessionSenders } from './senders.ts';

interface KnownRoute extends RoutedSender {
  /** Where the config as written sends them. */
  sessionKeyBefore: string | null;
}

/** Sessions whose senders part or meet, or that only get another key. */
export interface RouteChange {
  kind: 'split' | 'merge' | 'move';
  from: (string | null)[];
  to: (string | null)[];
  senders: KnownRoute[];
}

export interface RouteMap {
  routes: KnownRoute[];
  changes: RouteChange[];
}

/** Everyone who has written a direct message, and the members of links who have not yet. */
async function knownSenders(
  sessionSenders: readonly SessionSenders[],
  configs: readonly Config[],
  signal?: AbortSignal,
): Promise<[SeenSender, Address][]> {
  const known = new Map<string, [SeenSender, Address]>();
  const peers = new Set<string>();
  const add = (sender: SeenSender, address: Address): void => {
    const peer = `${address.channel} ${plainId(address.peerId)}`;
    const name = `${peer} ${normaliseAccount(address.accountId)} ${address.threadId}`;
    if (!known.has(name) && (sender.inferredFrom !== t`the config` || !peers.has(peer)))
      known.set(name, [sender, address]);
    peers.add(peer);
  };
  for await (const some of inSlices(sessionSenders, signal)) {
    for (const { session, senders } of some.filter((one) => kindOf(one.session.key, one.session.row) === 'main')) {
      const latest = originSender(session);
      for (const sender of latest ? [...senders, latest] : senders) add(sender, addressFor(session, sender));
    }
  }
  for (const { channel, id } of configs.flatMap(({ settings }) => membersOf(settings))) {
    const sender = { channel, id, names: [], turns: 0, inferredFrom: t`the config` };
    if (channel) add(sender, { channel, peerId: id, chatType: 'direct' });
  }
  return [...known.values()];
}

function changesAmong(routes: readonly KnownRoute[]): RouteChange[] {
  const change = (kind: RouteChange['kind'], senders: KnownRoute[]): RouteChange => ({
    kind,
    from: [...new Set(senders.map(({ sessionKeyBefore }) => sessionKeyBefore))],
    to: [...new Set(senders.map(({ sessionKey }) => sessionKey))],
    senders,
  });
  const moved = routes.filter(({ sessionKey, sessionKeyBefore }) => sessionKey !== sessionKeyBefore);
  if (moved.length === 0) return [];
  const leaving = [...groupedBy(routes, (one) => one.sessionKeyBefore).values()].map((all) => change('split', all));
  const arriving = [...groupedBy(routes, (one) => one.sessionKey).values()].map((all) => change('merge', all));
  const merges = arriving.filter(({ from }) => from.length > 1);
  const merged = new Set(merges.flatMap(({ to }) => to));
  const moves = leaving.filter(
    ({ from, to: [to = null, other] }) => other === undefined && to !== from[0] && !merged.has(to),
  );
  return [
    ...merges,
    ...leaving.filter(({ to }) => to.length > 1),
    ...moves.map(({ senders }) => change('move', senders)),
  ];
}

/** Every known sender's route under the config `after`, and how that differs from `before`. */
export async function mapRoutes(
  { profile }: Installation,
  sessionSenders: readonly SessionSenders[],
  { before, after }: { before: Config; after: Config },
  signal?: AbortSignal,
): Promise<RouteMap> {
  const routes: KnownRoute[] = [];
  for await (const some of inSlices(await knownSenders(sessionSenders, [before, after], signal), signal)) {
    for (const [sender, address] of some) {
      const routed = routeSender(sender, address, after, profile);
      const { sessionKey } = before === after ? routed : routeSender(sender, address, before, profile);
      routes.push({ ...routed, sessionKeyBefore: sessionKey });
    }
  }
  return { routes, changes: changesAmong(routes) };
}

/** The config without `--set`. */
export function configAsWritten({ options, config, paths, profile, detection }: Installation): Config {
  if (!options.overlays?.length) return config;
  return interpret(readDocument(paths, options.env), { profile: profile.name, release: detection.release });
}

/** A what-if that the release rejects would count as not set, and so show the effect of another change. */
export function assertAccepted({ problems }: Config): void {
  const rejected = problems.find(({ file, severity }) => file === OVERLAY_SOURCE && severity !== 'info');
  if (rejected) throw new BadInput('bad-set', rejected.message, rejected.fix);
}

export function snippetOf(overlays: readonly Overlay[]): string {
  const removals = overlays.filter(({ value }) => value === null).map(({ path }) => `// remove ${path.join('.')}`);
  return [...(removals.length < overlays.length ? [mergedSnippet(overlays)] : []), ...removals].join('\n');
}

/** Who wrote to which direct chat. That is a fact of the past, so it is inferred under the `config` that was in force. */
export function readDirectSenders(installation: Installation, config: Config, job: Job): Promise<SessionSenders[]> {
  const direct = installation.sessions.filter(({ key, row }) => kindOf(key, row) === 'main');
  return readSessionSenders({ ...installation, config }, direct, job);
}
