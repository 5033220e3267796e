import { groupedBy } from '../../model/collections.ts';
import { t } from '../../model/language.ts';
import { deliveryOf, isSameSession, type Session, type SessionKind } from '../../model/session.ts';
import { plainId } from '../../rules/identity-links.ts';
import { kindOf } from '../../rules/keys.ts';
import { historyLimitOf } from '../../rules/request/turns.ts';
import type { SeenSender } from '../../rules/turns/senders.ts';
import { readAcknowledged } from '../../storage/acknowledged.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import { withChannel } from './channel.ts';
import { readChatLines, sendersOf, splitAtReset, withIds, withInferredSenders } from './chat-lines.ts';
import { type ExposedLine, markExposure } from './exposure.ts';
import { type ExaminedLink, judgeLinks, personsBy } from './links.ts';
import { adviceFor, type PartingAdvice } from './parting.ts';
import { addressFor, type RoutedSender, routeSender } from './placement.ts';
import { SenderEvidence } from './sender-evidence.ts';
import { isSamePeer, originSender, type SessionSenders } from './senders.ts';

/** `linked` is several ids of one person. `unverified` may be that too, but the names do not settle it. */
export type Sharing = 'shared' | 'unverified' | 'linked' | 'single' | 'cannot-tell' | 'group' | 'nobody';

/** Who reaches a session, by which rule, and what each was exposed to. */
export interface SessionRoutes {
  sessionKey: string;
  kind: SessionKind;
  sharing: Sharing;
  senders: RoutedSender[];
  /** Those who wrote before its last reset, where a release keeps that in the same transcript. */
  formerSenders: SeenSender[];
  /** The link that joins some of them. */
  link?: ExaminedLink;
  /** Turns whose sender is neither recorded nor can be inferred. */
  untracedTurns: number;
  /** Oldest first. */
  turns: ExposedLine[];
  hasOlder: boolean;
  delivery: { channel?: string; to?: string };
  /** `sessions` and `stillShared` are what the change would leave of this session. */
  advice?: PartingAdvice & { sessions: number; stillShared: number };
}

function adviceOf(
  installation: Installation,
  session: Session,
  senders: RoutedSender[],
  link: ExaminedLink | undefined,
  personOf: (senderId: string) => string,
): SessionRoutes['advice'] {
  // Where a name is missing, the last who is not known to belong is taken for the one to leave.
  const doubtful =
    link?.verdict === 'unverified' ? link.senders.filter((one) => !link.trusted.some((to) => isSamePeer(one, to))) : [];
  const leaving = link?.strangers.length ? link.strangers : doubtful.slice(-1);
  const advice = adviceFor(installation, session, senders, leaving);
  const { config, profile } = installation;
  const changed = config.with(advice.changes);
  const after = groupedBy(senders, (sender) => routeSender(sender, sender.address, changed, profile).sessionKey);
  const isShared = (group: RoutedSender[]): boolean => new Set(group.map(({ id }) => personOf(plainId(id)))).size > 1;
  return { ...advice, sessions: after.size, stillShared: [...after.values()].filter(isShared).length };
}

/** Without the doctor's `examination`, links are judged by this session alone. */
export async function readSessionRoutes(
  installation: Installation,
  session: Session,
  examination:
    | { evidence: SenderEvidence; sessionSenders: readonly SessionSenders[]; links: ExaminedLink[] }
    | undefined,
  signal?: AbortSignal,
): Promise<SessionRoutes> {
  const { config, profile } = installation;
  const kind = kindOf(session.key, session.row);
  const evidence = examination?.evidence ?? SenderEvidence.of(installation);
  const transcript = transcriptOf(installation, session);
  const { turns: read, hasOlder } = await readChatLines(transcript, profile, signal);
  const stored = read.map((turn) =>
    turn.sender ? { ...turn, sender: withChannel(turn.sender, session, config.settings) } : turn,
  );
  const traced = kind === 'main' ? await withInferredSenders(session, transcript, stored, evidence, signal) : stored;
  const examined = examination?.sessionSenders.find((one) => isSameSession(one.session, session))?.senders ?? [];
  const [before, since] = splitAtReset(traced);
  const formerSenders = sendersOf(before, []);
  const seen = sendersOf(since, hasOlder ? examined : []);
  const turns = withIds(traced, seen);
  const latest = seen.length + formerSenders.length === 0 ? originSender(session) : undefined;
  const known = latest ? [latest] : seen;
  const senders = known.map((sender) => routeSender(sender, addressFor(session, sender), config, profile));

  const links =
    examination?.links ??
    (await judgeLinks(installation, [{ session, senders, formerSenders }], readAcknowledged(installation)));
  const joins = (link: ExaminedLink): number =>
    senders.filter((one) => link.senders.some((to) => isSamePeer(one, to))).length;
  const leadsHere = (one: ExaminedLink): boolean => joins(one) > 0 || one.sessionKeys.includes(session.key);
  const link = links.find((one) => one.verdict === 'suspect' && leadsHere(one)) ?? links.find((one) => joins(one) > 1);
  const personOf = kind === 'main' ? personsBy(links) : () => t`the group`;
  const untracedTurns = turns
    .slice(before.length)
    .filter((turn) => turn.kind === 'unknown' || (turn.sender && !turn.sender.id)).length;

  function sharing(): Sharing {
    if (kind !== 'main') return kind === 'group' ? 'group' : 'nobody';
    const people = new Set(senders.map(({ id }) => personOf(plainId(id))));
    if (people.size > 1)
      return link && link.verdict !== 'suspect' && joins(link) === senders.length ? 'unverified' : 'shared';
    if (untracedTurns > 0) return 'cannot-tell';
    return senders.length > 1 ? 'linked' : senders.length > 0 ? 'single' : 'nobody';
  }
  const verdict = sharing();
  const needsAdvice =
    verdict === 'shared' || verdict === 'unverified' || (kind === 'main' && link?.verdict === 'suspect');
  // A wrong link leads its other members here again, whoever has written since a reset.
  const absent =
    link?.verdict === 'suspect' ? link.senders.filter((one) => !senders.some((to) => isSamePeer(one, to))) : [];
  const expected = absent.map(({ id, channel, names }) =>
    routeSender({ id, channel, names, turns: 0 }, addressFor(session, { id, channel }), config, profile),
  );
  return {
    sessionKey: session.key,
    kind,
    sharing: verdict,
    senders,
    formerSenders,
    link,
    untracedTurns,
    turns: markExposure(turns, { personOf, historyLimit: historyLimitOf({ session, settings: config.settings }) }),
    hasOlder,
    delivery: deliveryOf(session.row),
    advice: needsAdvice ? adviceOf(installation, session, [...senders, ...expected], link, personOf) : undefined,
  };
}
