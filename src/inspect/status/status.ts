import type { Finding } from '../../model/finding.ts';
import type { GatewayHealth } from '../../model/health.ts';
import { t } from '../../model/language.ts';
import { sumOf } from '../../model/numbers.ts';
import type { ActivityReport } from '../../model/queue.ts';
import type { ProfileName } from '../../model/release.ts';
import type { SessionState } from '../../model/session.ts';
import type { StorageKind } from '../../model/source.ts';
import { failureOfRow } from '../../rules/lifecycle.ts';
import type { Installation } from '../../storage/installation.ts';
import { sharedRelease } from '../../storage/records/reader.ts';
import { contextRatio, outcomeRowOf, readingProblems, type SessionSummary, summariseAll } from '../sessions/summary.ts';
import { withoutRepeatedRuns } from '../sessions/tree.ts';
import { chosenSources, whyEmpty } from '../sessions/why-empty.ts';
import { measureDisk, type StateDiskUse } from './disk-use.ts';

interface StoreStatus {
  agentId: string;
  storage: StorageKind;
  location: string;
  sessions: number;
}

interface Installed {
  /** Null for native state, and where nothing names it. */
  openclaw: { release: string; evidence: string } | null;
  /** Undefined where only a gateway's API is in reach. */
  disk?: StateDiskUse;
}

export interface Status extends Partial<Installed> {
  stateDir: string;
  configFile: string;
  storage: StorageKind;
  rules: { profile: ProfileName; detected: ProfileName; release: string | null; evidence: string; overridden: boolean };
  stores: StoreStatus[];
  states: Partial<Record<SessionState, number>>;
  /** Sessions whose latest turn failed, as far as their rows record it. A job counts by its latest run. They count in `states` too. */
  failed: number;
  /** `inContext` adds up the size of every session's latest context. */
  tokens: { inContext: number; fullest: { key: string; ratio: number } | null };
  problems: Finding[];
  /** Why there are no sessions. */
  note?: string;
}

function fullestOf(sessions: SessionSummary[]): Status['tokens']['fullest'] {
  return sessions.reduce<Status['tokens']['fullest']>((fullest, session) => {
    const ratio = contextRatio(session) ?? 0;
    return ratio > (fullest?.ratio ?? 0) ? { key: session.key, ratio } : fullest;
  }, null);
}

/** The gateway's own word first. The config's lags after an upgrade. */
async function releaseOf(
  installation: Installation,
  gateway: GatewayHealth | undefined,
): Promise<Installed['openclaw']> {
  const { detection, config, can } = installation;
  if (detection.owner === 'native') return null;
  const served = gateway?.release ?? (can.readFiles ? undefined : detection.release);
  if (served) return { release: served, evidence: t`as the gateway says` };
  const release = await sharedRelease(installation);
  if (release) return { release, evidence: t`last opened its database` };
  const written = detection.release ?? config.written('meta.lastTouchedVersion');
  return typeof written === 'string' ? { release: written, evidence: t`last wrote the config` } : null;
}

/** The parts that take some reading. */
export async function readInstalled(
  installation: Installation,
  gateway: GatewayHealth | undefined,
): Promise<Installed> {
  return { openclaw: await releaseOf(installation, gateway), disk: await measureDisk(chosenSources(installation)) };
}

export function readStatus(installation: Installation, activity: ActivityReport, now: number): Status {
  const { paths, profile, detection, options, sources } = installation;
  const sessions = summariseAll(installation, now, activity);
  const states: Status['states'] = {};
  for (const { state } of sessions) states[state] = (states[state] ?? 0) + 1;
  return {
    stateDir: paths.stateDir,
    configFile: paths.configFile,
    storage: installation.storage,
    rules: {
      profile: profile.name,
      detected: detection.profile,
      release: detection.release ?? null,
      evidence: detection.evidence,
      overridden: options.rules !== undefined,
    },
    stores: sources.map(({ agentId, kind, location }) => ({
      agentId,
      storage: kind,
      location,
      sessions: sumOf(installation.sessions, ({ store }) => Number(store === location)),
    })),
    states,
    failed: withoutRepeatedRuns(installation.sessions).filter(
      (one) => failureOfRow(outcomeRowOf(installation, one)) !== undefined,
    ).length,
    tokens: { inContext: sumOf(sessions, ({ totalTokens }) => totalTokens ?? 0), fullest: fullestOf(sessions) },
    problems: readingProblems(installation),
    note: whyEmpty(installation),
  };
}
