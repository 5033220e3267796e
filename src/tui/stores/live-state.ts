import { isDeepStrictEqual } from 'node:util';
import type { Access } from '../../control/access.ts';
import type { ControlEvent } from '../../control/backend.ts';
import type { Controller } from '../../control/controller.ts';
import type { Catalog } from '../../inspect/catalog.ts';
import { readActivity } from '../../inspect/queue/activity.ts';
import { coalesced, Observable } from '../../model/observable.ts';
import type { ActivityReport } from '../../model/queue.ts';
import type { Transcript, Unsubscribe } from '../../model/source.ts';
import { type Clock, MINUTE, SECOND } from '../../model/time.ts';

const BUSY_POLL_MS = 250;
const IDLE_POLL_MS = SECOND;
const GATEWAY_POLL_MS = 2 * SECOND;
/** Holding j down should not open a watcher for every row that it passes. */
const WATCH_DELAY_MS = 100;
/** A reply arrives in many small pieces, which are gathered for this long. */
const REPLY_BATCH_MS = 30;
/** While nothing counts in seconds, ages and countdowns move on only once in so many. */
const SECONDS_AT_REST = 15;

/** What moves by itself: the selected transcript, the queue, streaming replies, the write route and the clock. */
export class LiveState extends Observable {
  /** Grows whenever the selected session's transcript may have changed. */
  transcriptVersion = 0;
  /** Grows whenever an age or a countdown may have. */
  ticks = 0;
  activity: ActivityReport = { observable: false, sessions: [] };
  access: Access;
  /** Replies that are still arriving, by session key. */
  readonly replies = new Map<string, string>();
  /** Set between `start` and its end. */
  private onError?: (error: unknown) => void;
  private pollTimer?: NodeJS.Timeout;
  private replyTimer?: NodeJS.Timeout;
  private gatewayCheckedAt = -Infinity;

  constructor(
    private readonly catalog: Catalog,
    private readonly controller: Controller,
    private readonly now: Clock,
  ) {
    super();
    this.access = controller.access();
  }

  start(onError: (error: unknown) => void): Unsubscribe {
    this.onError = onError;
    const stops = [
      this.catalog.subscribe(() => this.transcriptChanged()),
      this.controller.subscribe((event) => this.hear(event)),
    ];
    let seconds = 0;
    const ticker = setInterval(() => {
      if (++seconds % SECONDS_AT_REST !== 0 && !this.countsSeconds) return;
      this.ticks++;
      this.changed();
    }, SECOND);
    void this.poll();
    return () => {
      this.onError = undefined;
      for (const stop of stops) stop();
      for (const timer of [ticker, this.pollTimer, this.replyTimer]) clearTimeout(timer);
    };
  }

  watch(transcript: Transcript): Unsubscribe {
    let unwatch: Unsubscribe | undefined;
    const size = transcript.size();
    const timer = setTimeout(() => {
      unwatch = transcript.watch(() => this.transcriptChanged());
      if (transcript.size() !== size) this.transcriptChanged();
    }, WATCH_DELAY_MS);
    return () => {
      clearTimeout(timer);
      unwatch?.();
    };
  }

  /** After a write of our own, without waiting for the watchers. */
  async catchUp(): Promise<void> {
    await this.catalog.refresh();
    this.transcriptChanged();
    await this.poll();
  }

  private get isBusy(): boolean {
    const { sessions, staleSince } = this.activity;
    return staleSince === undefined && sessions.some(({ running, drainsAt }) => running || drainsAt !== undefined);
  }

  private get countsSeconds(): boolean {
    return (
      this.isBusy ||
      this.now() - (this.activity.staleSince ?? -Infinity) < MINUTE + 2 * SECOND ||
      this.now() - (this.catalog.installation.sessions[0]?.row.updatedAt ?? 0) < MINUTE + 2 * SECOND
    );
  }

  private hear(event: ControlEvent): void {
    if (event.type !== 'reply') return void this.poll();
    if (event.text === '') this.replies.delete(event.sessionKey);
    else this.replies.set(event.sessionKey, event.text);
    this.replyTimer ??= setTimeout(() => {
      this.replyTimer = undefined;
      this.changed();
    }, REPLY_BATCH_MS);
  }

  private transcriptChanged(): void {
    this.transcriptVersion++;
    this.changed();
  }

  private readonly poll = coalesced(async () => {
    clearTimeout(this.pollTimer);
    if (!this.onError) return;
    await this.readActivity().catch(this.onError);
    if (this.onError !== undefined) this.pollTimer = setTimeout(this.poll, this.isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
  });

  private async readActivity(): Promise<void> {
    if (performance.now() - this.gatewayCheckedAt >= GATEWAY_POLL_MS) {
      this.gatewayCheckedAt = performance.now();
      await this.controller.refresh();
    }
    const activity = await readActivity(this.catalog.installation, await this.controller.liveActivity());
    const access = this.controller.access();
    if (!isDeepStrictEqual(activity, this.activity)) this.activity = activity;
    if (!isDeepStrictEqual(access, this.access)) this.access = access;
    this.changed();
  }
}
