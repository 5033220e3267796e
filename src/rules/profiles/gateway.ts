import { isAtLeast } from '../../model/release.ts';

/** Where gateways of one protocol version differ. A call fails on any parameter that its release does not know. */
export interface GatewayRules {
  /** `expectedSessionId` on a patch. Archiving requires it. */
  guardsPatch: boolean;
  /** The same on a reset. */
  guardsReset: boolean;
  /** `clearQueued` on an abort. */
  clearsQueue: boolean;
  /** `pendingInputs` in a session's history. */
  listsWaiting: boolean;
  /** `activeOnly` on a list. */
  listsActive: boolean;
  /** `agentId` on a describe. */
  describesByAgent: boolean;
  /** `agentId` and `preparedOnly` on the list of models. */
  listsModelsByAgent: boolean;
  /** `timeZone` on usage, in place of an offset. */
  knowsTimeZones: boolean;
  /** `offset` on a history. */
  pagesHistory: boolean;
  /** `archived` on a list or a patch. */
  archives: boolean;
  /** Archiving a session switches off its cron jobs, and removes its managed worktree. */
  archivingEndsJobs: boolean;
  /** `sessionKey` on the list of cron jobs. */
  listsJobsBySession: boolean;
  /** A change to `hooks.internal` is applied without a restart, and the hooks named there are the only ones. */
  reloadsHooks: boolean;
  /** A named profile has a default port and a log file of its own. */
  keepsProfilesApart: boolean;
  /** A reset adds a marker to the transcript, instead of archiving it. */
  resetKeepsTranscript: boolean;
  /**
   * A steered message or a command is written to the transcript at once. The running turn takes that for a foreign
   * write and fails, and neither gets a reply.
   */
  steeringBreaksTurn: boolean;
}

export function gatewayRules(release: string): GatewayRules {
  const [usesDatabase, isCurrent] = [isAtLeast(release, '2026.8'), isAtLeast(release, '2026.9.6')];
  return {
    guardsPatch: usesDatabase,
    guardsReset: isCurrent,
    clearsQueue: usesDatabase,
    listsWaiting: isCurrent,
    listsActive: isCurrent,
    describesByAgent: isCurrent,
    listsModelsByAgent: isCurrent,
    knowsTimeZones: isAtLeast(release, '2026.9.6'),
    pagesHistory: isAtLeast(release, '2026.7'),
    archives: isAtLeast(release, '2026.7'),
    archivingEndsJobs: usesDatabase,
    listsJobsBySession: isCurrent,
    reloadsHooks: isCurrent,
    keepsProfilesApart: usesDatabase,
    resetKeepsTranscript: usesDatabase,
    steeringBreaksTurn: !usesDatabase,
  };
}
