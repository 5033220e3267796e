import type { Unsubscribe } from './source.ts';

/** State that lives outside React and says when it has changed. */
export class Observable {
  private readonly listeners = new Set<() => void>();

  readonly subscribe = (listener: () => void): Unsubscribe => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  protected changed(): void {
    for (const listener of this.listeners) listener();
  }
}

/** Runs `work` one at a time. Calls that arrive meanwhile share a single further run. */
export function coalesced(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> = Promise.resolve();
  let waiting: Promise<void> | undefined;
  const start = (): Promise<void> => {
    waiting = undefined;
    running = work();
    return running;
  };
  return () => {
    waiting ??= running.then(start, start);
    return waiting;
  };
}
