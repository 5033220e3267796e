import { asFailure, Failure } from '../../model/errors.ts';
import { type ClaimedTurn, hasWork, type Inbox, type Item, type Outcome } from '../../model/inbox.ts';
import { isTranslating, t } from '../../model/language.ts';
import { SECOND } from '../../model/time.ts';
import { queuePolicy } from '../../rules/queue.ts';
import { type HeldLock, LockLost } from '../../storage/write/held-locks.ts';
import type { InboxFile } from '../../storage/write/inbox-file.ts';
import { LOCKED } from '../../storage/write/lock.ts';
import { SessionFiles } from '../sessions/session-files.ts';
import type { Writer } from '../sessions/writer.ts';
import { errorOf, failedOutcome } from '../turn/outcome.ts';
import { type Lane, Run } from '../turn/run.ts';
import { Debounce } from './debounce.ts';
import { channelOf, claimNext, finishTurn, itemsOf } from './queueing.ts';
import { POLL_MS, QUEUED_POLL_MS, Sleepers } from './sleepers.ts';
import { Slots } from './slots.ts';

const STILL_ACCEPTED = t`What was accepted stays in the inbox, and runs at the next send.`;
const LOCKED_RETRY_MS = 5 * SECOND;
const MOST_POLLS_A_SECOND = 100;

type IsOver = (state: Inbox) => boolean;

/** Runs the sessions whose lease this process can get: one turn at a time each, until their inboxes are empty. */
export class Lanes {
  /** A process that is here for one answer runs only what stands before that answer. */
  isVisiting = false;
  private readonly held = new Map<string, { key: string; draining: Promise<void> }>();
  /** Inboxes that this process could not work on. They are left alone until something new arrives. */
  private readonly failures = new Map<string, Failure>();
  private readonly waits = new Map<IsOver, string>();
  private readonly sleepers = new Sleepers();
  private readonly slots: Slots;
  private readonly runs = new Map<string, Run>();
  private isClosing = false;

  constructor(
    readonly writer: Writer,
    private readonly runTurn: (run: Run) => Promise<Outcome>,
    private readonly onChange: () => void,
  ) {
    this.slots = new Slots(writer);
  }

  keys(): string[] {
    return [...this.held.values()].map(({ key }) => key);
  }

  /** Whether this process could start on the inbox, as far as it alone can tell. */
  isOpenTo(file: string): boolean {
    return !this.isClosing && !this.held.has(file) && !this.failures.has(file);
  }

  async update<T>(inbox: InboxFile, change: (state: Inbox) => T): Promise<T> {
    const [result, isStopped] = await inbox.update((state) => [change(state), state.turn?.stop] as const);
    if (isStopped) this.runs.get(inbox.file)?.stop.abort();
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
    if (!this.isOpenTo(inbox.file)) return;
    const state = inbox.read();
    const lease = this.isToRun(inbox, state) ? inbox.tryLease(state) : undefined;
    if (!lease) return;
    const draining = this.runAll(inbox, lease)
      .finally(() => {
        this.held.delete(inbox.file);
        lease();
      })
      // What arrived just before the release found the lease taken, and so is still this process's to run.
      .then(() => this.drain(inbox))
      .catch((error) => this.noteFailure(inbox, asFailure(error)))
      .finally(() => this.changed(inbox));
    this.held.set(inbox.file, { key: inbox.session.key, draining });
  }

  /** Waits until `isOver`, taking over if the process that runs the session dies. False if the wait was given up. */
  async until(inbox: InboxFile, isOver: IsOver, signal?: AbortSignal): Promise<boolean> {
    this.waits.set(isOver, inbox.file);
    try {
      for (;;) {
        const version = inbox.version();
        const failure = this.failures.get(inbox.file);
        if (failure) throw errorOf(failedOutcome(failure, STILL_ACCEPTED).error);
        if (isOver(inbox.read())) return true;
        if (signal?.aborted || (this.isClosing && this.held.size === 0)) return false;
        this.drain(inbox);
        // The process that runs the session wakes itself.
        const isRunHere = (): boolean => this.held.has(inbox.file) && !signal;
        let wasWoken: boolean;
        do wasWoken = await this.sleepers.pause(inbox.file, isRunHere() ? QUEUED_POLL_MS : this.pollMs());
        while (!wasWoken && isRunHere() && inbox.version() === version);
      }
    } finally {
      this.waits.delete(isOver);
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
      return (isTranslating() && found?.translated) || found?.outcome;
    });
    if (outcome?.error) throw errorOf(outcome.error);
    if (outcome || !isOver) return outcome ?? { status: 'accepted', note: t`Accepted, and not finished yet.` };
    throw new Failure(
      'inbox-lost',
      t`${inbox.file} was removed or damaged while the message waited.`,
      t`Send it again.`,
    );
  }

  /** With `abort`, running turns stop and the rest stays in the inbox. */
  async close(mode: 'finish' | 'abort'): Promise<void> {
    this.isClosing ||= mode === 'abort';
    if (this.isClosing) for (const { stop } of this.runs.values()) stop.abort();
    while (this.held.size > 0) await Promise.all([...this.held.values()].map(({ draining }) => draining));
  }

  /** A restarted adapter may wait on hundreds of sessions that its last engine is still finishing. */
  private pollMs(): number {
    return Math.max(POLL_MS, (this.waits.size / MOST_POLLS_A_SECOND) * SECOND);
  }

  private isToRun({ file }: InboxFile, state: Inbox): boolean {
    if (this.isClosing || !hasWork(state)) return false;
    return !this.isVisiting || [...this.waits].some(([isOver, awaited]) => awaited === file && !isOver(state));
  }

  private noteFailure({ file }: InboxFile, failure: Failure): void {
    // Another process has carried on in this one's place, and will leave the outcome.
    if (failure instanceof LockLost) return;
    this.failures.set(file, failure);
    if (failure.code === LOCKED) setTimeout(() => this.failures.delete(file), LOCKED_RETRY_MS).unref();
  }

  private async runAll(inbox: InboxFile, lease: HeldLock): Promise<void> {
    const fence = (): void => {
      if (!lease.isHeld()) throw new LockLost(t`The lease of ${inbox.session.key}`);
    };
    const lane: Lane = {
      inbox,
      lease,
      files: () => new SessionFiles(this.writer, inbox.session, fence),
      update: (change) =>
        this.update(inbox, (state) => {
          fence();
          return change(state);
        }),
    };
    const debounce = new Debounce();
    for (let state = inbox.read(); this.isToRun(inbox, state); state = inbox.read()) {
      if (state.turn) await this.runOne(lane, state.turn);
      else if (debounce.holds(state)) await this.sleepers.pause(inbox.file);
      else await this.claim(lane, state.waiting[0]);
    }
  }

  private async claim(lane: Lane, next: Item | undefined): Promise<void> {
    const files = lane.files();
    const { config, profile } = files.installation;
    const channel = channelOf(next);
    const { mode } = queuePolicy({ key: files.key, row: await files.row(), channel }, config.settings, profile);
    await lane.update((state) => claimNext(state, mode));
  }

  private async runOne(lane: Lane, turn: ClaimedTurn): Promise<void> {
    const run = new Run(lane, turn, this.slots);
    this.runs.set(lane.inbox.file, run);
    try {
      await run.enter();
      if (this.isClosing) return;
      await run.start();
      const outcome = await this.runTurn(run);
      await lane.update((state) => finishTurn(state, outcome, outcome.status === 'aborted' && !state.turn?.stop));
    } catch (error) {
      if (asFailure(error).code === LOCKED) await run.takeBackStart();
      throw error;
    } finally {
      this.runs.delete(lane.inbox.file);
      run.leave();
    }
  }

  private changed({ file }: InboxFile): void {
    this.sleepers.wake(file);
    this.onChange();
  }
}
