import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { isSameJson } from '../../model/lenient.ts';
import { counted } from '../../model/numbers.ts';
import type { PromptReport } from '../../model/prompt-report.ts';
import { parseRow, type Session } from '../../model/session.ts';
import type { Listing, SessionSource, Transcript, Unsubscribe, WantedEvents } from '../../model/source.ts';
import { breathe } from '../../model/time.ts';
import { agentOfKey } from '../../rules/keys.ts';
import { fileVersion, namesIn } from '../files.ts';
import { mistypedFields } from '../mistyped-fields.ts';
import { readTrajectory } from '../trajectory.ts';
import { watchFiles } from '../watch.ts';
import { ancestorsOf, keysByHandover, keysOnRecord, recordedKey } from './lineage.ts';
import { transcriptPath } from './names.ts';
import { JsonlFiles } from './store-files.ts';
import { readFullRow, readPromptReports, readStore, storeProblem } from './store-reader.ts';
import { TranscriptFile } from './transcript-file.ts';

/** A sessions.json and the transcripts beside it. */
export class JsonlSource implements SessionSource {
  readonly kind = 'jsonl';
  readonly can = { readFiles: true, takeEngineWrites: true };
  readonly files: JsonlFiles;
  private cached?: { version: string; listing: Promise<Listing> };

  constructor(
    readonly agentId: string,
    readonly location: string,
  ) {
    this.files = new JsonlFiles(location);
  }

  list(): Promise<Listing> {
    const version = fileVersion(this.location);
    if (this.cached?.version !== version) {
      const listing = this.read(this.cached?.listing).catch((error) => ({
        sessions: [],
        problems: [storeProblem(error, this.location)],
      }));
      this.cached = { version, listing };
    }
    return this.cached.listing;
  }

  private async read(earlier?: Promise<Listing>): Promise<Listing> {
    const known = new Map((await earlier)?.sessions.map((session) => [session.key, session]));
    const store = this.location;
    const sessions = new Map<string, Session>();
    const { parts, problems } = await readStore(store);
    const mistyped: Finding[] = [];
    for (const rows of parts) {
      for (const [key, value] of Object.entries(rows)) {
        const row = parseRow(value);
        if (row) {
          const [session, same] = [{ key, agentId: agentOfKey(key) ?? this.agentId, store, row }, known.get(key)];
          sessions.set(key, same && isSameJson(same.row, row) ? same : session);
          const finding = mistypedFields(value, session);
          if (finding) mistyped.push(finding);
        } else {
          const text = {
            message: t`The row of ${key} is not an object.`,
            fix: t`Remove that row while nothing is writing.`,
          };
          problems.push({ code: 'corrupt-row', severity: 'error', ...text, file: store, sessionKey: key });
        }
      }
      await breathe();
    }
    // A script that gets one row wrong gets them all wrong.
    const more = mistyped.length > 1 ? t` There are such fields in ${counted(mistyped.length - 1, 'more row')}.` : '';
    if (mistyped[0]) problems.push({ ...mistyped[0], message: mistyped[0].message + more });
    return { sessions: [...sessions.values()], problems };
  }

  allowsThreads(): boolean {
    return true;
  }

  fullRow(key: string, signal?: AbortSignal): Promise<unknown> {
    return readFullRow(this.location, key, signal);
  }

  promptReports(_since: number, signal?: AbortSignal): Promise<Map<string, PromptReport | undefined>> {
    return readPromptReports(this.location, signal);
  }

  transcript({ key, row }: Session): TranscriptFile {
    return new TranscriptFile(transcriptPath(this.location, key, row), row.sessionId ?? '', key);
  }

  async earlierTranscripts(session: Session): Promise<Transcript[]> {
    const archives = this.stored().filter(({ status }) => status !== 'live');
    if (archives.length === 0) return [];
    return ancestorsOf(session, this.transcript(session), archives, await keysOnRecord((await this.list()).sessions));
  }

  async trajectory(session: Session, wanted: WantedEvents): Promise<string[]> {
    return readTrajectory(this.transcript(session).file, wanted);
  }

  async replacedSince(since: number): Promise<Transcript[]> {
    const names = namesIn(this.files.directory).filter((name) => name.includes('.jsonl.reset'));
    const archives = names.flatMap((name) => this.files.transcriptNamed(name) ?? []);
    const recent = archives.filter(({ archivedAt = 0 }) => archivedAt >= since);
    return recent.length > 0 ? this.withKeys(recent) : [];
  }

  async allTranscripts(): Promise<Transcript[]> {
    return this.withKeys(this.stored());
  }

  private async withKeys(stored: readonly TranscriptFile[]): Promise<Transcript[]> {
    const { sessions } = await this.list();
    const keyOfFile = new Map<string, string>();
    const keyOfId = await keysOnRecord(sessions);
    // Backwards, so that the first of two rows with one transcript names it.
    for (const { key, row } of sessions.toReversed()) {
      keyOfFile.set(transcriptPath(this.location, key, row), key);
      if (keyOfFile.size % 1000 === 0) await breathe();
    }
    const transcripts: TranscriptFile[] = [];
    for (const found of stored) {
      const { file, sessionId, status } = found;
      const key = status === 'live' ? keyOfFile.get(file) : (keyOfId.get(sessionId) ?? (await recordedKey(found)));
      transcripts.push(found.ownedBy(key));
      if (status !== 'live' || transcripts.length % 1000 === 0) await breathe();
    }
    const nameless = transcripts.filter(({ status, sessionKey }) => status === 'reset' && sessionKey === undefined);
    const inferred = await keysByHandover(nameless, sessions, (session) => this.transcript(session));
    return transcripts.map((one) => {
      const key = inferred.get(one.file);
      return key ? one.ownedBy(key, true) : one;
    });
  }

  private stored(): TranscriptFile[] {
    return namesIn(this.files.directory).flatMap((name) => this.files.transcriptNamed(name) ?? []);
  }

  watch(onChange: () => void): Unsubscribe {
    return watchFiles([this.location], onChange);
  }

  close(): void {
    this.cached = undefined;
  }
}
