import type { InboxFile } from '../storage/write/inbox-file.ts';
import type { Release } from '../storage/write/lock.ts';
import { unlessAborted } from './abort.ts';
import { Sleepers } from './sleepers.ts';

/** The places to run a turn in, which all processes share. This process's turns get them in the order they asked. */
export class Slots {
  private readonly sleepers = new Sleepers();
  private line: Promise<unknown> = Promise.resolve();

  constructor(private readonly count: () => number) {}

  /** A turn that is stopped gets none, and needs none: it only has its message to store. */
  async take(inbox: InboxFile, signal: AbortSignal): Promise<Release | undefined> {
    const ahead = this.line;
    const taking = unlessAborted(ahead, signal).then(
      () => this.firstFree(inbox, signal),
      () => undefined,
    );
    this.line = Promise.allSettled([ahead, taking]).then(() => {});
    return taking;
  }

  private async firstFree(inbox: InboxFile, signal: AbortSignal): Promise<Release | undefined> {
    while (!signal.aborted) {
      const release = inbox.trySlot(this.count());
      if (release) {
        return () => {
          release();
          this.sleepers.wake();
        };
      }
      await this.sleepers.pause();
    }
    return undefined;
  }
}
