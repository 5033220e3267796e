import type { Usage } from '../../model/message.ts';
import type { LastCall } from '../../rules/token-count.ts';
import type { SizeChange } from '../../rules/turns/growth.ts';
import type { Senders } from '../../rules/turns/senders.ts';
import type { Spot, Turn } from '../../rules/turns/turn.ts';

/** The first of several like faults, so that a ruined file costs no more memory than a sound one. */
export interface Tally<T> {
  first: Spot & T;
  count: number;
}

export const tallied = <T>(tally: Tally<T> | undefined, found: Spot & T): Tally<T> => ({
  first: tally?.first ?? found,
  count: (tally?.count ?? 0) + 1,
});

export interface ToolFault extends Spot {
  tool: string;
  lacks: 'result' | 'call';
  /** A later call succeeded with it in the history, or a reset has left it behind. */
  isSurvived?: boolean;
}

interface Run {
  first: Spot;
  count: number;
}

/** Scheduled turns in a row that each said nothing or failed. */
export interface IdleRun extends Run {
  by: 'heartbeat' | 'cron';
  provider?: string;
  model: string;
  usage: Usage;
}

export interface ToolLoop extends Run {
  tool: string;
  lastAt?: number;
  /** Of the whole turn. */
  tokens: number;
}

export interface CacheMisses extends Run {
  /** How many warm calls were judged. */
  of: number;
  provider?: string;
  model?: string;
  prompt: number;
}

/** What the active branch shows, after its last reset. */
export interface HistoryFacts {
  /** The last three, oldest first. `model` is `provider/id`, if the last call succeeded. */
  personTurns?: readonly (Pick<Turn, 'spot' | 'ending' | 'hasSent'> & { model?: string })[];
  /** The latest call, if it ended in an error or a time-out. */
  failure?: Spot & { error?: string };
  /** The turns whose request was refused since the last successful call and the last compaction. */
  refusals?: Run & { last: Spot; error?: string; model: string };
  lastGoodModel?: string;
  idleBurn?: IdleRun;
  toolLoop?: ToolLoop;
  cacheMisses?: CacheMisses;
  /** The latest compaction, if its summary says next to nothing. `isLast`: nothing but bookkeeping follows it. */
  thinSummary?: Spot & { summary: string; tokensBefore?: number; isLast: boolean };
}

/** All that the checks need of one transcript. It does not depend on the config or the clock. */
export interface Digest extends Senders {
  /** Undefined when nothing is stored. */
  bytes?: number;
  lastEntryAt?: number;
  damaged?: Tally<{ damage: string; isUnfinished: boolean }>;
  /** Entries that are not UTF-8. */
  garbled?: Tally<object>;
  unknownType?: Tally<{ type: string }>;
  /** Lines that are JSON but no entry, or too long to tell. */
  unread?: Tally<{ damage: string }>;
  /** `isFirst`: the file begins with this entry, as it does after being cut to size. */
  orphaned?: Tally<{ parentId: string; isFirst: boolean }>;
  unpaired?: Tally<ToolFault>;
  /** The latest run of compactions that followed one another closely. */
  compactionRun?: Spot & { count: number; spanMs: number };
  lastCall?: Spot & LastCall;
  history: HistoryFacts;
  /** The latest large change in the prompt's size that the added messages do not explain by themselves. */
  sizeChange?: SizeChange;
  // The rest counts from the last reset, where a release keeps resets inside the transcript.
  startedAt?: number;
  lastHumanTurn?: Spot;
  /** When the latest turn began that was anything but a person's new message, answered at once. */
  oddTurnAt?: number;
  /** The human turn that came after the longest silence. */
  longestPause?: Spot & { ms: number };
}
