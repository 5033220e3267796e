import { inSlices } from '../../model/collections.ts';
import type { Finding } from '../../model/finding.ts';
import { isSameSession, type Session } from '../../model/session.ts';
import { breathe, type Job } from '../../model/time.ts';
import type { Installation } from '../../storage/installation.ts';
import { Chart, type Visit } from './chart.ts';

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

/** A chart for every session. */
export class Ward {
  /** Grows whenever the sessions, the config or anyone's senders may have changed. */
  version = 0;
  private byName = new Map<string, Chart>();
  private charts: Chart[] = [];
  private installation?: Installation;

  /** Brings the charts up to date, newest session first. */
  async visit(visit: Visit, options: ExamineOptions): Promise<readonly Chart[]> {
    const { installation, signal } = visit;
    const { sessions = installation.sessions, selected, onProgress, onFindings } = options;
    if (installation !== this.installation) await this.admit(sessions, visit);
    const due = this.charts.filter((chart) => !chart.isAtRest || isSameSession(chart.session, selected));
    let [visited, bytesBefore, bytesNow] = [0, 0, 0];
    const onBytes = (bytes: number): void => {
      bytesNow = bytes;
      onProgress?.(bytesBefore + bytes + visited * SESSION_WEIGHT, bytesBefore + bytes + due.length * SESSION_WEIGHT);
    };
    for (const chart of due) {
      const { senders } = chart;
      await chart.update(visit, onBytes);
      if (chart.senders !== senders) this.version++;
      if (chart.findings.length > 0) onFindings?.(chart.findings);
      [visited, bytesBefore, bytesNow] = [visited + 1, bytesBefore + bytesNow, 0];
      await breathe(signal);
    }
    return this.charts;
  }

  private async admit(sessions: readonly Session[], { installation, signal }: Visit): Promise<void> {
    const isSameConfig = installation.config === this.installation?.config;
    const byName = new Map<string, Chart>();
    for await (const some of inSlices(sessions, signal)) {
      for (const session of some) {
        // Only keys such as `global` can be in several stores.
        const name = byName.has(session.key) ? `${session.store} ${session.key}` : session.key;
        const chart = this.byName.get(name) ?? new Chart(session);
        chart.follow(session, isSameConfig);
        byName.set(name, chart);
      }
    }
    [this.byName, this.charts, this.installation] = [byName, [...byName.values()], installation];
    this.version++;
  }
}
