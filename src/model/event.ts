/** A line of `logs/runtime.log`, or a line of OpenClaw's log brought into the same shape. */
export interface LogEvent {
  /** ISO. */
  ts: string;
  trace_id: string | null;
  event: string;
  sessionKey: string | null;
  /** `channel:peer`. */
  from: string | null;
  level?: string;
  /** The sentence. */
  message?: string;
  subsystem?: string;
  sessionId?: string;
  /** What OpenClaw logged beside the sentence. */
  fields?: Record<string, string | number | boolean>;
  [detail: string]: unknown;
}

export const RUNTIME_LOG = 'logs/runtime.log';
