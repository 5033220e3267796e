import { setTimeout as sleep } from 'node:timers/promises';
import { asFailure } from '../model/errors.ts';
import { hasWork, type Inbox, type Item, isMessage, type Outcome } from '../model/inbox.ts';
import { t } from '../model/language.ts';
import { chatOfRow } from '../model/outbox.ts';
import { queuePolicy } from '../rules/queue.ts';
import { isAnothers } from '../rules/twins.ts';
import { inboxFiles, isAttended, readInbox, readLease } from '../storage/inbox.ts';
import { ownPidSpace } from '../storage/processes.ts';
import { InboxFile } from '../storage/write/inbox-file.ts';
import { compactOnRequest } from './compaction/on-request.ts';
import type { Host } from './host.ts';
import { type Dispatcher, KeyTaken, type Submission } from './queue/dispatcher.ts';
import { Lanes } from './queue/lanes.ts';
import { admit, channelOf, chatsIn, cutIn, isRepeat, itemsOf } from './queue/queueing.ts';
import { POLL_MS } from './queue/sleepers.ts';
import { stopDescendants } from './queue/stopping.ts';
import { createSession, endSession, findLostTranscript, resetSession } from './sessions/lifecycle.ts';
import type { SessionFiles, SessionRef } from './sessions/session-files.ts';
import { failedOutcome } from './turn/outcome.ts';
import { postReply, toldToChat } from './turn/replies.ts';
import type { Run } from './turn/run.ts';
import { answer } from './turn/turn.ts';

const STEPS = { create: createSession, reset: resetSession, end: endSession };

const repeatOf = (inbox: InboxFile, messageId: string): Outcome => ({
  ...inbox.replyTo(messageId),
  status: 'duplicate',
  note: t`A message with this id came before, so it was not run again.`,
});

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
    const { cutsIn, soleChat, mode, signal } = submission;
    const { config, profile } = files.installation;
    const row = await files.row();
    const last = submission.items.length - 1;
    const items = submission.items.map((item, at) =>
      at === last && mode === 'wait' ? { ...item, awaitedBy: process.pid, awaitedIn: ownPidSpace() } : item,
    );
    const messageId = items[last]?.messageId;
    const policy = queuePolicy({ key: files.key, row, channel: channelOf(items[last]) }, config.settings, profile);
    const inbox = await this.prepare(files);
    const taken = await this.lanes.update(inbox, (state) => {
      if (soleChat && isAnothers(files.key, chatOfRow(row) ?? chatsIn(state)[0], soleChat)) throw new KeyTaken();
      if (messageId !== undefined && isRepeat(state, messageId)) return undefined;
      const wasBusy = hasWork(state);
      if (cutsIn) cutIn(state, items);
      return { wasBusy, dropped: cutsIn ? [] : items.flatMap((item) => admit(state, item, policy)) };
    });
    submission.onAccepted?.();
    if (!taken) {
      files.log('message.duplicate', items[last]);
      this.lanes.retry(inbox);
      const isAnswered = (state: Inbox): boolean => !itemsOf(state).some((item) => item.messageId === messageId);
      const isOver = mode === 'wait' && (await this.lanes.until(inbox, isAnswered, signal));
      // The turn that it waited for has failed.
      if (isOver && !inbox.read().seen.includes(messageId ?? '')) return this.submit(files, submission);
      return repeatOf(inbox, messageId ?? '');
    }
    for (const item of items.filter(isMessage)) {
      files.log('message.received', item, { chars: item.text.length, text: item.text });
      if (taken.wasBusy) files.log('message.queued', item, { mode: policy.mode });
    }
    for (const { item, note } of taken.dropped) files.log('message.dropped', item, { level: 'warn', message: note });

    this.lanes.retry(inbox);
    const id = items[last]?.id ?? '';
    if (mode === 'wait') {
      const outcome = await this.lanes.outcomeOf(inbox, id, signal);
      if (cutsIn) await stopDescendants(this.lanes, files);
      return outcome;
    }
    const refusal = taken.dropped.find(({ item }) => item.id === id)?.note;
    return refusal
      ? { status: 'dropped', note: refusal }
      : { status: 'accepted', note: taken.wasBusy ? t`Queued.` : t`Accepted.` };
  }

  /** For a command that never enters the inbox: `obey` runs unless the item's id came before, and its reply goes out. */
  async answerAside(files: SessionFiles, item: Item, obey: () => Promise<Outcome>): Promise<Outcome> {
    const { messageId } = item;
    const inbox = item.origin.kind === 'chat' ? await this.prepare(files) : this.inboxOf(files);
    if (messageId !== undefined && (await inbox.update((state) => isRepeat(state, messageId))))
      return repeatOf(inbox, messageId);
    const outcome = await toldToChat(files, item, await obey());
    await postReply(files, inbox, [item], outcome);
    return outcome;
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
      const inbox = this.lanes.isOpenTo(file) && !isAttended(readLease(file)) ? readInbox(file) : undefined;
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
    const warning = await findLostTranscript(run.files, run.turn.items[0]);
    const outcome = await this.carryOut(run);
    if (outcome.error && warning) outcome.error.hint += `\n${warning}`;
    return warning ? { ...outcome, note: [warning, outcome.note].filter(Boolean).join(' ') } : outcome;
  }

  private async carryOut(run: Run): Promise<Outcome> {
    const [item] = run.turn.items;
    if (item.kind === 'message') return answer(run, this);
    const outcome = await toldToChat(run.files, item, await this.takeStep(run, item.kind));
    await postReply(run.files, this.inboxOf(run.files), [item], outcome);
    return outcome;
  }

  private async takeStep(run: Run, kind: Exclude<Item['kind'], 'message'>): Promise<Outcome> {
    if (kind === 'compact') return compactOnRequest(run, this.host);
    const [item] = run.turn.items;
    try {
      return await STEPS[kind](run.files, item);
    } catch (error) {
      // Nothing has changed. Someone who hears of the failure would not expect it to happen later after all.
      if (item.awaitedBy === undefined) throw error;
      return failedOutcome(asFailure(error), t`Nothing was changed.`);
    }
  }
}
