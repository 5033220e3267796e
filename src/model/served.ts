import type { Message } from './message.ts';
import type { Records } from './records.ts';

/** A session's calls to one model on one local day, as one message. */
export interface ServedSum {
  sessionKey: string;
  /** Noon of that day. */
  time: number;
  count: number;
  message: Message;
}

export interface ServedMatch {
  sessionKey: string;
  messageId?: string;
  role: string;
  timestamp?: number;
  snippet: string;
}

/** What a gateway can answer in place of the files. */
export interface Served {
  usage(signal?: AbortSignal): Promise<{ sums: ServedSum[]; isComplete: boolean }>;
  /** Whole words in what people and the assistant said. */
  search(text: string, agentId?: string): Promise<{ matches: ServedMatch[]; hasMore: boolean }>;
  /** Oldest first: the end of the log, or what follows `cursor`. */
  log(cursor?: number): Promise<{ lines: string[]; cursor?: number; isCut: boolean }>;
  records(since: number): Promise<Records>;
}
