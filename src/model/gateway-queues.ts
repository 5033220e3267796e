interface FailingDelivery {
  sessionKey?: string;
  channel?: string;
  to?: string;
  waiting: number;
  attempts: number;
  lastError?: string;
}

/** `receivedAt` and what follows it are those of the oldest message in the lane. */
interface StuckChat {
  channel: string;
  account: string;
  lane?: string;
  waiting: number;
  receivedAt: number;
  attempts: number;
  lastError?: string;
  claimOwner?: string;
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

export interface FailedJob {
  id: string;
  name: string;
  agentId?: string;
  error?: string;
  ranAt?: number;
  failures?: number;
}

/** What a gateway keeps outside its sessions and has not got done: messages in and out, sub-agents and cron jobs. */
export interface GatewayQueues {
  file: string;
  /** False where there is no such file, or it cannot be read. */
  isRead: boolean;
  /** Why some or all of it could not be read. */
  problem?: string;
  /** The release that last opened the database. */
  release?: string;
  deliveries: FailingDelivery[];
  stuckChats: StuckChat[];
  unreportedRuns: UnreportedRun[];
  failedJobs: FailedJob[];
}
