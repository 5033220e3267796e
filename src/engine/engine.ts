import { setTimeout as sleep } from 'node:timers/promises';
import { asFailure } from '../model/errors.ts';
import { hasWork, isMessage, type Outcome } from '../model/inbox.ts';
import { counted } from '../model/numbers.ts';
import { queuePolicy } from '../rules/queue.ts';
import { inboxFiles, isSuspended, readInbox, readLease } from '../storage/inbox.ts';
import { ownPidSpace } from '../storage/processes.ts';
import { InboxFile } from '../storage/write/inbox-file.ts';
import { compactOnRequest } from './compaction/on-request.ts';
import type { Dispatcher, Submission } from './dispatcher.ts';
import type { Host } from './host.ts';
import { Lanes } from './lanes.ts';
import { createSession, endSession, resetSession } from './lifecycle.ts';
import { failedOutcome } from './outcome.ts';
import { admit, channelOf, cutIn, isRepeat, stopAll } from './queueing.ts';
import type { Run } from './run.ts';
import type { SessionFiles, SessionRef } from './session-files.ts';
import { POLL_MS } from './sleepers.ts';
import { answer } from './turn.ts';

const STEPS = { create: createSession, reset: resetSession, end: endSession };
export const DUPLICATE: Outcome = {
  status: 'duplicate',
  note: 'A message with this id came before, so it was not run again.',
};

/** Accepts work into the sessions' inboxes, and runs it. */
export class Engine implements Dispatcher {
  readonly lanes: Lanes;

  constructor(readonly host: Host) {
    this.lanes = new Lanes(host, (run) => this.run(run), host.onActivity);
  }

  inboxOf({ key, agentId }: SessionRef): InboxFile {
    return new InboxFile(this.host.installation().paths.stateDir, { key, agentId });
  }

  /** Once the inbox is written, the items run exactly once, whatever becomes of this process. */
  async submit(files: SessionFiles, submission: Submission): Promise<Outcome> {
    const { cutsIn, messageId, mode, signal } = submission;
    const { config, profile } = files.installation;
    const row = await files.row();
    const last = submission.items.length - 1;
    const items = submission.items.map((item, at) =>
      at === last && mode === 'wait' ? { ...item, awaitedBy: process.pid, awaitedIn: ownPidSpace() } : item,
    );
    const policy = queuePolicy({ key: files.key, row, channel: channelOf(items[last]) }, config.settings, profile);
    const inbox = await this.prepare(files);
    const taken = await this.lanes.update(inbox, (state) => {
      if (messageId !== undefined && isRepeat(state, messageId)) return undefined;
      const wasBusy = hasWork(state);
      if (cutsIn) cutIn(state, items);
      return { wasBusy, dropped: cutsIn ? [] : items.flatMap((item) => admit(state, item, policy)) };
    });
    submission.onAccepted?.();
    if (!taken) {
      files.log('message.duplicate', items[last]);
      return DUPLICATE;
    }
    for (const item of items.filter(isMessage)) {
      files.log('message.received', item, { chars: item.text.length, text: item.text });
      if (taken.wasBusy) files.log('message.queued', item, { mode: policy.mode });
    }
    for (const { item, note } of taken.dropped) files.log('message.dropped', item, { level: 'warn', message: note });

    this.lanes.retry(inbox);
    const id = items[last]?.id ?? '';
    if (mode === 'wait') return this.lanes.outcomeOf(inbox, id, signal);
    const refusal = taken.dropped.find(({ item }) => item.id === id)?.note;
    return refusal
      ? { status: 'dropped', note: refusal }
      : { status: 'accepted', note: taken.wasBusy ? 'Queued.' : 'Accepted.' };
  }

  /** Whether this id came before, for a message that never enters the inbox. */
  async hasSeen(files: SessionFiles, messageId: string): Promise<boolean> {
    return (await this.prepare(files)).update((state) => isRepeat(state, messageId));
  }

  /** Aborts the running turn, in whichever process it runs, and drops the messages that wait. */
  async stop(files: SessionFiles): Promise<Outcome> {
    const inbox = this.inboxOf(files);
    if (!hasWork(inbox.read())) return { status: 'unchanged', note: 'Nothing was running.' };
    const lease = readLease(inbox.file);
    const [running, dropped] = await this.lanes.update(
      inbox,
      (state) => [state.turn?.items[0].id, stopAll(state)] as const,
    );
    for (const { item, note } of dropped) files.log('message.dropped', item, { level: 'warn', message: note });
    this.lanes.retry(inbox);
    await this.lanes.until(inbox, ({ turn }) => turn === undefined || turn.items[0].id !== running);
    const lost = dropped.length > 0 ? `, and dropped ${counted(dropped.length, 'waiting message')}` : '';
    const holder = isSuspended(lease) ? ` The turn was taken from process ${lease?.pid}, which is suspended.` : '';
    return { status: 'aborted', note: `Stopped${lost}.${holder}` };
  }

  /** Takes up whatever was accepted and has no process running it. */
  resume(): void {
    for (const inbox of this.unattended()) this.lanes.drain(inbox);
  }

  /** Whether there is work that no process runs or waits for. */
  hasOrphans(): boolean {
    return this.unattended().some((inbox) => inbox.isOrphaned());
  }

  /** Runs everything, waiting out the leases of processes that have fallen silent. */
  async finishAll(): Promise<void> {
    for (;;) {
      this.resume();
      await this.lanes.close('finish');
      if (!this.hasOrphans()) return;
      await sleep(10 * POLL_MS);
    }
  }

  private unattended(): InboxFile[] {
    return inboxFiles(this.host.installation().paths.stateDir).flatMap((file) => {
      const inbox = this.lanes.isOpenTo(file) ? readInbox(file) : undefined;
      return typeof inbox === 'object' ? this.inboxOf(inbox) : [];
    });
  }

  private async prepare(files: SessionFiles): Promise<InboxFile> {
    const inbox = this.inboxOf(files);
    await files.prepare();
    inbox.makeDirectories();
    return inbox;
  }

  /** What throws stays in the inbox, and is tried again at the next write. */
  private async run(run: Run): Promise<Outcome> {
    const [item] = run.turn.items;
    if (item.kind === 'message') return answer(run, this);
    if (item.kind === 'compact') return compactOnRequest(run, this.host);
    try {
      return await STEPS[item.kind](run.files, item);
    } catch (error) {
      // Nothing has changed. Someone who hears of the failure would not expect it to happen later after all.
      if (item.awaitedBy === undefined) throw error;
      return failedOutcome(asFailure(error), 'Nothing was changed.');
    }
  }
}
