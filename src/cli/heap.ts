import { PerformanceObserver } from 'node:perf_hooks';
import v8 from 'node:v8';

const MIB = 2 ** 20;
/** That of Node 24. A V8 that has dropped one of the flags would print a complaint. */
const NEWEST_TRIED_V8 = 13;

/** Each flag is set once its space has reached this size, so that a small heap pays nothing. */
const BRAKES = [
  { space: 'new_space', bytes: 16 * MIB, flag: '--semi-space-growth-factor=1' },
  { space: 'old_space', bytes: 64 * MIB, flag: '--heap-growing-percent=25' },
];

/** Left alone, V8 takes up to four times what is in use, which at 50,000 sessions is over half a gigabyte. */
export function restrainHeap(): void {
  if (Number.parseInt(process.versions.v8, 10) > NEWEST_TRIED_V8) return;
  const waiting = new Set(BRAKES);
  const observer = new PerformanceObserver(() => {
    const sizes = new Map(v8.getHeapSpaceStatistics().map((one) => [one.space_name, one.space_size]));
    for (const brake of waiting) {
      if ((sizes.get(brake.space) ?? 0) < brake.bytes) continue;
      v8.setFlagsFromString(brake.flag);
      waiting.delete(brake);
    }
    if (waiting.size === 0) observer.disconnect();
  });
  observer.observe({ type: 'gc' });
}
