import type { Row } from '../model/session.ts';

export type TokenVerdict = 'agrees' | 'too-high' | 'too-low' | 'stale' | 'unknown';

export interface LastCall {
  /** Input, cache read and cache write. */
  tokens: number;
  /** A compaction or a reset came after it, so the store may rightly say less. */
  shrunkSince: boolean;
}

/** Holds the store's figure against the size of the last successful call. */
export function judgeTokens({ totalTokens, totalTokensFresh }: Row, lastCall: LastCall | undefined): TokenVerdict {
  if (totalTokens === undefined || !lastCall) return 'unknown';
  if (totalTokensFresh === false) return 'stale';
  if (totalTokens > lastCall.tokens * 2) return 'too-high';
  return totalTokens < lastCall.tokens / 2 && !lastCall.shrunkSince ? 'too-low' : 'agrees';
}
