import { inSlices } from '../../model/collections.ts';
import type { Finding } from '../../model/finding.ts';
import { isSameSession, type Session } from '../../model/session.ts';
import { breathe, type Job } from '../../model/time.ts';
import type { Installation } from '../../storage/installation.ts';
import { CheckedSession, type Examination } from './checked-session.ts';

export interface ExamineOptions extends Job {
  /** The sessions whose transcripts are read. Default: all. */
  sessions?: readonly Session[];
  /** Looked at even if its row is old and unchanged. */
  selected?: Session;
  /** Told what is wrong with each session as soon as it is known. */
  onFindings?(findings: readonly Finding[]): void;
}

/** For progress, a session counts as this many bytes more than its transcript, whose size is not asked in advance. */
const SESSION_WEIGHT = 20_000;

/** What is known of every session, kept between examinations. */
export class CheckedSessions {
  /** Grows whenever the sessions, the config or anyone's senders may have changed. */
  version = 0;
  private byName = new Map<string, CheckedSession>();
  private records: CheckedSession[] = [];
  private installation?: Installation;

  /** Brings the records up to date, newest session first. */
  async visit(visit: Examination, options: ExamineOptions): Promise<readonly CheckedSession[]> {
    const { installation, signal } = visit;
    const { sessions = installation.sessions, selected, onProgress, onFindings } = options;
    if (installation !== this.installation) await this.track(sessions, visit);
    const due = this.records.filter(
      (record) => record.restsUntil <= visit.now || isSameSession(record.session, selected),
    );
    let [visited, bytesBefore, bytesNow] = [0, 0, 0];
    const onBytes = (bytes: number): void => {
      bytesNow = bytes;
      onProgress?.(bytesBefore + bytes + visited * SESSION_WEIGHT, bytesBefore + bytes + due.length * SESSION_WEIGHT);
    };
    for (const record of due) {
      const { senders } = record;
      await record.update(visit, onBytes);
      if (record.senders !== senders) this.version++;
      if (record.findings.length > 0) onFindings?.(record.findings);
      [visited, bytesBefore, bytesNow] = [visited + 1, bytesBefore + bytesNow, 0];
      await breathe(signal);
    }
    return this.records;
  }

  private async track(sessions: readonly Session[], { installation, signal }: Examination): Promise<void> {
    const isSameConfig = installation.config === this.installation?.config;
    const byName = new Map<string, CheckedSession>();
    for await (const some of inSlices(sessions, signal)) {
      for (const session of some) {
        // Only keys such as `global` can be in several stores.
        const name = byName.has(session.key) ? `${session.store} ${session.key}` : session.key;
        const record = this.byName.get(name) ?? new CheckedSession(session);
        record.follow(session, isSameConfig);
        byName.set(name, record);
      }
    }
    [this.byName, this.records, this.installation] = [byName, [...byName.values()], installation];
    this.version++;
  }
}
