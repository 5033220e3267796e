import type { SessionChanges } from '../inspect/sessions/changes.ts';
import type { Finding } from '../model/finding.ts';
import { isSameJson } from '../model/lenient.ts';
import { isSameSession, type Session } from '../model/session.ts';
import { breathe, type Job, SECOND } from '../model/time.ts';
import type { Installation } from '../storage/installation.ts';
import { CheckedSession, type Visit } from './checked-session.ts';

export interface ExamineOptions extends Job, Pick<Visit, 'digestOf'> {
  /** The sessions whose transcripts are read. Default: all. */
  sessions?: readonly Session[];
  /** Looked at even if its row is old and unchanged. */
  selected?: Session;
  /** The account has every message of the last day, not only what may be wrong. */
  tracesEveryone?: boolean;
  /** Told what is wrong with each session as soon as it is known. */
  onFindings?(findings: readonly Finding[]): void;
}

/** For progress, a session counts as this many bytes more than its transcript, whose size is not asked in advance. */
const SESSION_WEIGHT = 20_000;

/** Older sessions give up their digests, which are most of the memory. They are read again if the config changes. */
const KEPT_DIGESTS = 5000;

/** What the checks of the whole state go by. A commit that changes none of it is routine. */
const BEARING_FIELDS = `sessionId sessionFile sessionStartedAt chatType origin delivery deliveryContext lastChannel
  model modelProvider modelOverride providerOverride`.split(/\s+/);
/** Routine commits do move the rows' times, so those checks run again this long after one. */
const ROUTINE_FOR_MS = 30 * SECOND;

const isRoutine = (before: Session, after: Session): boolean =>
  BEARING_FIELDS.every((field) => isSameJson(before.row[field], after.row[field]));

const whoWrote = (senders: CheckedSession['senders']): unknown[] =>
  senders.map(({ id, channel, names, inferredFrom }) => [id, channel, names, inferredFrom]);

/** What is known of every session, kept between examinations. A commit costs what it changed. */
export class CheckedSessions {
  /** Grows whenever the checks of the whole state may answer differently. */
  version = 0;
  private readonly bySession = new Map<Session, CheckedSession>();
  private records: CheckedSession[] = [];
  private tracked?: Pick<Installation, 'config' | 'problems'>;
  private firstRoutineAt?: number;

  /** Brings the records up to date, newest session first. */
  async visit(visit: Visit, changes: SessionChanges, options: ExamineOptions): Promise<readonly CheckedSession[]> {
    const { installation, now, signal } = visit;
    const { sessions = installation.sessions, selected, onProgress, onFindings } = options;
    this.track(sessions, changes, visit);
    if (Math.abs(now - (this.firstRoutineAt ?? now)) >= ROUTINE_FOR_MS) this.outdate();
    const chosen =
      selected && (this.bySession.get(selected) ?? this.records.find((one) => isSameSession(one.session, selected)));
    const due = this.records.filter((record) => record.restsUntil <= now || record === chosen);
    let visited = 0;
    let bytesBefore = 0;
    let bytesNow = 0;
    const onBytes = (bytes: number): void => {
      bytesNow = bytes;
      onProgress?.(bytesBefore + bytes + visited * SESSION_WEIGHT, bytesBefore + bytes + due.length * SESSION_WEIGHT);
    };
    for (const record of due) {
      const { senders } = record;
      await record.update(visit, onBytes);
      if (visited >= KEPT_DIGESTS) record.forgetDigest();
      if (senders.length !== record.senders.length || !isSameJson(whoWrote(senders), whoWrote(record.senders)))
        this.outdate();
      if (record.findings.length > 0) onFindings?.(record.findings);
      visited++;
      bytesBefore += bytesNow;
      bytesNow = 0;
      await breathe(signal);
    }
    return this.records;
  }

  private outdate(): void {
    this.version++;
    this.firstRoutineAt = undefined;
  }

  private track(
    sessions: readonly Session[],
    { added, updated, removed }: SessionChanges,
    { installation, now }: Visit,
  ): void {
    const { tracked, bySession } = this;
    const { config, problems } = installation;
    this.tracked = { config, problems };
    if (config !== tracked?.config) for (const record of this.records) record.restsUntil = 0;
    if (config !== tracked?.config || !isSameJson(problems, tracked.problems)) this.outdate();
    if (added.length + updated.length + removed.length === 0) return;
    for (const session of removed) bySession.delete(session);
    for (const { before, after } of updated) {
      const record = this.recordOf(before);
      record.follow(after);
      bySession.delete(before);
      bySession.set(after, record);
    }
    this.records = sessions.map((session) => this.recordOf(session));
    if (added.length + removed.length === 0 && updated.every(({ before, after }) => isRoutine(before, after)))
      this.firstRoutineAt ??= now;
    else this.outdate();
  }

  private recordOf(session: Session): CheckedSession {
    const record = this.bySession.get(session) ?? new CheckedSession(session);
    this.bySession.set(session, record);
    return record;
  }
}
