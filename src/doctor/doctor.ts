import { type ExaminedLink, judgeLinks } from '../inspect/routes/links.ts';
import { SenderEvidence } from '../inspect/routes/sender-evidence.ts';
import type { SessionSenders } from '../inspect/routes/senders.ts';
import { changesBetween, type SessionChanges } from '../inspect/sessions/changes.ts';
import { Titles } from '../inspect/sessions/titles.ts';
import { listingProblems } from '../inspect/sessions/why-empty.ts';
import type { Account } from '../inspect/trace/account.ts';
import { Tracer } from '../inspect/trace/tracer.ts';
import type { Finding, Severity } from '../model/finding.ts';
import { sessionsOf } from '../model/finding.ts';
import { fold, isSameJson } from '../model/lenient.ts';
import { isSameSession, type Session } from '../model/session.ts';
import type { Job } from '../model/time.ts';
import { DAY } from '../model/time.ts';
import { readAcknowledged } from '../storage/acknowledged.ts';
import type { Installation } from '../storage/installation.ts';
import { transcriptOf } from '../storage/installation.ts';
import { CheckedSessions, type ExamineOptions } from './checked-sessions.ts';
import type { StateCheck, Survey } from './checks/check.ts';
import { sinceTheirSetting } from './checks/context.ts';
import { withoutInnocents } from './checks/failures.ts';
import { LIVE_CHECKS, STORE_CHECKS } from './checks/index.ts';
import { type Coverage, coverageOf } from './coverage.ts';
import { withCures } from './cures/cures.ts';
import { withDismissals } from './dismissed.ts';
import { withoutRepeats } from './repeats.ts';
import { examineStrays, findStrays, type StrayCache } from './scan/strays.ts';
import { directoriesVersion, listDirectories, verifyStores, withRowLines } from './stores.ts';
import { suspectsAmong } from './suspects.ts';
import { WorkspaceChecks } from './workspace-checks.ts';

export interface Examination extends Coverage {
  /** Errors first. */
  findings: Finding[];
  /** Who has written to each session that was read. */
  sessionSenders: readonly SessionSenders[];
  links: ExaminedLink[];
  evidence: SenderEvidence;
  account: Account;
}

/** In sessions. Below, a thread costs more time than it saves, and above, too much memory. */
const SECOND_THREAD = { from: 1500, upTo: 20_000 };

const SEVERITIES: readonly Severity[] = ['error', 'warning', 'info'];

export const worstFirst = (findings: readonly Finding[]): Finding[] =>
  SEVERITIES.flatMap((wanted) => findings.filter(({ severity }) => severity === wanted));

export const needsAttention = ({ severity }: Finding): boolean => severity !== 'info';

/** These can silence a session without being about it. */
const OUTAGE_CODES = ['gateway-down', 'channel-down', 'gateway-crashed', 'stuck-inbox', 'unmigrated-store'];

/** Whether a description of the session should show it. */
export const bearsOn = (finding: Finding, { key }: Session): boolean =>
  sessionsOf(finding).includes(key) ||
  (needsAttention(finding) &&
    (OUTAGE_CODES.includes(finding.code) || (finding.code === 'logged-error' && !finding.sessionKey)));

async function runChecks(checks: readonly StateCheck[], survey: Survey): Promise<Finding[]> {
  const findings: Finding[][] = [];
  for (const check of checks) findings.push(await check(survey));
  return findings.flat();
}

/** Finds what is wrong with a state directory. Asked again, it reads only what has changed. */
export class Doctor {
  private readonly checked = new CheckedSessions();
  private evidence?: SenderEvidence;
  private readonly soundStores = new Set<string>();
  private readonly examinedStrays: StrayCache = new Map();
  readonly tracer = new Tracer();
  private readonly workspace = new WorkspaceChecks();
  private judged?: { inputs: string; links: ExaminedLink[] };
  /** `links` are new whenever the sessions have changed in more than a routine way. */
  private cured?: { links: ExaminedLink[]; placed: Finding[]; findings: Finding[] };
  private stores?: Pick<Survey, 'directories' | 'strays'> & { version: string; findings: Finding[] };

  /** `changes` are those since the last examination. */
  async examine(
    installation: Installation,
    changes: SessionChanges,
    now: number,
    options: ExamineOptions = {},
  ): Promise<Examination> {
    const { signal, digestOf } = options;
    const evidence = SenderEvidence.of(installation, this.evidence);
    this.evidence = evidence;
    const records = await this.checked.visit({ installation, evidence, now, signal, digestOf }, changes, options);

    const acknowledged = readAcknowledged(installation);
    const inputs = JSON.stringify([this.checked.version, ...acknowledged]);
    if (this.judged?.inputs !== inputs) {
      this.judged = { inputs, links: await judgeLinks(installation, records, acknowledged, signal) };
    }
    const { links } = this.judged;

    const account = await this.tracer.account(installation, {
      since: now - DAY,
      now,
      signal,
      choose: (known) => suspectsAmong(records, known, options.tracesEveryone === true),
    });
    const failedAt: Survey['failedAt'] = (session) => ({
      ...records.find((record) => record.session === session)?.turns.failure,
      file: transcriptOf(installation, session).file,
    });
    const version = `${this.checked.version} ${directoriesVersion(installation)}`;
    if (this.stores?.version !== version) {
      const directories = await listDirectories(installation);
      const spoilt = await verifyStores(installation, this.soundStores);
      const strays = options.sessions ? [] : await findStrays(installation, directories, signal);
      const survey = { installation, directories, strays, links, account, failedAt, now, signal };
      const found = [spoilt, await runChecks(STORE_CHECKS, survey), await examineStrays(survey, this.examinedStrays)];
      this.stores = { version, directories, strays, findings: found.flat() };
    }
    const findings = [
      listingProblems(installation),
      installation.config.problems,
      await runChecks(LIVE_CHECKS, { ...this.stores, installation, links, account, failedAt, now, signal }),
      sinceTheirSetting(
        records.filter((record) => record.findings.length > 0).flatMap((record) => record.findings),
        account,
      ),
      this.stores.findings,
    ].flat();
    const workspace = await this.workspace.examine(installation, changes, findings, signal);
    findings.push(...workspace.findings);
    const placed = await withRowLines(
      withoutInnocents(withoutRepeats(findings, installation.sessions)),
      installation,
      signal,
    );
    const coverage = coverageOf({ installation, records, findings: placed, account, memoryProblem: workspace.problem });
    if (this.cured?.links !== links || !isSameJson(this.cured.placed, placed)) {
      const titles = new Titles(installation.sessions, records);
      const cured = withCures(placed, installation, { sessionSenders: records, links });
      this.cured = { links, placed, findings: worstFirst(cured.map((finding) => titles.named(finding))) };
    }
    const judged = withDismissals(this.cured.findings, installation);
    return {
      ...coverage,
      findings: judged === this.cured.findings ? judged : worstFirst(judged),
      sessionSenders: records,
      links,
      evidence,
      account,
    };
  }
}

/** The session itself, and those in which its linked senders may have given their names. */
function withLinkedSessions({ sessions, config }: Installation, session: Session): Session[] {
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
  const near = await examineSome(installation, now, session && withLinkedSessions(installation, session), job);
  // Only the other sessions can tell whether a refusal comes of this one's history.
  const needsAll =
    session && near.findings.some(({ sessionKey, unverified }) => unverified && sessionKey === session.key);
  const { findings } = needsAll ? await examineSome(installation, now, undefined, job) : near;
  const concerns = (finding: Finding): boolean =>
    !session || finding.sessionKey === undefined || sessionsOf(finding).includes(session.key);
  const checked = session ? [session.key, ...near.checked.slice(1)] : near.checked;
  return { ...near, checked, findings: findings.filter(concerns) };
}

/** Examines every session at first, and after that only what has changed. */
export function examinerOfAll(): (installation: Installation, now: number, job: Job) => Promise<Examination> {
  const doctor = new Doctor();
  let known: readonly Session[] | undefined;
  return (installation, now, job) => {
    const changes = known && changesBetween(known, installation.sessions);
    known = installation.sessions;
    return changes
      ? doctor.examine(installation, changes, now, job)
      : examineSome(installation, now, undefined, job, doctor);
  };
}

async function examineSome(
  installation: Installation,
  now: number,
  sessions: Session[] | undefined,
  job: Job,
  doctor = new Doctor(),
): Promise<Examination> {
  const { length } = sessions ?? installation.sessions;
  const isShared = length >= SECOND_THREAD.from && length <= SECOND_THREAD.upTo;
  const thread = isShared ? (await import('./scan/second-thread.ts')).startSecondThread(installation) : undefined;
  return doctor
    .examine(installation, changesBetween([], installation.sessions), now, {
      ...job,
      sessions,
      digestOf: thread?.digestOf,
    })
    .finally(thread?.stop);
}
