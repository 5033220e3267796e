import type { Settings } from '../config/schema.ts';
import type { PruningRules } from './profiles/pruning.ts';

/** Context sizes in tokens. One that is undefined is switched off. */
export interface Thresholds {
  /** At this size or more, memory is flushed, once between two compactions. */
  flushAt?: number;
  /** Past this size, the session is compacted. */
  compactAt?: number;
  /** About how much a compaction leaves unsummarised. */
  keepRecent: number;
}

const USUAL_RESERVE = 20_000;

export function thresholdsOf(
  settings: Settings,
  window: number,
  { compactsEarly, reserve }: Pick<PruningRules, 'compactsEarly' | 'reserve'> = {
    compactsEarly: false,
    reserve: 'floor',
  },
): Thresholds {
  const compaction = settings.agents?.defaults?.compaction ?? {};
  const {
    reserveTokens = 16_384,
    reserveTokensFloor = USUAL_RESERVE,
    keepRecentTokens = 20_000,
    memoryFlush,
  } = compaction;
  // A reserve that fills a small window would have every turn compact.
  const less = (tokens: number): number => (tokens < window ? window - tokens : Math.floor(window / 2));
  const fixed = reserve === 'quarter' ? Math.min(USUAL_RESERVE, Math.floor(window / 4)) : undefined;
  const flushAt = less((fixed ?? reserveTokensFloor) + (memoryFlush?.softThresholdTokens ?? 4000));
  const compactAt = less(fixed ?? Math.max(reserveTokens, reserveTokensFloor));
  return {
    flushAt: memoryFlush?.enabled === false ? undefined : flushAt,
    compactAt: compaction.enabled === false ? undefined : Math.min(compactAt, compactsEarly ? flushAt : compactAt),
    keepRecent: keepRecentTokens,
  };
}
