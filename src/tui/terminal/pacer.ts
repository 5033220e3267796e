import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { DOMElement } from 'ink';
import { startSlice } from '../../model/time.ts';
import type { Loads } from '../stores/loads.ts';

/** How long a frame waits for what it loads. That is cheaper than drawing "Reading…" first, and calmer. */
const LOAD_MS = 25;
/** Under a flood of keys or changes, a frame is still painted this often. */
const LONGEST_MS = 100;
/** Changes that no key caused are gathered for this long after a frame. */
const BATCH_MS = 30;

/**
 * Decides when Ink paints. Ink would paint at every commit, and a paint costs many times a commit. One key can take
 * several (its state, the measured sizes, the loaded data), so the frame waits until they have stopped coming.
 * It only saves time: without it, the same screens are painted.
 */
export class Pacer {
  private isPacing = false;
  private hasCommitted = false;
  private restsUntil = 0;

  constructor(private readonly loads: Loads) {}

  /** Takes over the painting of the Ink root above `node`, until the returned function is called. */
  pace({ parentNode: root }: DOMElement): () => void {
    const paint = root?.onRender;
    if (!root || !paint) return () => {};
    root.onRender = () => {
      this.hasCommitted = true;
      if (!this.isPacing) void this.loads.track(this.whenSettled(paint), true);
    };
    return () => {
      root.onRender = paint;
    };
  }

  private async whenSettled(paint: () => void): Promise<void> {
    this.isPacing = true;
    // A frame that answers a key is not held back.
    while (performance.now() < this.restsUntil && !this.loads.hasKeysWaiting) await sleep(5);
    const started = performance.now();
    do {
      this.hasCommitted = false;
      startSlice();
      const patience = started + LOAD_MS - performance.now();
      const loads = this.loads.hasKeysWaiting ? [] : this.loads.takeHurried();
      if (loads.length > 0 && patience > 0) await Promise.race([Promise.allSettled(loads), sleep(patience)]);
      // React takes one turn to render, and effects that measure take another.
      await nextTurn();
      await nextTurn();
    } while ((this.hasCommitted || this.loads.hasKeysWaiting) && performance.now() - started < LONGEST_MS);
    this.isPacing = false;
    paint();

    this.restsUntil = performance.now() + BATCH_MS;
  }
}
