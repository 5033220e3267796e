import type { Entry } from '../model/entry.ts';
import { promptTokens } from '../model/message.ts';
import type { Row } from '../model/session.ts';
import { isSuccessfulCall } from './turns/calls.ts';

export type TokenVerdict = 'agrees' | 'too-high' | 'too-low' | 'stale' | 'unknown';

export interface LastCall {
  /** Input, cache read and cache write. */
  tokens: number;
  /** A compaction or a reset came after it, so the store may rightly say less. */
  shrunkSince: boolean;
}

/** Holds the store's figure against the size of the last successful call. */
export function judgeTokens(row: Row, lastCall: LastCall | undefined): TokenVerdict {
  const { totalTokens, totalTokensFresh, abortedLastRun, status = '' } = row;
  if (totalTokens === undefined || !lastCall) return 'unknown';
  if (totalTokensFresh === false) return 'stale';
  if (totalTokens > lastCall.tokens * 2) return 'too-high';
  if (totalTokens >= lastCall.tokens / 2 || lastCall.shrunkSince) return 'agrees';
  // The figure is written when a turn ends well, so it lacks the calls of one that did not.
  return abortedLastRun || ['killed', 'failed', 'timeout'].includes(status) ? 'stale' : 'too-low';
}

/** What an entry changes in its row's counts, for a row that is made from a transcript. */
export function countsAfter({ type, tokensAfter, message }: Entry, { compactionCount = 0 }: Row): Partial<Row> {
  if (type === 'reset') return { totalTokens: undefined };
  if (type === 'compaction')
    return {
      compactionCount: compactionCount + 1,
      totalTokens: typeof tokensAfter === 'number' ? tokensAfter : undefined,
    };
  if (!message || !isSuccessfulCall(message)) return {};
  return { totalTokens: promptTokens(message.usage), model: message.model, modelProvider: message.provider };
}
