import type { Unchecked } from './finding.ts';

// What is kept about messages outside the transcripts, in one shape for every release.

/** A message as its channel gave it. */
export interface Said {
  messageId?: string;
  text?: string;
  senderId?: string;
  name?: string;
  room?: string;
}

/** A message that reached the inbox. `taken` does not mean that it was let in. */
export interface Arrival extends Said {
  channel: string;
  account?: string;
  peer: string;
  /** Known where the inbox is a session's own. */
  sessionKey?: string;
  at: number;
  state: 'waiting' | 'taken' | 'abandoned';
  takenAt?: number;
  /** Absent where the channel keeps no list of what it let in. */
  isAdmitted?: boolean;
  /** It came on the lane for commands that overtake a turn. */
  isControl?: boolean;
  /** Other chats' messages have passed it for long, or it fails at every attempt. */
  isStuck?: boolean;
  attempts?: number;
  /** Why it was abandoned, as a code. */
  reason?: string;
  error?: string;
  claimOwner?: string;
}

export interface SentNote {
  channel: string;
  peer: string;
  messageId?: string;
  at: number;
}

/** A reply that the outbound queue has failed to send. Since 2026.9 one that is given up keeps only its id and time. */
export interface FailedSend {
  id: string;
  at: number;
  isAbandoned: boolean;
  attempts: number;
  sessionKey?: string;
  channel?: string;
  to?: string;
  error?: string;
}

/** Its code is a secret, and is never read. */
export interface PairingRequest {
  channel: string;
  senderId: string;
  name?: string;
  times: number[];
}

/** A run that did not succeed. */
export interface RunEnd {
  sessionKey: string;
  at: number;
  status: string;
}

/** A gateway that was killed, or still runs, has no `endedAt`. */
export interface Boot {
  at: number;
  endedAt?: number;
  outcome?: string;
  reason?: string;
}

export interface ConfigChange {
  at: number;
  /** Of the file afterwards. */
  hash?: string;
  /** Why the gateway rejected it. */
  issues?: string[];
  changedPaths?: string[];
}

export interface Schedule {
  kind?: string;
  at?: string;
  everyMs?: number;
  anchorMs?: number;
  expr?: string;
  tz?: string;
  staggerMs?: number;
}

export interface JobRun {
  at: number;
  endedAt?: number;
  /** `ok`, `error`, `skipped`, `running`, or another word of the scheduler's. */
  status: string;
  error?: string;
  summary?: string;
  /** `delivered`, `not-delivered`, `unknown` or `not-requested`. */
  delivery?: string;
  deliveryError?: string;
}

export interface CronJob {
  id: string;
  name: string;
  agentId?: string;
  isEnabled: boolean;
  isHeartbeat: boolean;
  schedule: Schedule;
  /** The schedule has held at least since then. */
  scheduledSince: number;
  nextAt?: number;
  delivery?: { mode?: string; channel?: string; to?: string };
  failures: number;
  /** Oldest first: those in the window, and always the latest few. */
  runs: JobRun[];
}

/** A sub-agent that has finished, and whose requester has not been told. */
interface UnreportedRun {
  runId: string;
  requesterKey: string;
  childKey: string;
  status: string;
  endedAt?: number;
  lastError?: string;
}

export interface Records {
  file: string;
  /** False where there is no shared database, or it cannot be read. */
  isRead: boolean;
  unread: Unchecked[];
  arrivals: Arrival[];
  sends: SentNote[];
  failedSends: FailedSend[];
  pairingRequests: PairingRequest[];
  runEnds: RunEnd[];
  boots: Boot[];
  configChanges: ConfigChange[];
  jobs: CronJob[];
  unreportedRuns: UnreportedRun[];
}

export const noRecords = (file: string): Records => ({
  file,
  isRead: false,
  unread: [],
  arrivals: [],
  sends: [],
  failedSends: [],
  pairingRequests: [],
  runEnds: [],
  boots: [],
  configChanges: [],
  jobs: [],
  unreportedRuns: [],
});
