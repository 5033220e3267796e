import { maxConcurrent } from '../../rules/queue.ts';
import { assertStillThere } from '../../storage/write/files.ts';
import type { Release } from '../../storage/write/lock.ts';
import { SlotRequest } from '../../storage/write/slot-files.ts';
import type { Writer } from '../sessions/writer.ts';
import { Sleepers } from './sleepers.ts';

interface Asker {
  isUrgent: boolean;
  resolve(release: Release | undefined): void;
  reject(error: unknown): void;
}

/**
 * The places to run a turn in, which all processes share. This process's turns get them in the order they asked, the
 * operator's before the others.
 */
export class Slots {
  private readonly sleepers = new Sleepers();
  private line: Asker[] = [];
  private isServing = false;

  constructor(private readonly writer: Writer) {}

  /** A turn that is stopped gets none, and needs none: it only has its message to store. */
  take(signal: AbortSignal, isUrgent: boolean): Promise<Release | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    let giveUp = (): void => {};
    return new Promise<Release | undefined>((resolve, reject) => {
      const asker = { isUrgent, resolve, reject };
      giveUp = () => {
        this.line = this.line.filter((one) => one !== asker);
        this.sleepers.wake();
        resolve(undefined);
      };
      signal.addEventListener('abort', giveUp);
      this.line.splice(isUrgent ? this.line.findLastIndex((one) => one.isUrgent) + 1 : this.line.length, 0, asker);
      if (!this.isServing) void this.serve();
    }).finally(() => signal.removeEventListener('abort', giveUp));
  }

  private async serve(): Promise<void> {
    this.isServing = true;
    while (this.line.length > 0) await this.serveFirst().catch((error) => this.line.shift()?.reject(error));
    this.isServing = false;
  }

  private async serveFirst(): Promise<void> {
    const { stateDir } = this.writer.installation().paths;
    const request = new SlotRequest(stateDir);
    try {
      while (this.line.length > 0) {
        assertStillThere(stateDir);
        const release = request.tryTake(maxConcurrent(this.writer.installation().config.settings));
        if (release) {
          return this.line.shift()?.resolve(() => {
            release();
            this.sleepers.wake();
          });
        }
        await this.sleepers.pause();
      }
    } finally {
      request.withdraw();
    }
  }
}
