import { t } from '../../model/language.ts';
import {
  isAtLeast,
  nearestProfile,
  type ProfileName,
  RELEASE_PROFILES,
  type ReleaseProfile,
} from '../../model/release.ts';
import type { Row } from '../../model/session.ts';

interface Traces {
  hasNativeMarker: boolean;
  /** Sessions are in SQLite, or are served by a gateway that names its release. */
  hasSessionDatabase: boolean;
  servedRelease?: string;
  /** What the session databases name. One that has not been opened since an upgrade lags. */
  databaseReleases: readonly string[];
  /** `meta.lastTouchedVersion` or `wizard.lastRunVersion`. It lags after an upgrade. */
  configRelease?: string;
  hasSharedDatabase: boolean;
  hasDeviceFiles: boolean;
  rows: readonly Row[];
}

export interface Detection {
  profile: ProfileName;
  /** Whose directory this is. `--rules` never changes that, so it cannot loosen who may write. */
  owner: 'native' | 'openclaw';
  release?: string;
  evidence: string;
}

/** What releases leave on disk, oldest first: plain rows, rows with clocks of their own, sessions in SQLite. */
const FOOTPRINTS = ['rows', 'clocks', 'database'] as const;
type Footprint = (typeof FOOTPRINTS)[number];

const FOOTPRINT_OF: Record<ReleaseProfile, Footprint> = {
  '2026.3': 'rows',
  '2026.5': 'clocks',
  '2026.6': 'clocks',
  '2026.7': 'clocks',
  '2026.8': 'database',
  '2026.9': 'database',
};

const wasRunByOpenClaw = (row: Row): boolean =>
  'skillsSnapshot' in row || 'systemPromptReport' in row || 'systemSent' in row;
const hasInteractionClocks = (row: Row): boolean =>
  row.sessionStartedAt !== undefined || row.lastInteractionAt !== undefined;

function footprintIn({ hasSessionDatabase, hasSharedDatabase, rows }: Traces): [Footprint, evidence: string] {
  if (hasSessionDatabase) return ['database', t`sessions are stored in SQLite`];
  if (hasSharedDatabase) return ['clocks', t`state/openclaw.sqlite exists`];
  if (rows.some(hasInteractionClocks)) return ['clocks', t`rows have sessionStartedAt or lastInteractionAt`];
  return ['rows', t`OpenClaw's rows lack sessionStartedAt`];
}

export function detectProfile(traces: Traces): Detection {
  const owner = 'openclaw';
  const { servedRelease, configRelease, hasSessionDatabase } = traces;
  const served = servedRelease && nearestProfile(servedRelease);
  if (served) return { profile: served, owner, release: servedRelease, evidence: t`the gateway is ${servedRelease}` };

  const configured = configRelease ? nearestProfile(configRelease) : undefined;
  if (!hasSessionDatabase) {
    if (traces.hasNativeMarker) return { profile: 'native', owner: 'native', evidence: t`clawscope.json marks it` };
    if (!configured && !traces.hasSharedDatabase && !traces.hasDeviceFiles && !traces.rows.some(wasRunByOpenClaw)) {
      return { profile: 'native', owner: 'native', evidence: t`no trace of OpenClaw having run` };
    }
  }
  const [footprint, evidence] = footprintIn(traces);
  const newest = traces.databaseReleases.reduce((a, b) => (isAtLeast(a, b) ? a : b), configRelease ?? '');
  const ofNewest = newest !== (configRelease ?? '') && nearestProfile(newest);

  // The config is believed unless the disk shows a later release.
  if (ofNewest && FOOTPRINT_OF[ofNewest] === footprint) return { profile: ofNewest, owner, release: newest, evidence };
  if (configured && FOOTPRINTS.indexOf(FOOTPRINT_OF[configured]) >= FOOTPRINTS.indexOf(footprint)) {
    const why = hasSessionDatabase ? evidence : t`the config was last written by ${configRelease}`;
    return { profile: configured, owner, release: configRelease, evidence: why };
  }
  const latest = RELEASE_PROFILES.reduce((found, profile) => (FOOTPRINT_OF[profile] === footprint ? profile : found));
  return { profile: latest, owner, evidence };
}
