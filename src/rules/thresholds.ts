import type { Settings } from '../config/schema.ts';

/** Context sizes in tokens. One that is undefined is switched off. */
export interface Thresholds {
  /** At this size or more, memory is flushed, once between two compactions. */
  flushAt?: number;
  /** Past this size, the session is compacted. */
  compactAt?: number;
  /** About how much a compaction leaves unsummarised. */
  keepRecent: number;
}

export function thresholdsOf(settings: Settings, window: number, { compactsEarly = false } = {}): Thresholds {
  const compaction = settings.agents?.defaults?.compaction ?? {};
  const { reserveTokens = 16_384, reserveTokensFloor = 20_000, keepRecentTokens = 20_000, memoryFlush } = compaction;
  // A reserve that fills a small window would have every turn compact.
  const less = (reserve: number): number => (reserve < window ? window - reserve : Math.floor(window / 2));
  const flushAt = less(reserveTokensFloor + (memoryFlush?.softThresholdTokens ?? 4000));
  const compactAt = less(Math.max(reserveTokens, reserveTokensFloor));
  return {
    flushAt: memoryFlush?.enabled === false ? undefined : flushAt,
    compactAt: compaction.enabled === false ? undefined : Math.min(compactAt, compactsEarly ? flushAt : compactAt),
    keepRecent: keepRecentTokens,
  };
}
