import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import {
  type Dropped,
  hasWork,
  type Inbox,
  inboxSchema,
  type Outcome,
  outcomeInEnglish,
  outcomeSchema,
} from '../../model/inbox.ts';
import { parseJsonLine } from '../../model/json.ts';
import { inEnglish } from '../../model/language.ts';
import { unlessMissing } from '../../model/paths.ts';
import { DAY } from '../../model/time.ts';
import { fileVersion } from '../files.ts';
import { inboxDirectory, leaseOf, readInbox, readLease } from '../inbox.ts';
import { isAlive, mayBeAlive, ownPidSpace } from '../processes.ts';
import { appendLines, assertStillThere, makeDirectory, setAside, writeAtomically } from './files.ts';
import type { HeldLock } from './held-locks.ts';
import { tryLock, withLock } from './lock.ts';
import { toJsonl } from './transcript.ts';

/** For a waiting process that cannot be seen from here, or whose pid another has got. */
const OUTCOME_KEPT_MS = DAY;
const REPLY_FILE_BYTES = 2 ** 20;

const rememberedSchema = z.object({ messageIds: z.array(z.string()), ...outcomeSchema.shape });

/** One session's inbox, shared by every process. Each change replaces the whole file, so a crash leaves no half. */
export class InboxFile {
  readonly file: string;
  /** Where the inbox rests while it holds nothing but message ids and counts. */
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
    return typeof inbox === 'object'
      ? inbox
      : inboxSchema.parse({ key: this.session.key, agentId: this.session.agentId });
  }

  /** `change` edits the inbox in place. */
  async update<T>(change: (inbox: Inbox) => T): Promise<T> {
    assertStillThere(this.stateDir);
    return withLock(this.file, () => {
      const stored = readInbox(this.file);
      if (stored === 'damaged') setAside(this.file);
      const inbox = typeof stored === 'object' ? stored : this.read();
      const result = change(inbox);
      this.keep(inbox.justDropped ?? []);
      inbox.justDropped = undefined;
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

  /** Keeps the reply to messages with an id, for when one comes again. Only the latest are kept, and not through a power cut. */
  async rememberReply(messageIds: readonly string[], outcome: Outcome): Promise<void> {
    const [older, newer] = this.replyFiles();
    await withLock(newer, () => {
      if ((fs.statSync(newer, { throwIfNoEntry: false })?.size ?? 0) > REPLY_FILE_BYTES) fs.renameSync(newer, older);
      appendLines(newer, `${JSON.stringify({ messageIds, ...outcomeInEnglish(outcome) })}\n`, {
        create: true,
        durable: false,
      });
    });
  }

  replyTo(messageId: string): Outcome | undefined {
    const lines = this.replyFiles().flatMap(
      (file) => unlessMissing(() => fs.readFileSync(file, 'utf8').split('\n')) ?? [],
    );
    for (const line of lines.filter((one) => one.includes(JSON.stringify(messageId))).reverse()) {
      const remembered = parseJsonLine(rememberedSchema, line);
      if (remembered?.messageIds.includes(messageId)) return outcomeSchema.parse(remembered);
    }
    return undefined;
  }

  /** Comes before the inbox is written without them, so that what was accepted is always in one file or the other. */
  private keep(dropped: readonly Dropped[]): void {
    if (dropped.length === 0) return;
    const file = path.join(inboxDirectory(this.stateDir), 'dropped', `${path.parse(this.file).name}.jsonl`);
    const records = dropped.map(({ item: { id, text, images, origin, messageId, acceptedAt }, note }) => ({
      ...{ sessionKey: this.session.key, droppedAt: Date.now(), why: inEnglish(note) },
      ...{ id, messageId, acceptedAt, origin, text, images },
    }));
    makeDirectory(path.dirname(file));
    appendLines(file, toJsonl(records), { create: true });
  }

  private replyFiles(): [older: string, newer: string] {
    return [`${this.idleFile}.replies.1`, `${this.idleFile}.replies`];
  }

  private rest({ key, agentId, seen, tasks }: Inbox): void {
    if (seen.length > 0 || tasks) writeAtomically(this.idleFile, JSON.stringify({ key, agentId, seen, tasks }));
    else fs.rmSync(this.idleFile, { force: true });
    fs.rmSync(this.file, { force: true });
  }
}
