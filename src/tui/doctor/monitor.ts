import type { ExamineOptions } from '../../inspect/doctor/checked-sessions.ts';
import { Doctor, type Examination, needsAttention, worstFirst } from '../../inspect/doctor/doctor.ts';
import { groupedBy } from '../../model/collections.ts';
import type { Finding } from '../../model/finding.ts';
import type { Session } from '../../model/session.ts';
import { SECOND } from '../../model/time.ts';
import type { Shell } from '../shell/pane.ts';

/** Locks and runs go stale with the clock alone. */
const IDLE_RECHECK_MS = 30 * SECOND;
/** Under steady writes the doctor rests this many times as long as its last look took, within these bounds. */
const REST = { factor: 10, leastMs: 200, mostMs: 10 * SECOND };
const PROGRESS_EVERY_MS = 250;

/** Keeps the doctor's findings current in the background, for the Doctor and Routes panes and the list's flags. */
export class Monitor {
  private static readonly ofShell = new WeakMap<Shell, Monitor>();

  /** Undefined until the first look is complete. */
  examination?: Examination;
  /** Worst first. During a first look, what has been found so far. */
  findings: readonly Finding[] = [];
  /** Those that are warnings or errors. */
  alarms: readonly Finding[] = [];
  /** Set during a first look. */
  progress?: number;
  private bySession = new Map<string | undefined, Finding[]>();
  private doctor = new Doctor();
  /** Set during a look, and for good once the operator has stopped one. */
  private aborter?: AbortController;
  private timer?: NodeJS.Timeout;
  private isOutdated = false;
  private restsUntil = 0;
  private seen?: Pick<Shell, 'installation' | 'transcriptVersion'>;

  private constructor(private readonly shell: Shell) {}

  static of(shell: Shell): Monitor {
    const monitor = Monitor.ofShell.get(shell) ?? new Monitor(shell);
    Monitor.ofShell.set(shell, monitor);
    return monitor;
  }

  start(): void {
    this.shell.onChange(() => {
      const { installation, transcriptVersion } = this.shell;
      if (installation === this.seen?.installation && transcriptVersion === this.seen.transcriptVersion) return;
      this.seen = { installation, transcriptVersion };
      this.isOutdated = true;
      if (!this.aborter) this.schedule();
    });
    this.refresh();
  }

  /** Looks now, or after the look that is under way. */
  refresh(): void {
    this.isOutdated = true;
    if (this.aborter) return;
    clearTimeout(this.timer);
    this.aborter = new AbortController();
    this.shell.track(this.look(this.aborter.signal));
  }

  /** Forgets what was read, and reads it all again. */
  restart(): void {
    this.stop();
    this.doctor = new Doctor();
    this.examination = this.aborter = undefined;
    this.refresh();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.aborter ??= new AbortController();
    this.aborter.abort();
    this.progress = undefined;
  }

  findingsFor({ key }: Session): readonly Finding[] {
    return this.bySession.get(key) ?? [];
  }

  private schedule(): void {
    const wait = this.isOutdated ? Math.max(0, this.restsUntil - performance.now()) : IDLE_RECHECK_MS;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.refresh(), wait).unref();
  }

  private async look(signal: AbortSignal): Promise<void> {
    const { installation, session: selected, transcriptVersion } = this.shell;
    const started = performance.now();
    this.seen = { installation, transcriptVersion };
    this.isOutdated = false;
    try {
      const options = { signal, selected, ...(!this.examination && this.firstLook()) };
      const examination = await this.doctor.examine(installation, this.shell.now(), options);
      signal.throwIfAborted();
      this.examination = examination;
      this.publish(examination.findings);
    } finally {
      if (!signal.aborted) this.rest(performance.now() - started);
    }
  }

  private rest(tookMs: number): void {
    this.aborter = this.progress = undefined;
    this.restsUntil = performance.now() + Math.min(REST.mostMs, Math.max(REST.leastMs, tookMs * REST.factor));
    this.schedule();
  }

  /** The first look may take a while, so what it finds is shown as it goes. */
  private firstLook(): ExamineOptions {
    const found: Finding[] = [];
    let shownAt = performance.now();
    this.progress = 0;
    return {
      onFindings: (findings) => found.push(...findings),
      onProgress: (done, total) => {
        if (performance.now() - shownAt < PROGRESS_EVERY_MS) return;
        shownAt = performance.now();
        this.progress = done / total;
        if (found.length !== this.findings.length) this.publish(worstFirst(found));
        this.shell.redraw();
      },
    };
  }

  private publish(findings: readonly Finding[]): void {
    this.findings = findings;
    this.alarms = findings.filter(needsAttention);
    this.bySession = groupedBy(findings, ({ sessionKey }) => sessionKey);
  }
}
