import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { hasWork, type Inbox, inboxSchema } from '../../model/inbox.ts';
import { inboxDirectory, isLeased, leaseOf, readInbox } from '../inbox.ts';
import { isAlive } from '../processes.ts';
import { assertStillThere, makeDirectory, setAside, writeAtomically } from './files.ts';
import { type Release, tryLock, withLock } from './lock.ts';

/** One session's inbox, shared by every process. Each change replaces the whole file, so a crash leaves no half. */
export class InboxFile {
  readonly file: string;
  /** Where the inbox rests while it holds nothing but message ids. */
  private readonly idleFile: string;

  constructor(
    private readonly stateDir: string,
    readonly session: { key: string; agentId: string },
  ) {
    const name = `${createHash('sha256').update(`${session.agentId}\n${session.key}`).digest('hex').slice(0, 32)}.json`;
    this.file = path.join(inboxDirectory(stateDir), name);
    this.idleFile = path.join(inboxDirectory(stateDir), 'idle', name);
  }

  makeDirectories(): void {
    makeDirectory(this.stateDir, path.dirname(this.idleFile));
  }

  read(): Inbox {
    const inbox = readInbox(this.file) ?? readInbox(this.idleFile);
    return typeof inbox === 'object' ? inbox : inboxSchema.parse(this.session);
  }

  /** `change` edits the inbox in place. */
  async update<T>(change: (inbox: Inbox) => T): Promise<T> {
    assertStillThere(this.stateDir);
    return withLock(this.file, () => {
      if (readInbox(this.file) === 'damaged') setAside(this.file);
      const inbox = this.read();
      const result = change(inbox);
      inbox.outcomes = inbox.outcomes.filter(({ pid }) => isAlive(pid));
      if (hasWork(inbox) || inbox.outcomes.length > 0) writeAtomically(this.file, JSON.stringify(inbox));
      else this.rest(inbox);
      return result;
    });
  }

  isLeased(): boolean {
    return isLeased(this.file);
  }

  tryLease(): Release | undefined {
    return tryLock(leaseOf(this.file));
  }

  /** One of `count` places to run a turn in, across all sessions and processes. */
  trySlot(count: number): Release | undefined {
    for (let slot = 0; slot < count; slot++) {
      const release = tryLock(path.join(path.dirname(this.file), `slot-${slot}`));
      if (release) return release;
    }
    return undefined;
  }

  private rest({ key, agentId, seen }: Inbox): void {
    if (seen.length > 0) writeAtomically(this.idleFile, JSON.stringify({ key, agentId, seen }));
    fs.rmSync(this.file, { force: true });
  }
}
