import type { Catalog } from '../inspect/catalog.ts';
import { Titles } from '../inspect/sessions/titles.ts';
import { evidenceVersion, type Tracer } from '../inspect/trace/tracer.ts';
import { SpentOnDay } from '../inspect/usage/paid-calls.ts';
import { asFailure } from '../model/errors.ts';
import type { Finding } from '../model/finding.ts';
import { bySession, sessionsOf } from '../model/finding.ts';
import { type GatewayHealth, type Health, STALLED_MS } from '../model/health.ts';
import { t } from '../model/language.ts';
import { coalesced, Observable } from '../model/observable.ts';
import type { Session } from '../model/session.ts';
import type { Unsubscribe } from '../model/source.ts';
import { type Clock, localDay, SECOND } from '../model/time.ts';
import type { Installation } from '../storage/installation.ts';
import { type Alarm, Alarms, isUndecided } from './alarms.ts';
import type { ExamineOptions } from './checked-sessions.ts';
import { coverageWithGateway, gatewayFindings, withGatewayFindings } from './checks/gateway.ts';
import type { Coverage } from './coverage.ts';
import { Doctor, type Examination, needsAttention, worstFirst } from './doctor.ts';

/** Locks and runs go stale with the clock alone. */
const IDLE_RECHECK_MS = 30 * SECOND;
/** Under steady writes the doctor rests this many times as long as its last look took, within these bounds. */
const REST = { factor: 10, leastMs: 200, mostMs: 10 * SECOND };
const PROGRESS_EVERY_MS = 250;
const PULSE_MS = 2 * SECOND;
/** The log and the gateway's own records change all the time, mostly in nothing that matters. */
const RECORDS_RECHECK_MS = 4 * SECOND;
const FAILING_CODES = ['turn-failed', 'poisoned-session', 'session-fenced'];

interface MonitorOptions {
  /** Whoever passes it starts it. */
  catalog: Catalog;
  now: Clock;
  gatewayHealth(): Promise<GatewayHealth | undefined>;
  /** Told once of each break and each recovery. */
  onAlarm?(alarm: Alarm): void;
}

/** Keeps the doctor's findings and the health line current in the background, for the terminal UI and for `watch`. */
export class Monitor extends Observable {
  /** Of the files alone. Undefined until the first look is complete. */
  examination?: Examination;
  /** Worst first, the gateway's too. During a first look, what has been found so far. */
  findings: readonly Finding[] = [];
  /** Those that are warnings or errors. */
  alarms: readonly Finding[] = [];
  health: Health = {};
  /** Set during a first look. */
  progress?: number;
  /** Looked at even if its row is old and unchanged. */
  selected?: Session;
  private inFiles: readonly Finding[] = [];
  /** Set while looks fail, and the findings are those of the last one that worked. */
  private lookFailure?: Finding;
  private bySession = new Map<string, Finding[]>();
  private recordsSeen = { version: '', at: 0 };
  private doctor = new Doctor();
  private knownTitles = new Titles([]);
  /** The look at the state that the doctor was last given. */
  private examined?: Installation;
  private spent?: SpentOnDay;
  private readonly raised = new Alarms();
  /** Set during a look, and for good once the operator has stopped one. */
  private aborter?: AbortController;
  private looking?: Promise<void>;
  private timer?: NodeJS.Timeout;
  private pulseTimer?: NodeJS.Timeout;
  private unsubscribe?: Unsubscribe;
  private isOutdated = false;
  private busySince?: number;
  private restsUntil = 0;
  private ofGateway = { findings: [] as Finding[], seen: '' };

  constructor(private readonly options: MonitorOptions) {
    super();
  }

  start(): void {
    this.unsubscribe = this.options.catalog.subscribe(() => this.outdate());
    this.pulseTimer = setInterval(this.pulse, PULSE_MS);
    void this.pulse();
    void this.refresh();
  }

  stop(): void {
    this.unsubscribe?.();
    this.unsubscribe = undefined;
    clearInterval(this.pulseTimer);
    this.cancel();
  }

  /** Something has changed that the catalog does not see, such as the selected transcript. */
  outdate(): void {
    this.isOutdated = true;
    if (!this.aborter) this.schedule();
  }

  /** Looks now, or after the look that is under way. Resolves when the present look ends. */
  async refresh(): Promise<void> {
    this.isOutdated = true;
    if (!this.aborter) {
      clearTimeout(this.timer);
      this.aborter = new AbortController();
      this.looking = this.look(this.aborter.signal);
    }
    await this.looking;
  }

  /** Forgets what was read, and reads it all again. */
  restart(): Promise<void> {
    this.cancel();
    this.doctor = new Doctor();
    this.examination = this.examined = this.aborter = undefined;
    return this.refresh();
  }

  /** Ends the doctor's look, and makes no other until `restart`. The gateway is still watched. */
  cancel(): void {
    clearTimeout(this.timer);
    this.aborter ??= new AbortController();
    this.aborter.abort();
    this.progress = undefined;
    this.changed();
  }

  get coverage(): Coverage | undefined {
    return this.examination && coverageWithGateway(this.examination, this.health.gateway);
  }

  /** What people call the sessions. The same object until the sessions or their senders are others. */
  get titles(): Titles {
    const { sessions } = this.options.catalog.installation;
    const senders = this.examination?.sessionSenders ?? this.knownTitles.senders;
    if (this.knownTitles.sessions !== sessions || this.knownTitles.senders !== senders)
      this.knownTitles = new Titles(sessions, senders);
    return this.knownTitles;
  }

  /** For a look at one session, without reading the log again. */
  newTracer(): Tracer {
    return this.doctor.tracer.beside();
  }

  findingsFor({ key }: Session): readonly Finding[] {
    return this.bySession.get(key) ?? [];
  }

  /** Takes the gateway's pulse now. It does so by itself every few seconds. */
  readonly pulse = coalesced(async () => {
    const { catalog, now, gatewayHealth } = this.options;
    const gateway = this.unsubscribe && this.withGracePeriod(await gatewayHealth().catch(() => this.health.gateway));
    if (!this.unsubscribe) return;
    this.followRecords();
    const findings = gatewayFindings(catalog.installation, gateway, now());
    const seen = JSON.stringify([gateway, findings]);
    if (seen === this.ofGateway.seen) return this.soundAlarms();
    this.ofGateway = { findings, seen };
    this.health = { ...this.health, gateway };
    this.publish();
  });

  private followRecords(): void {
    const at = performance.now();
    if (!this.examination || at - this.recordsSeen.at < RECORDS_RECHECK_MS) return;
    const version = evidenceVersion(this.options.catalog.installation);
    if (version !== this.recordsSeen.version) this.outdate();
    this.recordsSeen = { version, at };
  }

  /** A gateway that was not down before gets time to answer. */
  private withGracePeriod(gateway: GatewayHealth | undefined): GatewayHealth | undefined {
    this.busySince = gateway?.mayBeBusy ? (this.busySince ?? performance.now()) : undefined;
    const isPatient = this.busySince !== undefined && performance.now() - this.busySince < STALLED_MS;
    const wasDown = ['absent', 'silent'].includes(this.health.gateway?.state ?? '');
    return gateway && isPatient && !wasDown ? { ...gateway, state: 'connecting' } : gateway;
  }

  private schedule(): void {
    const wait = this.isOutdated ? Math.max(0, this.restsUntil - performance.now()) : IDLE_RECHECK_MS;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.refresh(), wait).unref();
  }

  private async look(signal: AbortSignal): Promise<void> {
    const { catalog, now } = this.options;
    const { installation, failure } = catalog;
    const started = performance.now();
    this.isOutdated = false;
    try {
      if (failure) throw failure;
      const changes = catalog.changesSince(this.examined);
      this.examined = installation;
      this.recordsSeen.version = evidenceVersion(installation);
      const options = {
        signal,
        selected: this.selected,
        tracesEveryone: true,
        ...(!this.examination && this.firstLook()),
      };
      const examination = await this.doctor.examine(installation, changes, now(), options);
      if (this.spent?.day !== localDay(now())) this.spent = new SpentOnDay(localDay(now()));
      const spentToday = await this.spent.update(installation, changes, signal);
      signal.throwIfAborted();
      const failed = examination.findings.filter((one) => needsAttention(one) && FAILING_CODES.includes(one.code));
      const failing = new Set(failed.flatMap(sessionsOf)).size;
      this.examination = examination;
      this.inFiles = examination.findings;
      this.lookFailure = undefined;
      this.health = { ...this.health, failing, spentToday };
    } catch (error) {
      if (signal.aborted) return;
      // A look that broke off may have taken in only some of the changes.
      this.doctor = new Doctor();
      this.examined = undefined;
      const { message, hint: fix } = asFailure(error);
      this.lookFailure = {
        code: 'not-examined',
        severity: 'error',
        message: t`The state cannot be examined: ${message}`,
        fix,
      };
    }
    const tookMs = performance.now() - started;
    this.aborter = this.progress = undefined;
    this.restsUntil = performance.now() + Math.min(REST.mostMs, Math.max(REST.leastMs, tookMs * REST.factor));
    this.schedule();
    this.publish();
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
        if (found.length === this.inFiles.length) return this.changed();
        this.inFiles = [...found];
        this.publish();
      },
    };
  }

  private publish(): void {
    this.findings = worstFirst([
      ...(this.lookFailure ? [this.lookFailure] : []),
      ...withGatewayFindings(this.ofGateway.findings, this.inFiles),
    ]);
    this.alarms = this.findings.filter(needsAttention);
    this.bySession = bySession(this.findings);
    this.soundAlarms();
    this.changed();
  }

  /** Not before both the files and the gateway have been seen, so that what was wrong at the start comes as one. */
  private soundAlarms(): void {
    const { catalog, onAlarm } = this.options;
    if (!onAlarm || !(this.examination || this.lookFailure) || !this.ofGateway.seen) return;
    const isOpen = (finding: Finding): boolean => isUndecided(finding, catalog.installation, this.health.gateway);
    for (const alarm of this.raised.update(this.alarms, performance.now(), isOpen)) onAlarm(alarm);
  }
}
