import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { DOMElement } from 'ink';
import { Observable } from '../../inspect/observable.ts';
import { startSlice } from '../../model/time.ts';

/** How long a frame waits for what it loads. That is cheaper than drawing "Reading…" first, and calmer. */
const LOAD_MS = 25;
/** Under a flood of keys or changes, a frame is still painted this often. */
const LONGEST_MS = 100;
/** Changes that no key caused are gathered for this long after a frame. */
const BATCH_MS = 30;

/**
 * Decides when Ink paints. Ink would paint at every commit, and a paint costs many times a commit. One key can take
 * several (its state, the measured sizes, the loaded data), so the frame waits until they have stopped coming.
 * Subscribers are told after each layout.
 */
export class Pacer extends Observable {
  /** How many have been painted. */
  frames = 0;
  hasKeysWaiting = false;
  private readonly work = new Set<Promise<unknown>>();
  private readonly awaited: Promise<unknown>[] = [];
  private isPacing = false;
  private hasCommitted = false;
  private restsUntil = 0;

  /** Nothing is loading and nothing waits to be painted. */
  get isIdle(): boolean {
    return this.work.size === 0 && !this.isPacing && !this.hasKeysWaiting;
  }

  /** Takes over the painting of an Ink root, until the returned function is called. */
  pace(root: DOMElement): () => void {
    const paint = root.onRender;
    root.onRender = () => {
      this.hasCommitted = true;
      queueMicrotask(() => this.changed());
      if (!this.isPacing) void this.whenSettled(() => paint?.());
    };
    return () => {
      root.onRender = paint;
    };
  }

  /** The next frame answers a key, so it is not held back. */
  hurry(): void {
    this.restsUntil = 0;
  }

  /** The next frame waits a moment for this, unless it `isUnhurried`. */
  waitFor<T>(work: Promise<T>, isUnhurried = false): Promise<T> {
    this.work.add(work);
    if (!isUnhurried && (this.isPacing || this.hasKeysWaiting)) this.awaited.push(work);
    return work.finally(() => this.work.delete(work));
  }

  private async whenSettled(paint: () => void): Promise<void> {
    this.isPacing = true;
    while (performance.now() < this.restsUntil) await sleep(5);
    const started = performance.now();
    do {
      this.hasCommitted = false;
      startSlice();
      const patience = started + LOAD_MS - performance.now();
      const loads = this.awaited.splice(0);
      if (loads.length > 0 && patience > 0 && !this.hasKeysWaiting)
        await Promise.race([Promise.allSettled(loads), sleep(patience)]);
      // React takes one turn to render, and effects that measure take another.
      await nextTurn();
      await nextTurn();
    } while ((this.hasCommitted || this.hasKeysWaiting) && performance.now() - started < LONGEST_MS);
    this.isPacing = false;
    paint();
    this.frames++;
    this.restsUntil = performance.now() + BATCH_MS;
  }
}
