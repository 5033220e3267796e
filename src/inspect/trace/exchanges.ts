import { groupedBy } from '../../model/collections.ts';
import { type Entry, storedTime } from '../../model/entry.ts';
import { isOfUnknownType, newerEntries } from '../../model/newer.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { type Exchange, exchangesOf } from '../../rules/turns/exchanges.ts';
import { startsTurn } from '../../rules/turns/turn.ts';
import { walkBranch } from '../../storage/branch.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import { firstEntry } from '../../storage/lines.ts';
import type { Evidence } from './evidence.ts';

/** A session's latest turns are read however old they are. */
const LATEST_TURNS = 3;
const MOST_CHARS = 64_000_000;

interface Tail {
  exchanges: Exchange[];
  /** When the messages were stored that a rewind has taken out of the conversation. */
  rewound: number[];
  /** It is whole from this time on. */
  from: number;
  /** It reaches back to the transcript's first turn. */
  isWhole: boolean;
}

/** Given the tail as it was `known`, reads only from its last turn on. */
async function readTail(
  transcript: Transcript,
  profile: Profile,
  since: number,
  known: Tail | undefined,
  signal?: AbortSignal,
): Promise<Tail> {
  const resumeAt = known?.exchanges.findLastIndex(({ said }) => said.length > 0) ?? -1;
  const resumeId = known?.exchanges[resumeAt]?.entryId;
  const entries: Entry[] = [];
  const read = (): Exchange[] => exchangesOf(entries.reverse(), profile);
  const rewound = [...(known?.rewound ?? [])];
  const onPassed = (entry: Entry): void => void (startsTurn(entry) && rewound.push(storedTime(entry) ?? 0));
  let turns = 0;
  let chars = 0;
  for await (const { entry, text } of walkBranch(transcript, profile, { signal, onPassed })) {
    chars += text.length;
    if (entry && isOfUnknownType(entry) && (entry.message || entry.content)) throw newerEntries(transcript.sessionKey);
    const isResult = entry?.message?.role === 'toolResult';
    if (entry) entries.push(isResult ? { ...entry, message: { role: 'toolResult' } } : entry);
    const at = entry && startsTurn(entry) ? (storedTime(entry) ?? 0) : undefined;
    if (at !== undefined && known && resumeId !== undefined && entry?.id === resumeId) {
      const kept = known.exchanges
        .slice(0, resumeAt)
        .filter((one, index) => one.endedAt >= since || index >= resumeAt - LATEST_TURNS);
      return { from: Math.max(since, known.from), isWhole: known.isWhole, rewound, exchanges: [...kept, ...read()] };
    }
    if (at !== undefined && ++turns >= LATEST_TURNS && at < since)
      return { exchanges: read(), from: since, rewound, isWhole: false };
    if (chars > MOST_CHARS) {
      const exchanges = read();
      return { exchanges, from: Math.max(since, exchanges[0]?.storedAt ?? since), rewound, isWhole: false };
    }
  }
  return { exchanges: read(), from: since, rewound, isWhole: true };
}

async function readEarlier(
  transcripts: readonly Transcript[],
  profile: Profile,
  since: number,
  signal?: AbortSignal,
): Promise<Exchange[]> {
  const exchanges: Exchange[] = [];
  for (const transcript of transcripts)
    exchanges.push(...(await readTail(transcript, profile, since, undefined, signal)).exchanges);
  return exchanges.filter(({ endedAt }) => endedAt >= since).map((one) => ({ ...one, isBeforeReset: true }));
}

/** For each session, the transcripts that a reset has replaced since then, oldest first. */
export async function replacedTranscripts(
  { sources }: Installation,
  since: number,
): Promise<(session: Session) => Transcript[]> {
  const found = await Promise.all(sources.map((source) => source.replacedSince?.(since).catch(() => []) ?? []));
  const byKey = groupedBy(
    found.flat().sort((a, b) => (a.archivedAt ?? 0) - (b.archivedAt ?? 0)),
    ({ sessionKey }) => sessionKey,
  );
  return ({ key, row }) => byKey.get(key)?.filter(({ sessionId }) => sessionId !== row.sessionId) ?? [];
}

/** What a session's transcripts hold from `since` on. */
export interface SessionTurns {
  session: Session;
  exchanges: Exchange[];
  rewound?: number[];
  /** Set where there was too much, and nothing before this time was read. */
  cutAt?: number;
}

interface Known extends Tail {
  source: string;
  size?: number;
  since: number;
  /** From the transcripts that resets have replaced. */
  earlier: Exchange[];
}

/** Reads each session's latest turns from the end of its transcript, and after that only what is appended. */
export class ExchangeReader {
  private readonly known = new Map<string, Known>();

  async read(
    { installation, since, replaced }: Evidence,
    session: Session,
    signal?: AbortSignal,
  ): Promise<SessionTurns> {
    const { profile } = installation;
    const transcript = transcriptOf(installation, session);
    const name = `${session.store} ${session.key}`;
    const source = `${profile.name} ${transcript.sessionId} ${transcript.file}`;
    // A gateway does not tell a transcript's size, but its row changes with each turn.
    const { updatedAt, hasActiveRun } = session.row;
    const size = installation.can.readFiles ? transcript.size() : hasActiveRun ? undefined : updatedAt;
    const before = this.known.get(name);
    const reusable = before?.source === source && before.since <= since ? before : undefined;
    let known = reusable;
    if (!known || known.size !== size || size === undefined) {
      const tail = await readTail(transcript, profile, since, reusable, signal);
      const earlier =
        reusable?.earlier ??
        (tail.isWhole ? await readEarlier((await replaced())(session), profile, since, signal) : []);
      // A fork begins with a copy of its parent's turns.
      const header = tail.isWhole && !reusable && installation.can.readFiles ? await firstEntry(transcript) : undefined;
      const startedAt = header?.type === 'session' && header.parentSession ? (storedTime(header) ?? 0) : 0;
      const exchanges = tail.exchanges.filter(({ storedAt }) => storedAt >= startedAt);
      known = { ...tail, exchanges, source, size, since, earlier };
      this.known.set(name, known);
    }
    const ids = new Set(known.earlier.length > 0 ? known.exchanges.map(({ entryId }) => entryId) : []);
    const exchanges = [...known.earlier.filter(({ entryId }) => !ids.has(entryId)), ...known.exchanges];
    return { session, exchanges, rewound: known.rewound, cutAt: known.from > since ? known.from : undefined };
  }

  /** Frees what is held of any other session. */
  keepOnly(sessions: readonly Session[]): void {
    const names = new Set(sessions.map(({ store, key }) => `${store} ${key}`));
    for (const name of this.known.keys()) if (!names.has(name)) this.known.delete(name);
  }
}
