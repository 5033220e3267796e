import type { Entry } from '../model/entry.ts';
import { asFailure, Failure } from '../model/errors.ts';
import { hasWork, type Inbox, type Item, isMessage, type Outcome, type Turn } from '../model/inbox.ts';
import type { Row } from '../model/session.ts';
import { maxConcurrent, queuePolicy } from '../rules/queue.ts';
import type { InboxFile } from '../storage/write/inbox-file.ts';
import type { Release } from '../storage/write/lock.ts';
import { errorOf, failedOutcome } from './outcome.ts';
import { channelOf, claimNext, finishTurn, itemsOf, steering, takeSteering } from './queueing.ts';
import { SessionFiles } from './session-files.ts';
import { POLL_MS, Sleepers } from './sleepers.ts';
import { Slots } from './slots.ts';
import type { Writer } from './writer.ts';

const STILL_ACCEPTED = 'What was accepted stays in the inbox, and runs at the next send.';

/** What a turn gets from the lane that runs it. */
export interface Run {
  files: SessionFiles;
  turn: Turn;
  signal: AbortSignal;
  /** Records where the turn starts in the row's transcript. Returns what it had written there, if it was cut short. */
  begin(row: Row): Promise<Entry[]>;
  takeSteering(answered?: Outcome): Promise<Item[]>;
  /** Gives up the turn's place under the global cap while it waits for another turn. */
  whileWaiting<T>(wait: () => Promise<T>): Promise<T>;
}

/** Runs the sessions whose lease this process can get: one turn at a time each, until their inboxes are empty. */
export class Lanes {
  private readonly held = new Map<string, { key: string; draining: Promise<void> }>();
  /** Inboxes that this process could not work on. They are left alone until something new arrives. */
  private readonly failures = new Map<string, Failure>();
  private readonly sleepers = new Sleepers();
  private readonly slots = new Slots(() => maxConcurrent(this.writer.installation().config.settings));
  private readonly stops = new Set<AbortController>();
  private isClosing = false;

  constructor(
    private readonly writer: Writer,
    private readonly runTurn: (run: Run) => Promise<Outcome>,
    private readonly onChange: () => void,
  ) {}

  keys(): string[] {
    return [...this.held.values()].map(({ key }) => key);
  }

  isRunning(file: string): boolean {
    return this.held.has(file);
  }

  async update<T>(inbox: InboxFile, change: (state: Inbox) => T): Promise<T> {
    const result = await inbox.update(change);
    this.changed(inbox);
    return result;
  }

  /** Like `drain`, even if the last attempt failed. */
  retry(inbox: InboxFile): void {
    this.failures.delete(inbox.file);
    this.drain(inbox);
  }

  /** Starts on the inbox, unless it is empty or another process has it. */
  drain(inbox: InboxFile): void {
    if (this.isClosing || this.failures.has(inbox.file)) return;
    const release = hasWork(inbox.read()) && !inbox.isLeased() ? inbox.tryLease() : undefined;
    if (!release) return;
    const draining = this.runAll(inbox)
      .finally(release)
      // What arrived just before the release found the lease taken, and so is still this process's to run.
      .then(() => this.drain(inbox))
      .catch((error) => void this.failures.set(inbox.file, asFailure(error)))
      .finally(() => {
        if (this.held.get(inbox.file)?.draining === draining) this.held.delete(inbox.file);
        this.changed(inbox);
      });
    this.held.set(inbox.file, { key: inbox.session.key, draining });
  }

  /** Waits until `isOver`, taking over if the process that runs the session dies. False if the wait was given up. */
  async until(inbox: InboxFile, isOver: (state: Inbox) => boolean, signal?: AbortSignal): Promise<boolean> {
    for (;;) {
      const failure = this.failures.get(inbox.file);
      if (failure) throw errorOf(failedOutcome(failure, STILL_ACCEPTED).error);
      if (isOver(inbox.read())) return true;
      if (signal?.aborted || (this.isClosing && this.held.size === 0)) return false;
      if (!this.held.has(inbox.file)) this.drain(inbox);
      await this.sleepers.pause(inbox.file);
    }
  }

  async outcomeOf(inbox: InboxFile, id: string, signal?: AbortSignal): Promise<Outcome> {
    const isOver = await this.until(
      inbox,
      (state) => !itemsOf(state).some((item) => item.id === id && item.awaitedBy),
      signal,
    );
    const outcome = await inbox.update((state) => {
      for (const item of itemsOf(state)) if (item.id === id) item.awaitedBy = undefined;
      const found = state.outcomes.find((one) => one.id === id);
      state.outcomes = state.outcomes.filter((one) => one !== found);
      return found?.outcome;
    });
    if (outcome?.error) throw errorOf(outcome.error);
    if (outcome || !isOver) return outcome ?? { status: 'accepted', note: 'Accepted, and not finished yet.' };
    throw new Failure('inbox-lost', `${inbox.file} was removed or damaged while the message waited.`, 'Send it again.');
  }

  /** With `abort`, running turns stop and the rest stays in the inbox. */
  async close(mode: 'finish' | 'abort'): Promise<void> {
    this.isClosing ||= mode === 'abort';
    if (this.isClosing) for (const stop of this.stops) stop.abort();
    while (this.held.size > 0) await Promise.all([...this.held.values()].map(({ draining }) => draining));
  }

  private async runAll(inbox: InboxFile): Promise<void> {
    for (let state = inbox.read(); hasWork(state) && !this.isClosing; state = inbox.read()) {
      const [next] = state.waiting;
      if (state.turn) await this.runOne(inbox, state.turn);
      else if (next && isMessage(next) && (state.drainsAt ?? 0) > Date.now()) await this.sleepers.pause(inbox.file);
      else await this.claim(inbox, next);
    }
  }

  private async claim(inbox: InboxFile, next: Item | undefined): Promise<void> {
    const files = new SessionFiles(this.writer, inbox.session);
    const { config, profile } = files.installation;
    const channel = channelOf(next);
    const { mode } = queuePolicy({ key: files.key, row: await files.row(), channel }, config.settings, profile);
    await this.update(inbox, (state) => claimNext(state, mode));
  }

  private async runOne(inbox: InboxFile, turn: Turn): Promise<void> {
    const stop = new AbortController();
    this.stops.add(stop);
    const watcher = setInterval(() => this.isStopped(inbox) && stop.abort(), POLL_MS);
    if (turn.stop) stop.abort();
    const change = (fields: Partial<Turn>): Promise<void> =>
      this.update(inbox, (state) => void Object.assign(state.turn ?? {}, fields));
    let releaseSlot: Release | undefined;
    try {
      if (['message', 'compact'].includes(turn.items[0].kind)) releaseSlot = await this.slots.take(inbox, stop.signal);
      if (this.isClosing) return;
      await change({ startedAt: Date.now(), starts: (turn.starts ?? 0) + 1 });
      const files = new SessionFiles(this.writer, inbox.session);
      const outcome = await this.runTurn({
        files,
        turn,
        signal: stop.signal,
        begin: async (row) => {
          if (turn.start && turn.start.sessionId === row.sessionId) return files.entriesFrom(row, turn.start.offset);
          await change({ start: { sessionId: row.sessionId, offset: files.transcript(row).size() ?? 0 } });
          return [];
        },
        takeSteering: async (answered) =>
          steering(inbox.read()).length > 0 ? this.update(inbox, (state) => takeSteering(state, answered)) : [],
        whileWaiting: async (wait) => {
          releaseSlot?.();
          releaseSlot = undefined;
          try {
            return await wait();
          } finally {
            releaseSlot = await this.slots.take(inbox, stop.signal);
          }
        },
      });
      await this.update(inbox, (state) => finishTurn(state, outcome));
    } finally {
      clearInterval(watcher);
      this.stops.delete(stop);
      releaseSlot?.();
    }
  }

  /** An inbox that is gone or cannot be read stops the turn too, whose next write then names the cause. */
  private isStopped(inbox: InboxFile): boolean {
    try {
      const { turn } = inbox.read();
      return turn === undefined || turn.stop === true;
    } catch {
      return true;
    }
  }

  private changed({ file }: InboxFile): void {
    this.sleepers.wake(file);
    this.onChange();
  }
}
