import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { namesIn } from '../files.ts';
import { inboxDirectory } from '../inbox.ts';
import { readLock } from '../locks.ts';
import { makeDirectory } from './files.ts';
import { isAbandoned, type Release, tryLock } from './lock.ts';

/** One process's wish for a place to run a turn in. Processes are served in turn, however much work each has. */
export class SlotRequest {
  private readonly directory: string;
  private readonly waitingRoom: string;
  private readonly name = `${Date.now()}-${randomUUID()}`;
  private ticket?: Release;

  constructor(private readonly stateDir: string) {
    this.directory = inboxDirectory(stateDir);
    this.waitingRoom = path.join(this.directory, 'waiting');
  }

  /** One of `count` places, if one is free and no other process asked earlier. */
  tryTake(count: number): Release | undefined {
    const isFirst = namesIn(this.waitingRoom).every((name) => !this.isAhead(name));
    for (let slot = 0; isFirst && slot < count; slot++) {
      const release = tryLock(path.join(this.directory, `slot-${slot}`), 'once-stopped');
      if (release) return release;
    }
    if (this.ticket) return undefined;
    makeDirectory(this.stateDir, this.waitingRoom);
    this.ticket = tryLock(path.join(this.waitingRoom, this.name));
    return undefined;
  }

  withdraw(): void {
    this.ticket?.();
  }

  private isAhead(name: string): boolean {
    if (this.ticket && name >= this.name) return false;
    const lock = readLock(path.join(this.waitingRoom, name));
    if (!lock || !isAbandoned(lock, 'once-silent')) return lock?.ownerAlive === true && !lock.isStopped;
    fs.rmSync(lock.file, { force: true });
    return false;
  }
}
