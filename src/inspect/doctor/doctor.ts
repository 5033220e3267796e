import { inSlices } from '../../model/collections.ts';
import type { Finding, Severity } from '../../model/finding.ts';
import { fold } from '../../model/lenient.ts';
import { isSameSession, type Session } from '../../model/session.ts';
import type { Job } from '../../model/time.ts';
import { readAcknowledged } from '../../storage/acknowledged.ts';
import type { Installation } from '../../storage/installation.ts';
import { judgeLinks, type Link } from '../routes/links.ts';
import type { Attendance } from '../routes/senders.ts';
import { Witnesses } from '../routes/witnesses.ts';
import { Chart, type Visit } from './chart.ts';
import type { StateCheck, Survey } from './check.ts';
import { LIVE_CHECKS, STORE_CHECKS } from './checks/index.ts';
import { directoriesVersion, listDirectories, verifyStores } from './files.ts';

export interface Examination {
  /** Errors first. */
  findings: Finding[];
  /** Who has written to each session that was read. */
  attendance: readonly Attendance[];
  links: Link[];
  witnesses: Witnesses;
}

export interface ExamineOptions extends Job {
  /** The sessions whose transcripts are read. Default: all. */
  sessions?: readonly Session[];
  /** Looked at even if its row is old and unchanged. */
  selected?: Session;
  /** Told what is wrong with each session as soon as it is known. */
  onFindings?(findings: readonly Finding[]): void;
}

const SEVERITIES: readonly Severity[] = ['error', 'warning', 'info'];
/** For progress, a session counts as this many bytes more than its transcript, whose size is not asked in advance. */
const SESSION_WEIGHT = 20_000;

export const worstFirst = (findings: readonly Finding[]): Finding[] =>
  SEVERITIES.flatMap((wanted) => findings.filter(({ severity }) => severity === wanted));

export const needsAttention = ({ severity }: Finding): boolean => severity !== 'info';

async function runChecks(checks: readonly StateCheck[], survey: Survey): Promise<Finding[]> {
  const findings: Finding[][] = [];
  for (const check of checks) findings.push(await check(survey));
  return findings.flat();
}

/** Finds what is wrong with a state directory. Asked again, it reads only what has changed. */
export class Doctor {
  private charts = new Map<string, Chart>();
  private witnesses?: Witnesses;
  private readonly soundStores = new Set<string>();
  private stores?: Pick<Survey, 'installation' | 'directories'> & { version: string; findings: Finding[] };

  async examine(installation: Installation, now: number, options: ExamineOptions = {}): Promise<Examination> {
    const { signal } = options;
    const witnesses = Witnesses.of(installation, this.witnesses);
    this.witnesses = witnesses;
    const charts = await this.visitSessions({ installation, witnesses, now, signal }, options);
    const links = await judgeLinks(installation, charts, readAcknowledged(installation), signal);
    const version = directoriesVersion(installation);
    if (this.stores?.installation !== installation || this.stores.version !== version) {
      const directories = await listDirectories(installation);
      const spoilt = await verifyStores(installation, this.soundStores);
      const found = await runChecks(STORE_CHECKS, { installation, directories, links, now, signal });
      this.stores = { installation, version, directories, findings: [...spoilt, ...found] };
    }
    const findings = [
      installation.problems,
      installation.config.problems,
      await runChecks(LIVE_CHECKS, { installation, directories: this.stores.directories, links, now, signal }),
      charts.flatMap((chart) => chart.findings),
      this.stores.findings,
    ];
    return { findings: worstFirst(findings.flat()), attendance: charts, links, witnesses };
  }

  private async visitSessions(round: Visit, options: ExamineOptions): Promise<Chart[]> {
    const { sessions = round.installation.sessions, selected, signal, onProgress, onFindings } = options;
    const charts = new Map<string, Chart>();
    let bytesBefore = 0;
    let bytesNow = 0;
    const report = (): void => {
      const bytes = bytesBefore + bytesNow;
      onProgress?.(bytes + charts.size * SESSION_WEIGHT, bytes + sessions.length * SESSION_WEIGHT);
    };
    const onBytes = (bytes: number): void => {
      bytesNow = bytes;
      report();
    };
    const visit: Visit = { ...round, onBytes };
    for await (const some of inSlices(sessions, signal)) {
      for (const session of some) {
        const name = `${session.agentId} ${session.key}`;
        const chart = this.charts.get(name) ?? new Chart(session);
        if (isSameSession(session, selected) || !chart.isCurrent(session, visit)) {
          await chart.update(session, visit);
          if (chart.findings.length > 0) onFindings?.(chart.findings);
          [bytesBefore, bytesNow] = [bytesBefore + bytesNow, 0];
        }
        charts.set(name, chart);
      }
    }
    this.charts = charts;
    return [...charts.values()];
  }
}

/** The session itself, and those in which its linked senders may have given their names. */
export function withLinkedSessions({ sessions, config }: Installation, session: Session): Session[] {
  const names = new Set(Object.keys(config.settings.session?.identityLinks ?? {}).map(fold));
  const isLinked = ({ key }: Session): boolean => names.has(key.slice(key.lastIndexOf(':') + 1));
  return [session, ...sessions.filter((other) => !isSameSession(other, session) && isLinked(other))];
}

/** Everything, or what concerns one session: its own findings, and those of the config and the stores. */
export async function examineOnce(
  installation: Installation,
  now: number,
  session: Session | undefined,
  job: Job,
): Promise<Examination> {
  const sessions = session && withLinkedSessions(installation, session);
  const examination = await new Doctor().examine(installation, now, { ...job, sessions });
  const concerns = ({ sessionKey, code }: Finding): boolean =>
    !session || (sessionKey === undefined ? code !== 'orphan-transcript' : sessionKey === session.key);
  return { ...examination, findings: examination.findings.filter(concerns) };
}
