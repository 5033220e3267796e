import fs from 'node:fs';
import path from 'node:path';
import type { Entry } from '../../model/entry.ts';
import type { Item } from '../../model/inbox.ts';
import type { Row } from '../../model/session.ts';
import { type Clock, SECOND } from '../../model/time.ts';
import type { RowRules } from '../../rules/profiles/engine.ts';
import { profileNamed } from '../../rules/profiles/profile.ts';
import type { Installation } from '../../storage/installation.ts';
import { transcriptPath } from '../../storage/jsonl/names.ts';
import { TranscriptFile } from '../../storage/jsonl/transcript-file.ts';
import { storePath } from '../../storage/layout.ts';
import { readLock } from '../../storage/locks.ts';
import { workspaceOf } from '../../storage/workspace.ts';
import { assertNoLink, assertStillThere, makeDirectory } from '../../storage/write/files.ts';
import { LockLost } from '../../storage/write/held-locks.ts';
import { lockedBy, withLock } from '../../storage/write/lock.ts';
import { assertKnownFormat, markNative } from '../../storage/write/marker.ts';
import { rowChangeEntry } from '../../storage/write/rebuild.ts';
import { ensureStore, type RowPatch, updateRow } from '../../storage/write/store.ts';
import { appendEntries, archiveTranscript, type Header, startTranscript } from '../../storage/write/transcript.ts';
import { type Details, logEvent } from '../event-log.ts';
import { chosenFieldsOf, nextGeneration } from './generation.ts';
import { rowDespiteDamage, withSoundStore } from './store-repair.ts';
import type { Writer } from './writer.ts';

export interface SessionRef {
  key: string;
  agentId: string;
}

/** As long as OpenClaw itself waits for the store's lock. */
const OPENCLAW_PATIENCE_MS = 10 * SECOND;

/** One session's row and transcript, under one look at the config. Every change to them goes through here. */
export class SessionFiles implements SessionRef {
  readonly key: string;
  readonly agentId: string;
  readonly installation: Installation;
  readonly store: string;
  readonly workspace: string;
  readonly now: Clock;
  readonly isNative: boolean;
  /** By whose files they are: `--rules` changes behaviour, never the format. */
  readonly rowRules: RowRules;

  constructor(
    private readonly writer: Writer,
    { key, agentId }: SessionRef,
    /** Throws if the turn that writes has lost its session. It is called under each file's lock. */
    private readonly fence: () => void = () => {},
  ) {
    [this.key, this.agentId, this.installation] = [key, agentId, writer.installation()];
    const { sessions, paths, config, detection } = this.installation;
    const listed = sessions.find((session) => session.key === key && session.agentId === agentId);
    this.store = listed?.store ?? storePath(paths, config.settings, agentId);
    this.workspace = workspaceOf(this.installation, agentId);
    this.now = writer.now;
    this.isNative = detection.owner === 'native';
    this.rowRules = profileNamed(detection.profile).engine.rows;
  }

  /** Empty for a session that does not exist yet. Changes nothing. */
  async row(): Promise<Row> {
    return (await rowDespiteDamage(this.writer, this.store, this.key)) ?? {};
  }

  transcript(row: Row): TranscriptFile {
    return new TranscriptFile(transcriptPath(this.store, this.key, row), row.sessionId ?? '', this.key);
  }

  /** What was stored at or after the byte `offset`, oldest first. A write that is under way is waited for. */
  async entriesFrom(row: Row, offset: number): Promise<Entry[]> {
    await withLock(this.transcript(row).file, () => {});
    const entries: Entry[] = [];
    for await (const lines of this.transcript(row).backward()) {
      const later = lines.filter(({ position }) => position >= offset);
      entries.push(...later.flatMap(({ entry }) => entry ?? []));
      if (later.length < lines.length) break;
    }
    return entries.reverse();
  }

  log(event: string, item?: Item, details?: Details): void {
    logEvent(this.writer, event, this.key, item, details);
  }

  /** Refuses what no write could get past. */
  assertWritable(row: Row): void {
    const { paths } = this.installation;
    const { file } = this.transcript(row);
    assertKnownFormat(paths.stateDir);
    assertNoLink(file);
    // OpenClaw holds this lock for a whole turn, and the engine only for a moment.
    const lock = this.isNative ? undefined : readLock(`${file}.lock`);
    if (lock?.ownerAlive && lock.pid !== process.pid) throw lockedBy(file, lock);
  }

  /** Comes before a message is accepted, so that whatever it throws leaves nothing behind to run later. */
  async prepare(): Promise<void> {
    this.writer.assertNoGateway();
    if (this.isNative) await markNative(this.installation.paths.stateDir);
    makeDirectory(path.dirname(this.store));
    await withSoundStore(this.writer, this.store, () => ensureStore(this.store));
    if (!this.isNative) await withLock(this.store, () => {}, OPENCLAW_PATIENCE_MS);
  }

  update(change: (row: Row) => RowPatch): Promise<Row> {
    this.assertStillOurs();
    const stamped = (row: Row): RowPatch => {
      this.fence();
      return { updatedAt: this.now(), ...change(row) };
    };
    return withSoundStore(this.writer, this.store, () => updateRow(this.store, this.key, stamped));
  }

  /** A change that no message shows. A native transcript records it too, so that a rebuilt store has it. */
  async choose(patch: RowPatch): Promise<Row> {
    const row = await this.update(() => patch);
    const transcript = this.transcript(row);
    if (!this.isNative) return row;
    // A reset may have archived the transcript meanwhile, and it must not come back.
    await withLock(transcript.file, () =>
      transcript.size() ? this.write(transcript, [rowChangeEntry(patch)]) : undefined,
    );
    return row;
  }

  append(row: Row, entries: readonly Entry[]): Promise<void> {
    this.assertStillOurs();
    const transcript = this.transcript(row);
    return withLock(transcript.file, () => {
      this.fence();
      if (!transcript.size()) startTranscript(transcript.file, this.header(row), this.now());
      return this.write(transcript, entries);
    });
  }

  /**
   * Archives the transcript and starts the one called `sessionId`. After a crash at any point, the same call
   * finishes the job; after a failure, everything is as it was.
   */
  async restart(old: Row, sessionId: string, reason: string | undefined, fields: RowPatch = {}): Promise<Row> {
    if (old.sessionId === sessionId) return old;
    this.assertStillOurs();
    this.assertWritable(old);
    const [now, oldFile, { file }] = [this.now(), this.transcript(old).file, this.transcript({ sessionId })];
    const next = { key: this.key, sessionId, sessionFile: file };
    const previous = old.sessionId === undefined ? undefined : path.basename(oldFile);
    const header = { ...this.header({ ...old, ...fields, sessionId }), reason, previous };
    return withLock(old.sessionId === undefined ? file : oldFile, async () => {
      this.fence();
      // After a restored backup, a file of this name can hold a conversation.
      const isThere = Boolean(this.transcript({ sessionId }).size());
      if (!isThere) startTranscript(file, header, now);
      let putBack: (() => void) | undefined;
      try {
        if (!this.isShared(old)) putBack = archiveTranscript(oldFile, now);
        return await this.update((row) => ({ ...nextGeneration(row, next, this.rowRules, now), ...fields }));
      } catch (error) {
        // The process that took over finishes this same restart.
        if (error instanceof LockLost) throw error;
        putBack?.();
        if (!isThere) fs.rmSync(file, { force: true });
        throw error;
      }
    });
  }

  private assertStillOurs(): void {
    this.writer.assertNoGateway();
    assertStillThere(this.installation.paths.stateDir);
  }

  private write(transcript: TranscriptFile, entries: readonly Entry[]): Promise<void> {
    return appendEntries(transcript, this.installation.profile, entries, this.now());
  }

  /** A transcript that another row also names stays where that row looks for it. */
  isShared(old: Row): boolean {
    return this.sharers(old).length > 0;
  }

  /** The other keys whose rows name the same transcript. */
  sharers(row: Row): string[] {
    const { file } = this.transcript(row);
    const stem = path.basename(file, '.jsonl');
    return this.installation.sessions
      .filter((other) => other.row.sessionId === row.sessionId || other.row.sessionFile?.includes(stem))
      .filter((other) => other.key !== this.key && transcriptPath(other.store, other.key, other.row) === file)
      .map(({ key }) => key);
  }

  header(row: Row): Header {
    return {
      id: row.sessionId ?? '',
      sessionKey: this.key,
      cwd: this.workspace,
      row: this.isNative ? chosenFieldsOf(row) : undefined,
    };
  }
}
