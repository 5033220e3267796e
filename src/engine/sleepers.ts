/** How soon a change made by another process is noticed. */
export const POLL_MS = 50;

/** Pauses between two looks at a file, which end early when this process is the one that changes it. */
export class Sleepers {
  private readonly sleeping = new Map<() => void, string | undefined>();

  pause(file?: string, ms = POLL_MS): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.sleeping.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, ms);
      this.sleeping.set(wake, file);
    });
  }

  wake(file?: string): void {
    for (const [wake, watched] of this.sleeping) if (watched === file) wake();
  }
}
