import type { QueueMode } from '../../model/queue.ts';
import type { ProfileName } from '../../model/release.ts';

interface QueueRules {
  mode: QueueMode;
  debounceMs: number;
  /** Without it, `steer-backlog` reads as `followup`. */
  hasBacklog: boolean;
}

/** What a row holds, so that the release that owns it can carry on. */
export interface RowRules {
  /** `sessionStartedAt` and `lastInteractionAt`. */
  hasClocks: boolean;
  /** `sessionFile` and `systemSent`. */
  hasOpenClawFields: boolean;
  /** `usageFamilySessionIds`, which links an archive to its key. */
  hasFamily: boolean;
}

export interface EngineRules {
  queue: QueueRules;
  rows: RowRules;
  /** Whether `/compact` flushes memory too, and not only an automatic compaction. */
  flushesOnRequest: boolean;
}

const march: EngineRules = {
  queue: { mode: 'collect', debounceMs: 1000, hasBacklog: true },
  rows: { hasClocks: false, hasOpenClawFields: true, hasFamily: false },
  flushesOnRequest: false,
};

const july: EngineRules = {
  queue: { mode: 'steer', debounceMs: 500, hasBacklog: false },
  rows: { hasClocks: true, hasOpenClawFields: true, hasFamily: true },
  flushesOnRequest: false,
};

export const ENGINE_RULES: Record<ProfileName, EngineRules> = {
  native: { ...march, rows: { hasClocks: true, hasOpenClawFields: false, hasFamily: false }, flushesOnRequest: true },
  '2026.3': march,
  '2026.5': july,
  '2026.6': july,
  '2026.7': july,
  '2026.8': july,
  '2026.9': july,
};
