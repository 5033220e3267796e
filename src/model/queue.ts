export const QUEUE_MODES = ['collect', 'steer', 'followup', 'steer-backlog', 'interrupt'] as const;
export type QueueMode = (typeof QUEUE_MODES)[number];

export const DROP_POLICIES = ['old', 'new', 'summarize'] as const;
export type DropPolicy = (typeof DROP_POLICIES)[number];

export interface WaitingMessage {
  text: string;
  /** `channel:peer`, or `operator`. */
  from?: string;
  acceptedAt?: number;
  /** Its turn was interrupted, and it will never run. */
  isStranded?: boolean;
  /** Why, in the word that later releases record. */
  endCause?: string;
}

/** What one session is doing, as seen by the engine's inbox, a database or a gateway. */
export interface Activity {
  key: string;
  running: boolean;
  runningSince?: number;
  /** What the running turn is answering. */
  runningText?: string;
  /** The tool that the turn is in. */
  tool?: { name: string; since: number };
  /** The command that the turn may not run until someone approves it. */
  approval?: { id: string; command: string; since?: number; expiresAt?: number };
  waiting: WaitingMessage[];
  /** Accepted, and never to run. */
  stranded?: WaitingMessage[];
  /** When the debounce ends. */
  drainsAt?: number;
  dropped?: number;
  /** There is work, and the process that had it is gone. */
  stalled?: boolean;
  /** What the engine's turn waits to hear from the operator. */
  question?: { id: string; text: string; expiresAt: number };
  /** The process that has the work stands still. */
  suspendedPid?: number;
}

export interface LaneLoad {
  name: string;
  active: number;
  queued: number;
  limit?: number;
}

export interface ActivityReport {
  /** False when waiting messages cannot be seen. That is never the same as none. */
  observable: boolean;
  /** What cannot be seen, and why. */
  note?: string;
  sessions: Activity[];
  lanes?: LaneLoad[];
  /** What waits behind these turns is only in the gateway's memory, so no database has it either. */
  waitsUnseen?: boolean;
  /** The gateway has stopped answering, and this is what it said at that time. */
  staleSince?: number;
}
