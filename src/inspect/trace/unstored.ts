import type { Fate, Verdict } from '../../model/fate.ts';
import { t } from '../../model/language.ts';
import { counted, listed } from '../../model/numbers.ts';
import type { Arrival, SentNote } from '../../model/records.ts';
import type { Session } from '../../model/session.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { type Admission, isRefusal } from '../../rules/admission.ts';
import { enabledChannels } from '../../rules/channels.ts';
import { bareId, type ChatRef, chatId, ownChatOf } from '../../rules/chats.ts';
import { splitPeer } from '../../rules/identity-links.ts';
import { kindOf } from '../../rules/keys.ts';
import { admissionOf } from '../routes/admission.ts';
import { titleOf } from '../sessions/summary.ts';
import type { Clue } from './clues.ts';
import { type Evidence, quoting, RECORD_MORE } from './evidence.ts';
import type { SessionTurns } from './exchanges.ts';
import { SENDING } from './send-failures.ts';
import { TAKEN_WITHIN_MS } from './turns.ts';

// Messages that no transcript holds.

/** A message that was let in is stored within this time, unless it waits for a turn. */
const STORED_WITHIN_MS = 30 * SECOND;
const SAME_MESSAGE_MS = 3 * SECOND;

/** Gives null for a chat whose session is left out of this account. */
export type SessionFinder = (chat: ChatRef & { sessionKey?: string }) => SessionTurns | undefined | null;

interface Refusal extends ChatRef {
  at: number;
  name?: string;
  room?: string;
  verdict: Verdict;
}

const UNPAIRED: Verdict = {
  outcome: 'refused',
  fault: 'unpaired',
  cause: t`The sender waits for pairing, and is not let in until the operator approves.`,
};

function refusalIn({ at, text, quote, facts, subsystem = '' }: Clue, channels: readonly string[]): Refusal | [] {
  const channel =
    channels.find((one) => `${subsystem} ${text}`.toLowerCase().includes(one)) ?? subsystem.split('-')[0] ?? '';
  const peer =
    facts.chatId ?? facts.channelId ?? facts.senderUserId ?? facts.sender ?? /\bsender (\S+)/.exec(text)?.[1];
  if (peer === undefined) return [];
  const where = { at, channel, peer: bareId(peer, channel), name: facts.firstName, room: facts.title };
  if (/pairing/.test(text)) return { ...where, verdict: UNPAIRED };
  const causes: Record<string, string> = {
    'no-mention': t`It does not mention the bot, and the room requires a mention.`,
    'not-allowed': t`The room is not listed in channels.${channel}.groups.`,
  };
  const cause =
    causes[facts.reason ?? ''] ??
    quoting(t`It was not let in`, facts.reason ? `${quote} (${facts.reason})` : quote).cause;
  return { ...where, verdict: { outcome: 'refused', cause } };
}

/** Each time that a record says someone was turned away. */
export function refusalsIn({ clues, records, installation }: Evidence): Refusal[] {
  const channels = enabledChannels(installation.config.settings);
  const logged = clues.withRole('turned-away').flatMap((clue) => refusalIn(clue, channels));
  const requested = records.pairingRequests.flatMap(({ channel, senderId: peer, name, times }) =>
    times.map((at) => ({ at, channel, peer, name, verdict: UNPAIRED })),
  );
  const isRequested = (line: Refusal): boolean =>
    requested.some((one) => chatId(one) === chatId(line) && Math.abs(one.at - line.at) < SAME_MESSAGE_MS);
  return [...requested, ...logged.filter((line) => !isRequested(line))];
}

function abandoned({ reason, error, attempts = 0 }: Arrival): Verdict {
  const evidence = error ?? reason ?? t`no error is recorded`;
  if (reason === 'queue')
    return {
      outcome: 'dropped',
      fault: /cap|full/i.test(evidence) ? 'lost' : undefined,
      ...quoting(t`It was taken out of the queue`, evidence),
    };
  if (/\bis archived\b/.test(evidence))
    return { outcome: 'refused', fault: 'lost', ...quoting(t`Its session refused it`, evidence) };
  const tries = attempts > 0 ? t` after ${counted(attempts, 'attempt')}` : '';
  return {
    outcome: 'dropped',
    fault: 'lost',
    ...quoting(t`The inbox gave up on it${tries}, and keeps it as a dead letter`, evidence),
  };
}

function waiting({ isStuck, attempts = 0, claimOwner, error }: Arrival): Verdict {
  const facts = [
    attempts > 0 && t`has had ${counted(attempts, 'attempt')}`,
    claimOwner && t`is claimed by ${claimOwner}`,
  ].filter(Boolean);
  const lead = t`${isStuck ? t`It is stuck in the inbox` : t`It waits in the inbox`}${facts.length > 0 && (isStuck || error) ? t`, and ${listed(facts as string[])}` : ''}`;
  return {
    outcome: 'waiting',
    fault: isStuck ? 'stuck' : undefined,
    ...(error ? quoting(lead, error) : { cause: t`${lead}.` }),
  };
}

const refusedBy = ({ decision, reason }: Admission): Verdict =>
  decision === 'pairing' ? UNPAIRED : { outcome: 'refused', cause: t`It was not let in: ${reason}.` };

const isRoomOf = ({ channel, peer, room, senderId }: Arrival, session: Session | undefined): boolean =>
  room !== undefined ||
  (channel === 'telegram' && peer.startsWith('-')) ||
  peer.endsWith('@g.us') ||
  (session ? kindOf(session.key, session.row) === 'group' : senderId !== undefined && senderId !== peer);

async function taken(
  arrival: Arrival,
  read: SessionTurns | undefined,
  sends: readonly SentNote[],
  evidence: Evidence,
): Promise<Verdict> {
  const session = read?.session;
  const { channel, peer, account, senderId, at, takenAt = at, isAdmitted, messageId, text } = arrival;
  const { installation, activity, clues, now, explained } = evidence;
  const isAnswered = (withinMs: number): boolean =>
    sends.some((send) => send.at >= at && send.at <= takenAt + withinMs);
  const isCommand = isAdmitted !== false && (arrival.isControl || text?.startsWith('/'));
  const own = (session ? clues.of(session, at, takenAt + 5 * SECOND) : []).filter(
    ({ facts }) => messageId === undefined || facts.messageId === undefined || facts.messageId === messageId,
  );
  const isRunning = activity.sessions.some(({ key, running }) => running && key === session?.key);
  if (isCommand && isAnswered(STORED_WITHIN_MS)) return { outcome: 'answered', delivered: true };
  if (isAdmitted !== false && !isCommand && isRunning && at >= (session?.row.startedAt ?? 0) - SECOND)
    return { outcome: 'waiting', cause: t`It waits for the turn that is running.` };
  const lastWord = own.findLast(
    ({ role, level, facts }) =>
      (role === 'no-reply' && facts.cause) ||
      (role === 'trouble' && level === 'error' && (facts.messageId || facts.outcome)),
  );
  if (lastWord && isAdmitted !== false && !isCommand) {
    for (const clue of own) explained.add(clue);
    return {
      outcome: 'dropped',
      fault: 'lost',
      ...quoting(t`It was taken from the inbox, and no turn ran for it`, lastWord.quote),
    };
  }
  const isRoom = isRoomOf(arrival, session);
  if (!isAdmitted) {
    const caller = {
      channel,
      peerId: peer,
      accountId: account,
      senderId,
      chatType: isRoom ? 'group' : 'direct',
    } as const;
    const admission = await admissionOf(installation, caller);
    if (isRefusal(admission)) return refusedBy(admission);
    if (isAdmitted === false && isRoom)
      return {
        outcome: 'refused',
        cause: t`It was not let in, as happens to a sender whom the room's allowlist lacks. ${RECORD_MORE}`,
      };
  }
  const hasRunSince = (session?.row.endedAt ?? 0) > takenAt;
  if (isAdmitted !== false && !hasRunSince && now - takenAt < STORED_WITHIN_MS) return { outcome: 'running' };
  if (isCommand)
    return { outcome: 'unknown', cause: t`It is a command, and no answer to it is on record. ${RECORD_MORE}` };
  if (!isAdmitted)
    return {
      outcome: 'unknown',
      cause: t`It arrived and left no turn. It may have been a reaction or an edit. ${RECORD_MORE}`,
    };
  if (read?.rewound?.some((storedAt) => Math.abs(storedAt - takenAt) < TAKEN_WITHIN_MS))
    return { outcome: 'unknown', cause: t`It was stored, and has been taken out of the conversation since.` };
  const error = t`It was let in, but no transcript holds it.`;
  // Its session may have been deleted, or be another agent's.
  const isLost = now - takenAt > MINUTE && (session !== undefined || !isAnswered(SENDING.lateMs));
  return { outcome: 'unknown', cause: `${error} ${RECORD_MORE}`, error, fault: isLost ? 'lost' : undefined };
}

export async function unstoredFates(
  arrivals: readonly Arrival[],
  sends: ReadonlyMap<string, SentNote[]>,
  sessionOf: SessionFinder,
  evidence: Evidence,
): Promise<Fate[]> {
  const refusals = refusalsIn(evidence);
  const names = new Map(refusals.filter(({ name }) => name).map((one) => [chatId(one), one.name]));
  const rooms = new Map(refusals.filter(({ room }) => room).map((one) => [chatId(one), one.room]));
  const left = new Set(refusals);
  const fates: Fate[] = [];
  for (const arrival of arrivals) {
    const { channel, peer, at, takenAt = at, state, senderId, text } = arrival;
    const chat = chatId(arrival);
    const isOwn = (one: Refusal): boolean =>
      left.has(one) && chatId(one) === chat && one.at >= at - SECOND / 10 && one.at <= takenAt + SECOND / 10;
    const refusal = arrival.isAdmitted || state !== 'taken' ? undefined : refusals.find(isOwn);
    if (refusal) left.delete(refusal);
    const read = sessionOf(arrival);
    const session = read?.session;
    if (read === null && state === 'taken' && !refusal && arrival.isAdmitted !== false) continue;
    const verdict =
      refusal?.verdict ??
      (state === 'taken'
        ? await taken(arrival, read ?? undefined, sends.get(chat) ?? [], evidence)
        : state === 'waiting'
          ? waiting(arrival)
          : abandoned(arrival));
    if (state === 'abandoned' && session)
      for (const clue of evidence.clues.of(session, at, at + 30 * MINUTE)) evidence.explained.add(clue);
    const title = session && ownChatOf(session) ? titleOf(session) : undefined;
    const isRoom = isRoomOf(arrival, session);
    const who = {
      senderId,
      name: arrival.name ?? names.get(chat) ?? (isRoom ? undefined : title),
      room: arrival.room ?? rooms.get(chat) ?? (isRoom ? title : undefined),
    };
    fates.push({ at, channel, peer, ...who, sessionKey: arrival.sessionKey ?? session?.key, text, ...verdict });
  }
  // Not every channel has an inbox, and what one has taken is only the same message again.
  const inInbox = new Set(evidence.records.arrivals.map(chatId));
  for (const { verdict, ...refusal } of left)
    if (!inInbox.has(chatId(refusal)))
      fates.push({ ...refusal, sessionKey: sessionOf(refusal)?.session.key, ...verdict });
  return fates;
}

/** What waits in a session's own queue. A channel's inbox is read as a record. */
export function queuedFates({ activity, installation }: Evidence): Fate[] {
  return activity.sessions.flatMap(({ key: sessionKey, waiting: queued, stranded = [], stalled }) => {
    const fateOf = ({
      text,
      from = 'operator',
      acceptedAt: at = 0,
    }: (typeof queued)[number]): Omit<Fate, 'outcome'> => {
      const { channel = from, id } = splitPeer(from);
      return { at, channel, peer: id, sessionKey, text };
    };
    const lost = (one: (typeof queued)[number]): Fate => {
      const error = t`It was accepted, then ${one.endCause ? t`ended (${one.endCause})` : t`interrupted`}, and will not run.`;
      return { ...fateOf(one), outcome: 'dropped', fault: 'lost', cause: error, error };
    };
    const isOwn = ({ from = 'operator' }: (typeof queued)[number]): boolean =>
      from === 'operator' || (installation.detection.owner === 'native' && /^(?!agent:|hook:|node:)\w+:/.test(from));
    const cause = stalled ? t`No process is running its queue. The next write will.` : t`It waits for its turn.`;
    return [
      ...queued.filter(isOwn).map((one): Fate => ({ ...fateOf(one), outcome: 'waiting', cause })),
      ...stranded.map(lost),
    ];
  });
}
