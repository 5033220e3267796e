import type { Fate } from '../../model/fate.ts';
import { fold } from '../../model/lenient.ts';
import type { Session } from '../../model/session.ts';
import { chatId, ownChatOf } from '../../rules/chats.ts';
import { listedKey } from '../../rules/keys.ts';
import type { Installation } from '../../storage/installation.ts';
import { answersTo, originSender } from '../routes/senders.ts';
import { findSession, isWholeName, resolveSession } from '../sessions/resolve.ts';
import type { Account } from './account.ts';
import type { Evidence } from './evidence.ts';
import { activeSince, type TraceQuery, Tracer } from './tracer.ts';
import { refusalsIn } from './unstored.ts';

type Someone = Pick<Fate, 'channel' | 'peer' | 'senderId' | 'name' | 'room'>;

/** By their name, their id, or the name or id of their room or job. */
export const goesBy = ({ channel, peer, senderId, name, room }: Someone, who: string): boolean =>
  [peer, senderId ?? peer].some((id) => answersTo({ channel, id, names: [name ?? [], room ?? []].flat() }, who));

/** What the account has of one session: its messages, and those of its chat that never reached it. */
export function isOfSession(session: Session): (fate: Fate) => boolean {
  const own = ownChatOf(session);
  const key = listedKey(session.key);
  return (fate) =>
    fate.sessionKey === undefined ? own !== undefined && chatId(own) === chatId(fate) : fate.sessionKey === key;
}

function narrowed(account: Account, isWanted: (fate: Fate) => boolean): Account {
  const fates = account.fates.filter(isWanted);
  const keys = new Set(fates.map(({ sessionKey }) => sessionKey));
  const incidents = account.incidents.filter(
    ({ sessionKeys }) => sessionKeys.length === 0 || sessionKeys.some((key) => keys.has(key)),
  );
  return { ...account, fates, others: account.others.filter(isWanted), incidents };
}

export async function traceSession(
  installation: Installation,
  session: Session,
  query: TraceQuery,
  tracer = new Tracer(),
): Promise<Account> {
  return narrowed(await tracer.account(installation, { ...query, choose: () => [session] }), isOfSession(session));
}

/** The sessions of someone whom a row or a record names. Undefined if none does. */
function sessionsOfPerson(who: string, evidence: Evidence): Session[] | undefined {
  const { installation, records, since } = evidence;
  const chats = new Set([...records.arrivals, ...refusalsIn(evidence)].filter((one) => goesBy(one, who)).map(chatId));
  const active = activeSince(installation, since);
  const isTheirs = (session: Session): boolean => {
    const sender = originSender(session);
    const chat = ownChatOf(session);
    return (sender !== undefined && answersTo(sender, who)) || (chat !== undefined && chats.has(chatId(chat)));
  };
  if (chats.size === 0 && !active.some(isTheirs)) return undefined;
  // A session that several people share names only the latest, and an inbox need not have the senders of a room.
  const mayBeTheirs = (session: Session): boolean =>
    !ownChatOf(session) ? originSender(session) !== undefined : chats.size === 0 && originSender(session) === undefined;
  return active.filter((session) => isTheirs(session) || mayBeTheirs(session));
}

/** `who` is a session, or someone's name or id. A session that is named in whole comes first, and one named in part last. */
export async function traceWho(installation: Installation, who: string, query: TraceQuery): Promise<Account> {
  const isNamed = ({ key, row }: Session): boolean => [key, row.label].map(fold).includes(fold(who));
  const named =
    isWholeName(who) && !/^[\w-]+:[^:]+$/.test(who)
      ? findSession(installation, who)
      : installation.sessions.find(isNamed);
  if (named) return traceSession(installation, named, query);
  const choose = (evidence: Evidence): Session[] =>
    sessionsOfPerson(who, evidence) ?? activeSince(installation, query.since);
  const theirs = narrowed(await new Tracer().account(installation, { ...query, choose }), (fate) => goesBy(fate, who));
  return theirs.fates.length > 0 ? theirs : traceSession(installation, await resolveSession(installation, who), query);
}
