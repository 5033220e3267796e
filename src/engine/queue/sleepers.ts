/** How soon a change made by another process is noticed. */
export const POLL_MS = 50;
/** The same for a session that waits in this process, of which there may be thousands. */
export const QUEUED_POLL_MS = 1000;

/** Pauses between two looks at a file, which end early when this process is the one that changes it. */
export class Sleepers {
  private readonly sleeping = new Map<string | undefined, Set<() => void>>();

  /** True if it ended early. */
  pause(file?: string, ms = POLL_MS): Promise<boolean> {
    const sleepers = this.sleeping.get(file) ?? new Set();
    return new Promise((resolve) => {
      const wake = (isEarly = true): void => {
        clearTimeout(timer);
        sleepers.delete(wake);
        if (sleepers.size === 0) this.sleeping.delete(file);
        resolve(isEarly);
      };
      const timer = setTimeout(wake, ms, false);
      this.sleeping.set(file, sleepers.add(wake));
    });
  }

  wake(file?: string): void {
    for (const wake of this.sleeping.get(file) ?? []) wake();
  }
}
