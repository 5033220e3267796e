import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { hasWork, type Inbox, inboxSchema } from '../../model/inbox.ts';
import { DAY } from '../../model/time.ts';
import { fileVersion } from '../files.ts';
import { inboxDirectory, leaseOf, readInbox, readLease } from '../inbox.ts';
import { isAlive, mayBeAlive, ownPidSpace } from '../processes.ts';
import { assertStillThere, makeDirectory, setAside, writeAtomically } from './files.ts';
import type { HeldLock } from './held-locks.ts';
import { tryLock, withLock } from './lock.ts';

/** For a waiting process that cannot be seen from here, or whose pid another has got. */
const OUTCOME_KEPT_MS = DAY;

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
      inbox.outcomes = inbox.outcomes.filter(
        ({ pid, pidSpace, at = Date.now() }) => Date.now() - at < OUTCOME_KEPT_MS && mayBeAlive(pid, pidSpace),
      );
      if (hasWork(inbox) || inbox.outcomes.length > 0) writeAtomically(this.file, JSON.stringify(inbox));
      else this.rest(inbox);
      return result;
    });
  }

  /** Changes with every write, and costs less than a read. */
  version(): string {
    return fileVersion(this.file);
  }

  /** A process that stands still loses the session. Someone who wants the turn stopped does not wait to be sure. */
  tryLease({ turn }: Inbox): HeldLock | undefined {
    return tryLock(leaseOf(this.file), turn?.stop ? 'once-stopped' : 'once-silent');
  }

  /** There is work, and no process that runs it or waits for all of it. */
  isOrphaned(): boolean {
    const [inbox, lease] = [this.read(), readLease(this.file)];
    const last = inbox.waiting.at(-1) ?? inbox.turn?.items.at(-1);
    if (!last || (lease?.ownerAlive && !lease.isSilent)) return false;
    return (
      lease !== undefined ||
      last.awaitedBy === undefined ||
      last.awaitedIn !== ownPidSpace() ||
      !isAlive(last.awaitedBy)
    );
  }

  private rest({ key, agentId, seen }: Inbox): void {
    if (seen.length > 0) writeAtomically(this.idleFile, JSON.stringify({ key, agentId, seen }));
    fs.rmSync(this.file, { force: true });
  }
}
