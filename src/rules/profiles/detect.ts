import { isAtLeast, nearestProfile, type ProfileName } from '../../model/release.ts';
import type { Row } from '../../model/session.ts';

export interface Traces {
  hasNativeMarker: boolean;
  /** Sessions are in SQLite, or are served by a gateway that names its release. */
  hasSessionDatabase: boolean;
  servedRelease?: string;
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

const wasRunByOpenClaw = (row: Row): boolean =>
  'skillsSnapshot' in row || 'systemPromptReport' in row || 'systemSent' in row;
const hasInteractionClocks = (row: Row): boolean =>
  row.sessionStartedAt !== undefined || row.lastInteractionAt !== undefined;

export function detectProfile(traces: Traces): Detection {
  const openclaw = (profile: ProfileName, evidence: string, release?: string): Detection => ({
    profile,
    owner: 'openclaw',
    release,
    evidence,
  });
  const { servedRelease, configRelease, rows } = traces;
  const served = servedRelease && nearestProfile(servedRelease);
  if (served) return openclaw(served, `the gateway is ${servedRelease}`, servedRelease);
  if (traces.hasSessionDatabase) {
    const release = configRelease && isAtLeast(configRelease, '2026.8') ? configRelease : undefined;
    return openclaw('2026.9', 'sessions are stored in SQLite', release);
  }
  if (traces.hasNativeMarker) return { profile: 'native', owner: 'native', evidence: 'clawscope.json marks it' };

  const configured = configRelease ? nearestProfile(configRelease) : undefined;
  if (!configured && !traces.hasSharedDatabase && !traces.hasDeviceFiles && !rows.some(wasRunByOpenClaw)) {
    return { profile: 'native', owner: 'native', evidence: 'no trace of OpenClaw having run' };
  }
  const laterSign = traces.hasSharedDatabase
    ? 'state/openclaw.sqlite exists'
    : rows.some(hasInteractionClocks) && 'rows have sessionStartedAt or lastInteractionAt';
  if (configured && !(configured === '2026.3' && laterSign)) {
    return openclaw(configured, `the config was last written by ${configRelease}`, configRelease);
  }
  return laterSign ? openclaw('2026.7', laterSign) : openclaw('2026.3', "OpenClaw's rows lack sessionStartedAt");
}
