import { groupedBy } from '../../model/collections.ts';
import { type Fate, type Incident, isSettled, type Verdict } from '../../model/fate.ts';
import type { Unchecked } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import type { Records } from '../../model/records.ts';
import type { Session } from '../../model/session.ts';
import { SECOND } from '../../model/time.ts';
import { chatId, ownChatOf } from '../../rules/chats.ts';
import { listedKey, restOfKey } from '../../rules/keys.ts';
import { route } from '../../rules/routing.ts';
import type { Installation } from '../../storage/installation.ts';
import { namesOf, titleOf } from '../sessions/summary.ts';
import { undeclared } from './declared.ts';
import { fromRow, judgeDeliveries, owedBy } from './delivery.ts';
import { judgeEnding } from './endings.ts';
import type { Evidence, StoredTurn } from './evidence.ts';
import type { SessionTurns } from './exchanges.ts';
import { incidentsOf } from './incidents.ts';
import { jobFates } from './jobs.ts';
import { SENDING } from './send-failures.ts';
import { sendsOf } from './sends.ts';
import { joinArrivals, storedTurnsOf } from './turns.ts';
import type { SessionFinder } from './unstored.ts';
import { queuedFates, unstoredFates } from './unstored.ts';

/** What became of each message and each scheduled run, and what went wrong for everyone. */
export interface Account {
  since: number;
  /** Oldest first. Before `since` there are only each session's and job's latest, and whatever still waits. */
  fates: Fate[];
  /** What went wrong in turns that no person or schedule asked for, such as a sub-agent's. */
  others: Fate[];
  /** By session key: when a model last answered there or it was reset, and the entries of the turns that ended since. */
  recoveredAt: Map<string, { at: number; failures: Set<string | undefined> }>;
  incidents: Incident[];
  unchecked: Unchecked[];
  records: Records;
  /** A failed send was tied to a reply by its time alone, from this time on. */
  guessedFrom?: number;
}

const tenths = (ms: number): number => Math.round(Math.max(0, ms) / 100) / 10;

function timing({ opening, closing, verdict }: StoredTurn, at: number): Pick<Fate, 'seconds' | 'spent'> {
  if (!isSettled(verdict) || closing.ending === 'open') return {};
  const tools = closing.toolMs + (opening === closing ? 0 : opening.toolMs);
  // The time between a turn that a restart cut and its taking up is spent waiting.
  const paused = closing.by === 'system' && closing !== opening ? closing.storedAt - opening.endedAt : 0;
  const model = closing.endedAt - opening.storedAt - tools - paused;
  return {
    seconds: tenths(closing.endedAt - at),
    spent: { queue: tenths(opening.storedAt - at + paused), model: tenths(model), tools: tenths(tools) },
  };
}

function repeated({ answers, verdict }: StoredTurn): Partial<Fate> {
  if (answers < 2) return {};
  const error = t`The same message was stored and answered more than once.`;
  const cause = t`It was handled ${answers === 2 ? t`twice` : t`${answers} times`}.`;
  return verdict.fault ? { handled: answers } : { handled: answers, fault: 'repeated', cause, error };
}

const jobOf = ({ session, opening }: StoredTurn): string =>
  /^\[cron:([\w-]+)/.exec(opening.said[0]?.text ?? '')?.[1] ?? restOfKey(listedKey(session.key)).replace(/^cron:/, '');

function fatesOf(turn: StoredTurn): Fate[] {
  const { session, opening, closing, chat, messages, verdict } = turn;
  const own = ownChatOf(session);
  const ofTurn = {
    sessionKey: listedKey(session.key),
    ...verdict,
    ...repeated(turn),
    entryId: opening.entryId,
    replyId: closing.replyId,
  };
  if (messages.length === 0) {
    const where =
      opening.by === 'cron' ? { channel: 'cron', peer: jobOf(turn) } : { channel: opening.by, peer: opening.by };
    return [{ at: opening.at, ...where, text: opening.said[0]?.text, ...timing(turn, opening.at), ...ofTurn }];
  }
  return messages.map(({ utterance: { speaker, sender, text }, arrival }) => {
    const at = arrival?.at ?? opening.at;
    const isRoom =
      own !== undefined && namesOf(session).length === 0 && sender?.id !== own.peer && sender !== undefined;
    const direct = !isRoom && sender?.id !== undefined && chat ? { ...chat, peer: sender.id } : chat;
    const { channel, peer } =
      arrival ??
      (speaker === 'operator'
        ? { channel: 'operator', peer: 'operator' }
        : (direct ?? { channel: 'unknown', peer: 'unknown' }));
    const name = sender?.name ?? arrival?.name ?? (own && speaker !== 'operator' ? namesOf(session)[0] : undefined);
    const room = arrival?.room ?? (isRoom ? titleOf(session) : undefined);
    return {
      at,
      channel,
      peer,
      senderId: sender?.id ?? arrival?.senderId,
      name,
      room,
      text: text || arrival?.text,
      ...timing(turn, at),
      ...ofTurn,
    };
  });
}

function sessionFinder(
  { config, profile, inputs }: Installation,
  turns: readonly StoredTurn[],
  read: readonly SessionTurns[],
): SessionFinder {
  const wasRead = new Map(read.map((one) => [one.session, one]));
  let known: Map<string | undefined, Session> | undefined;
  return (chat) => {
    known ??= new Map([
      ...inputs.all.toReversed().flatMap((session) => {
        const own = ownChatOf(session);
        return [session.key, own && chatId(own)].map((name) => [name, session] as const);
      }),
      ...turns.flatMap(({ chat: from, session }) => (from ? [[chatId(from), session] as const] : [])),
    ]);
    const routed = (): string | null | undefined =>
      chat.peer.startsWith('-')
        ? undefined
        : route({ channel: chat.channel, peerId: chat.peer, chatType: 'direct' }, config.settings, profile).sessionKey;
    const session = known.get(chat.sessionKey ?? chatId(chat)) ?? known.get(routed() ?? '');
    return session && (wasRead.get(session) ?? null);
  };
}

/** A row can owe a reply whose turn is not at hand. */
function owedReplies(sessions: readonly Session[], turns: readonly StoredTurn[], evidence: Evidence): Fate[] {
  const told = new Set(
    turns.flatMap(({ session, verdict, closing, chat }) =>
      !chat
        ? []
        : verdict.outcome === 'undelivered' ||
            closing.endedAt >= (owedBy(session.row)?.createdAt ?? Infinity) - SENDING.soonMs
          ? session
          : [],
    ),
  );
  return sessions.flatMap((session) => {
    const verdict: Verdict | undefined = told.has(session) ? undefined : fromRow(session.row, evidence);
    const chat = ownChatOf(session) ?? { channel: 'system', peer: 'system' };
    return verdict ? { at: session.row.updatedAt ?? 0, ...chat, sessionKey: session.key, ...verdict } : [];
  });
}

function recoveriesIn(turns: readonly StoredTurn[], runs: readonly Fate[]): Account['recoveredAt'] {
  const recoveries: Account['recoveredAt'] = new Map();
  const note = (key: string, at: number): void => {
    if (at >= (recoveries.get(key)?.at ?? 0)) recoveries.set(key, { at, failures: new Set() });
  };
  for (const { session, closing, verdict } of turns) {
    const key = listedKey(session.key);
    const isBad = verdict.fault === 'silent' || verdict.fault === 'failed';
    if (closing.isBeforeReset || (closing.call && !isBad)) note(key, closing.endedAt + 1);
    else recoveries.get(key)?.failures.add(closing.replyId);
  }
  for (const { sessionKey = '', at, outcome } of runs)
    if (['answered', 'silent', 'undelivered'].includes(outcome)) note(sessionKey, at);
  return recoveries;
}

export async function accountOf(read: readonly SessionTurns[], evidence: Evidence): Promise<Account> {
  const { installation, records, clues, since } = evidence;
  const sessions = read.map(({ session }) => session);
  const turns = read.flatMap((one) => storedTurnsOf(installation, one));
  const unstored = joinArrivals(turns, records.arrivals);
  for (const turn of turns) turn.verdict = await judgeEnding(turn, evidence);
  const sends = sendsOf(evidence);
  const guessedFrom = judgeDeliveries(turns, sends, evidence);

  const jobs = await jobFates(evidence);
  // The scheduler's record of a run is the fuller one.
  const runs = groupedBy(jobs.fates, ({ peer }) => peer);
  const isOnRecord = (turn: StoredTurn): boolean =>
    runs
      .get(jobOf(turn))
      ?.some(
        ({ at, seconds = 0 }) =>
          at - 60 * SECOND <= turn.opening.storedAt && turn.opening.storedAt <= at + (seconds + 60) * SECOND,
      ) === true;
  const isListed = (turn: StoredTurn): boolean =>
    turn.messages.length > 0 || (turn.opening.by === 'cron' && !isOnRecord(turn));
  const closedByMessage = new Set(turns.filter(isListed).map(({ closing }) => closing));
  const fates = [
    ...turns.filter(isListed).flatMap(fatesOf),
    ...(await unstoredFates(unstored, sends, sessionFinder(installation, turns, read), evidence)),
    ...queuedFates(evidence),
    ...jobs.fates,
  ].sort((a, b) => a.at - b.at);
  // Whoever has been let in since no longer waits for pairing.
  const letInAt = new Map(fates.flatMap((fate) => (fate.entryId ? [[chatId(fate), fate.at]] : [])));
  for (const fate of fates)
    if (fate.fault === 'unpaired' && fate.at < (letInAt.get(chatId(fate)) ?? 0)) fate.fault = undefined;
  const unasked = turns.filter(
    (turn) => turn.verdict.fault && turn.opening.by !== 'cron' && !closedByMessage.has(turn.closing),
  );
  const others = [...unasked.flatMap(fatesOf), ...owedReplies(sessions, turns, evidence)];

  const all = [...fates, ...others].sort((a, b) => a.at - b.at);
  const cut = read.filter(({ cutAt }) => cutAt !== undefined);
  return {
    since,
    fates,
    others,
    recoveredAt: recoveriesIn(turns, jobs.fates),
    incidents: [...incidentsOf(all, sessions, evidence), ...undeclared(turns, evidence)].sort(
      (a, b) => a.from - b.from,
    ),
    unchecked: [
      ...records.unread,
      ...clues.unread,
      ...jobs.unchecked,
      ...cut.map(({ session }) => ({
        what: t`the older messages of ${session.key}`,
        why: t`There are too many. Ask for a shorter time.`,
      })),
    ],
    records,
    guessedFrom,
  };
}
