/** What became of a message or a scheduled run. docs/doctor.md says what each means. */
export type FateOutcome =
  'answered' | 'waiting' | 'running' | 'refused' | 'dropped' | 'failed' | 'silent' | 'undelivered' | 'unknown';

/** What is wrong, if anything is. A refusal that the config asks for, or a turn that someone stopped, is no fault. */
export type Fault =
  'failed' | 'silent' | 'lost' | 'stuck' | 'missed' | 'undelivered' | 'kept-private' | 'unpaired' | 'repeated';

export interface Verdict {
  outcome: FateOutcome;
  /** A sentence that quotes the evidence. */
  cause?: string;
  /** The evidence alone. Faults that share it have one cause. */
  error?: string;
  fault?: Fault;
  /** The reply is still in a queue, which keeps failing to send it. */
  isPending?: boolean;
  /** Present only where a record says so either way. */
  delivered?: boolean;
}

export interface Fate extends Verdict {
  at: number;
  /** `cron` for a scheduled run, and `operator` for what came through the gateway's API or the engine. */
  channel: string;
  /** The chat: the sender of a direct message, the room, or the job. */
  peer: string;
  senderId?: string;
  name?: string;
  room?: string;
  sessionKey?: string;
  text?: string;
  /** Until its turn ended, and where that time went. */
  seconds?: number;
  spent?: { queue: number; model: number; tools: number };
  /** How often it was run, if more than once. */
  handled?: number;
  entryId?: string;
  /** The entry that ended its turn. */
  replyId?: string;
}

/** What hit many people, or none in particular. */
export interface Incident {
  kind: 'outage' | 'crash' | 'config' | 'provider' | 'fallback' | 'error' | 'lost-replies' | 'chatter' | 'heartbeat';
  from: number;
  /** Absent while it lasts. */
  to?: number;
  cause: string;
  error?: string;
  sessionKeys: string[];
  /** It deserves a warning now. */
  isAlarming: boolean;
}

export const isSettled = ({ outcome }: Verdict): boolean => outcome !== 'waiting' && outcome !== 'running';

/** Someone was left without an answer, for whatever reason. */
export const wentUnanswered = (verdict: Verdict): boolean =>
  verdict.fault === 'stuck' || (isSettled(verdict) && verdict.outcome !== 'answered');

export const chatName = ({ channel, peer }: Pick<Fate, 'channel' | 'peer'>): string =>
  channel === peer ? channel : `${channel}:${peer}`;
