import { setTimeout as sleep } from 'node:timers/promises';
import type { Entry } from '../../model/entry.ts';
import type { ClaimedTurn, Inbox, Item, Outcome } from '../../model/inbox.ts';
import type { Row } from '../../model/session.ts';
import type { HeldLock } from '../../storage/write/held-locks.ts';
import type { InboxFile } from '../../storage/write/inbox-file.ts';
import type { Release } from '../../storage/write/lock.ts';
import { steering, takeSteering } from '../queue/queueing.ts';
import { POLL_MS, QUEUED_POLL_MS } from '../queue/sleepers.ts';
import type { Slots } from '../queue/slots.ts';
import type { SessionFiles } from '../sessions/session-files.ts';

/** A session whose lease this process holds. Once the lease is lost, every write through here throws. */
export interface Lane {
  inbox: InboxFile;
  lease: HeldLock;
  files(): SessionFiles;
  update<T>(change: (state: Inbox) => T): Promise<T>;
}

/** One turn in its lane: its place under the global cap, its record in the inbox, and its signal to stop. */
export class Run {
  readonly stop = new AbortController();
  readonly signal: AbortSignal = this.stop.signal;
  private openedFiles?: SessionFiles;
  private releaseSlot?: Release;
  private seenVersion?: string;
  private watcher?: NodeJS.Timeout;

  constructor(
    private readonly lane: Lane,
    readonly turn: ClaimedTurn,
    private readonly slots: Slots,
  ) {
    if (turn.stop) this.stop.abort();
  }

  /** Under the config as it is when the turn starts, however long it waited. */
  get files(): SessionFiles {
    this.openedFiles ??= this.lane.files();
    return this.openedFiles;
  }

  /** Waits for a place, if the turn may call a model. */
  async enter(): Promise<void> {
    const { items } = this.turn;
    this.watchEvery(QUEUED_POLL_MS);
    const isOperators = items.some(({ origin }) => origin.kind === 'operator');
    if (['message', 'compact'].includes(items[0].kind))
      this.releaseSlot = await this.slots.take(this.signal, isOperators);
    this.watchEvery(POLL_MS);
  }

  start(): Promise<void> {
    return this.record({ startedAt: Date.now(), starts: (this.turn.starts ?? 0) + 1, question: undefined });
  }

  /** For a turn that was kept from running through no fault of its own. */
  takeBackStart(): Promise<void> {
    return this.record({ starts: this.turn.starts });
  }

  leave(): void {
    clearInterval(this.watcher);
    this.releaseSlot?.();
  }

  /** Records where the turn starts in the row's transcript. Returns what it had written there, if it was cut short. */
  async begin(row: Row): Promise<Entry[]> {
    const { start } = this.turn;
    if (start && start.sessionId === row.sessionId) return this.files.entriesFrom(row, start.offset);
    await this.record({ start: { sessionId: row.sessionId, offset: this.files.transcript(row).size() ?? 0 } });
    return [];
  }

  async takeSteering(answered?: Outcome): Promise<Item[]> {
    const { inbox, update } = this.lane;
    return steering(inbox.read()).length > 0 ? update((state) => takeSteering(state, answered)) : [];
  }

  /** Shows the question in the inbox until it is answered there. Undefined if `signal` comes first. */
  async ask(question: ClaimedTurn['question'], signal: AbortSignal): Promise<boolean | undefined> {
    const answer = (): boolean | undefined => this.lane.inbox.read().turn?.question?.isAllowed;
    await this.record({ question });
    while (!signal.aborted && answer() === undefined) await sleep(POLL_MS);
    // Under the lock, so that nobody is told that an answer counted when it did not.
    return this.lane.update(({ turn }) => {
      const isAllowed = turn?.question?.isAllowed;
      if (turn) turn.question = undefined;
      return isAllowed;
    });
  }

  /** Gives up the turn's place while it waits for another turn. */
  async whileWaiting<T>(wait: () => Promise<T>): Promise<T> {
    this.releaseSlot?.();
    this.releaseSlot = undefined;
    try {
      return await wait();
    } finally {
      await this.enter();
    }
  }

  private watchEvery(ms: number): void {
    clearInterval(this.watcher);
    this.watcher = setInterval(() => this.isStopped() && this.stop.abort(), ms);
  }

  private record(fields: Partial<ClaimedTurn>): Promise<void> {
    return this.lane.update((state) => void Object.assign(state.turn ?? {}, fields));
  }

  /** An inbox that is gone or cannot be read stops the turn too, whose next write then names the cause. */
  private isStopped(): boolean {
    const { inbox, lease } = this.lane;
    const version = inbox.version();
    if (version === this.seenVersion) return false;
    this.seenVersion = version;
    try {
      const { turn } = inbox.read();
      return turn === undefined || turn.stop === true || !lease.isHeld();
    } catch {
      return true;
    }
  }
}
