import path from 'node:path';
import { inSlices } from '../../model/collections.ts';
import type { PromptReport } from '../../model/prompt-report.ts';
import type { WaitingMessage } from '../../model/queue.ts';
import type { Session } from '../../model/session.ts';
import type { Listing, ListScope, SessionSource, Transcript, Unsubscribe, WantedEvents } from '../../model/source.ts';
import { breathe } from '../../model/time.ts';
import { namesIn } from '../files.ts';
import { parseTranscriptName } from '../jsonl/names.ts';
import { archivedTranscript } from './archive.ts';
import { Database, requireHere } from './database.ts';
import { asBuffer, asText, type Bytes, type Parameter } from './driver.ts';
import { lookUp } from './lookup.ts';
import { poll } from './poll.ts';
import { selectOutlines } from './row-queries.ts';
import { RowReader } from './rows.ts';
import { DatabaseTables, queryPromptReports, querySnapshots } from './tables.ts';
import { queryTrajectory } from './trajectory.ts';
import { DatabaseTranscript } from './transcript.ts';
import { WaitingReader } from './waiting.ts';

const FIRST_SCHEMA_WITH_SESSIONS = 19;
const ARCHIVES = 'session_transcript_archives';
const ARCHIVE_COLUMNS = 'session_id session_key archive_name archive_blob reason encoding created_at'.split(' ');
const WINDOWS = `SELECT ${asText('session_id')} AS sessionId, ${asText('session_key')} AS key,
  updated_at AS updatedAt`;
/** What follows the usual name of an archive: its generation, and `.zst`. */
const ARCHIVE_ENDING = /(\.[0-9a-f]{32})?(\.zst)?$/;

type Window = { sessionId: string; key: string; updatedAt: number };
type ArchiveRow = Record<'sessionId' | 'sessionKey' | 'name' | 'reason' | 'encoding', string> &
  Record<'archivedAt' | 'storedBytes', number>;

interface DatabasePlaces {
  database: string;
  /** The database that all agents share. */
  shared: string;
  /** Where deleted sessions and cold storage are. */
  archives: string;
}

/** An agent's database, as OpenClaw keeps it since 2026.8. Only the session tables are ever queried. */
export class SqliteSource implements SessionSource {
  readonly kind = 'sqlite';
  readonly can = { readFiles: true, takeEngineWrites: false };
  readonly location: string;
  readonly tables: DatabaseTables;
  private readonly database: Database;
  private readonly shared: Database;
  private readonly rows: RowReader;
  private readonly waiting: WaitingReader;
  private listed?: Promise<Listing>;

  constructor(
    readonly agentId: string,
    private readonly places: DatabasePlaces,
    scope?: ListScope,
  ) {
    this.location = places.database;
    this.database = new Database(places.database);
    this.shared = new Database(places.shared);
    this.rows = new RowReader(this.database, agentId, scope);
    this.waiting = new WaitingReader(this.database, this.shared);
    this.tables = new DatabaseTables(this.database, places.archives);
  }

  /** Earlier releases have this file too, without sessions in it. `lost`: its schema should have them. */
  sessionTable(): 'present' | 'absent' | 'lost' | 'moved' | 'unversioned' | 'unreadable' {
    const { database } = this;
    try {
      if (database.has('session_nodes')) return 'present';
      if (database.movedTo()) return 'moved';
      if (database.schema() === 0 && database.all('SELECT 1 AS one FROM sqlite_schema LIMIT 1').length > 0)
        return 'unversioned';
      return database.schema() >= FIRST_SCHEMA_WITH_SESSIONS ? 'lost' : 'absent';
    } catch {
      return 'unreadable';
    }
  }

  list(): Promise<Listing> {
    this.listed = Promise.resolve(this.listed).then(() => this.rows.list());
    return this.listed;
  }

  allowsThreads(): boolean {
    return this.database.allowsThreads();
  }

  async fullRow(key: string): Promise<unknown> {
    const sql = `SELECT ${asText('entry_json')} AS json FROM session_nodes WHERE session_key = ? AND json_valid(entry_json)`;
    const [row] = this.database.all<{ json: string }>(sql, key);
    return row && { ...JSON.parse(row.json), ...querySnapshots(this.database, key) };
  }

  promptReports(since: number, signal?: AbortSignal): Promise<Map<string, PromptReport | undefined>> {
    return queryPromptReports(this.database, since, signal);
  }

  transcript({ key, row }: Session): Transcript {
    return new DatabaseTranscript(this.database, this.places.archives, row.sessionId ?? '', key);
  }

  /** A reset stays inside its transcript. Earlier ones come from cron runs, rewinds and deletions. */
  async earlierTranscripts({ key, row }: Session): Promise<Transcript[]> {
    const windows = this.windows('session_windows WHERE session_key = ? AND session_id <> ?', key, row.sessionId ?? '');
    const archives = this.archivedInDatabase().filter(({ sessionKey }) => sessionKey === key);
    return [...windows.map((window) => this.earlier(window)), ...archives].sort(
      (a, b) => (b.archivedAt ?? 0) - (a.archivedAt ?? 0),
    );
  }

  async allTranscripts(): Promise<Transcript[]> {
    if (!this.database.exists()) return [];
    requireHere(this.database);
    // Fails once, where each transcript would fail alike.
    this.database.all('SELECT seq FROM transcript_events LIMIT 0');
    const current = new Map(
      selectOutlines(this.database, this.agentId).map((session) => [session.row.sessionId, session]),
    );
    const transcripts = [...current.values()].map((session) => this.transcript(session));
    await breathe();
    const isKnown = this.database.has('session_windows', 'session_id');
    const ids = isKnown ? this.database.tuples<[number, string]>('rowid, session_id', 'session_windows') : [];
    const others = ids.filter(([, sessionId]) => !current.has(sessionId)).map(([id]) => id);
    for await (const some of inSlices(others)) {
      const windows = this.windows(lookUp('session_windows', 'rowid'), `[${some}]`);
      transcripts.push(...windows.map((window) => this.earlier(window)));
    }
    const archives = this.archivedInDatabase();
    return [...transcripts, ...archives, ...this.archivedOnDisk(new Set(archives.map(({ file }) => file)))];
  }

  async replacedSince(since: number): Promise<Transcript[]> {
    const windows = this.database.exists() ? this.windows('session_windows WHERE updated_at >= ?', since) : [];
    return windows.map((window) => this.earlier(window));
  }

  trajectory({ row }: Session, wanted: WantedEvents): Promise<string[]> {
    return queryTrajectory(this.database, row.sessionId ?? '', wanted);
  }

  async waitingInput(): Promise<Map<string, WaitingMessage[]>> {
    return this.waiting.read();
  }

  watch(onChange: () => void): Unsubscribe {
    return poll(() => this.database.polledVersion(), onChange);
  }

  close(): void {
    this.database.close();
    this.shared.close();
  }

  private windows(from: string, ...parameters: Parameter[]): Window[] {
    const isKnown = this.database.has('session_windows', 'session_id', 'session_key', 'updated_at');
    return isKnown ? this.database.all<Window>(`${WINDOWS} FROM ${from}`, ...parameters) : [];
  }

  private earlier({ sessionId, key, updatedAt }: Window): Transcript {
    return new DatabaseTranscript(this.database, this.places.archives, sessionId, key, 'reset', updatedAt);
  }

  private archivedInDatabase(): Transcript[] {
    if (!this.database.has(ARCHIVES, ...ARCHIVE_COLUMNS)) return [];
    const rows = this.database.all<ArchiveRow>(
      `SELECT ${asText('session_id')} AS sessionId, ${asText('session_key')} AS sessionKey,
         ${asText('archive_name')} AS name, ${asText('reason')} AS reason, ${asText('encoding')} AS encoding,
         created_at AS archivedAt, length(archive_blob) AS storedBytes FROM ${ARCHIVES}`,
    );
    return rows.map(({ name, reason, encoding, ...facts }) => {
      const blob = (): Buffer | undefined => {
        const sql = `SELECT archive_blob AS bytes FROM ${ARCHIVES} WHERE archive_name = ?`;
        return this.database.undecoded<{ bytes: Bytes }>(sql, name).map(({ bytes }) => asBuffer(bytes))[0];
      };
      const file = path.join(this.places.archives, path.basename(name));
      const status = reason === 'reset' ? reason : 'deleted';
      return archivedTranscript({ file, isCompressed: encoding === 'zstd', blob }, { ...facts, status });
    });
  }

  /** Archives that have no row, such as those from before the move to SQLite. Nothing says whose they were. */
  private archivedOnDisk(known: Set<string>): Transcript[] {
    return namesIn(this.places.archives).flatMap((name) => {
      const file = path.join(this.places.archives, name);
      const facts = parseTranscriptName(name.replace(ARCHIVE_ENDING, ''));
      if (!facts || facts.status === 'live' || known.has(file)) return [];
      return archivedTranscript({ file, isCompressed: name.endsWith('.zst') }, facts);
    });
  }
}
