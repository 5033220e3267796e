import fs from 'node:fs';
import { asFailure } from '../../model/errors.ts';
import type { Unchecked } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { counted } from '../../model/numbers.ts';
import type { ActivityReport } from '../../model/queue.ts';
import type { Session } from '../../model/session.ts';
import type { Job } from '../../model/time.ts';
import { breathe, MINUTE } from '../../model/time.ts';
import { listedKey } from '../../rules/keys.ts';
import { closeInstallation, type Installation, openInstallation } from '../../storage/installation.ts';
import { adapterMark, readOutbox } from '../../storage/outbox.ts';
import { RecordReader, recordsVersion } from '../../storage/records/reader.ts';
import { logFiles } from '../logs/files.ts';
import { readActivity } from '../queue/activity.ts';
import { type Account, accountOf } from './account.ts';
import { ClueReader } from './clues.ts';
import { LONGEST_RUN_MS } from './endings.ts';
import type { Evidence } from './evidence.ts';
import { ExchangeReader, replacedTranscripts, type SessionTurns } from './exchanges.ts';

export interface TraceQuery extends Job {
  since: number;
  now: number;
  /** What a gateway reports as running and waiting. Default: what the files tell. */
  activity?: ActivityReport;
  /** The sessions whose transcripts are read. Default: all that were active in the window. */
  choose?(evidence: Evidence): readonly Session[] | Promise<readonly Session[]>;
}

/** A gateway tells of no change in its log or its records. */
const SERVED_EVERY_MS = MINUTE;
/** Each takes a call or more. */
const MOST_SERVED_SESSIONS = 100;

/** A row is not touched while its turn runs. */
export const activeSince = ({ sessions }: Installation, since: number): Session[] =>
  sessions.filter(({ row }) => (row.updatedAt ?? 0) >= since - LONGEST_RUN_MS);

/** A cron job's row stands for its latest run, and an earlier run matters only within the window. */
function withoutStandIns(sessions: readonly Session[], { installation, since }: Evidence): Session[] {
  const unique = [...new Set(sessions)];
  if (!unique.some(({ key }) => listedKey(key) !== key)) return unique;
  const jobs = new Map(installation.sessions.filter(({ key }) => key.includes(':cron:')).map((job) => [job.key, job]));
  const standing = unique.flatMap((session) => {
    const job = jobs.get(listedKey(session.key)) ?? session;
    if (job.row.sessionId === session.row.sessionId) return job;
    return (session.row.updatedAt ?? 0) >= since ? session : [];
  });
  return [...new Set(standing)];
}

/** Differs whenever a record or a log does. It never throws: reading them says what is wrong. */
export function evidenceVersion(installation: Installation): string {
  try {
    if (!installation.can.readFiles) return `${Math.floor(Date.now() / SERVED_EVERY_MS)}`;
    return JSON.stringify([recordsVersion(installation), logFiles(installation)]);
  } catch (error) {
    return asFailure(error).code;
  }
}

/** Gives the account of a state directory. Asked again, it reads only what has changed. */
export class Tracer {
  private readonly exchanges = new ExchangeReader();

  constructor(
    private readonly records = new RecordReader(),
    private readonly clues = new ClueReader(),
  ) {}

  /** A tracer for other sessions, which shares what this one has read of the log and the records. */
  beside(): Tracer {
    return new Tracer(this.records, this.clues);
  }

  async account(installation: Installation, query: TraceQuery): Promise<Account> {
    const { since, now, signal } = query;
    const { stateDir } = installation.paths;
    const isNative = installation.detection.owner === 'native';
    let replaced: ReturnType<Evidence['replaced']> | undefined;
    const evidence: Evidence = {
      replaced() {
        replaced ??= replacedTranscripts(installation, since);
        return replaced;
      },
      installation,
      since,
      now,
      records: await this.records.read(installation, since),
      clues: await this.clues.read(installation, since, signal),
      activity: query.activity ?? (await readActivity(installation)),
      outbox: isNative ? { ...readOutbox(stateDir, now), hasAdapter: fs.existsSync(adapterMark(stateDir)) } : undefined,
      explained: new Set(),
    };
    const chosen = (await query.choose?.(evidence)) ?? activeSince(installation, since);
    const account = await this.judge(chosen, evidence, query);
    if (!query.choose || account.guessedFrom === undefined) return account;

    // Whoever else was answered at that time may have a better claim to the failure.
    const { options } = installation;
    const wasRead = new Set(chosen);
    if (!options.scope && activeSince(installation, account.guessedFrom).every((session) => wasRead.has(session)))
      return account;
    const whole = options.scope ? await openInstallation({ ...options, scope: undefined }) : installation;
    const keys = new Set(chosen.map(({ key }) => key));
    const rivals = [...whole.sessions.filter(({ key }) => keys.has(key)), ...activeSince(whole, account.guessedFrom)];
    return this.judge(rivals, { ...evidence, installation: whole, explained: new Set() }, query).finally(() => {
      if (whole !== installation) closeInstallation(whole);
    });
  }

  private async judge(chosen: readonly Session[], evidence: Evidence, { signal, onProgress }: Job): Promise<Account> {
    const { installation } = evidence;
    const all = withoutStandIns(chosen, evidence);
    const sessions = installation.can.readFiles ? all : all.slice(0, MOST_SERVED_SESSIONS);
    const read: SessionTurns[] = [];
    const unread: Unchecked[] = [];
    if (sessions.length < all.length)
      unread.push({
        what: t`the messages of ${counted(all.length - sessions.length, 'older session')}`,
        why: t`Only ${MOST_SERVED_SESSIONS} are fetched from a gateway. Name one.`,
      });
    for (const session of sessions) {
      try {
        read.push(await this.exchanges.read(evidence, session, signal));
      } catch (error) {
        signal?.throwIfAborted();
        unread.push({ what: t`the messages of ${session.key}`, why: asFailure(error).message });
      }
      onProgress?.(read.length, sessions.length);
      await breathe(signal);
    }
    this.exchanges.keepOnly(sessions);
    const account = await accountOf(read, evidence);
    return { ...account, unchecked: [...unread, ...account.unchecked] };
  }
}
