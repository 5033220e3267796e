import type { Controller } from '../../control/controller.ts';
import { readActivity } from '../../inspect/activity.ts';
import type { Catalog } from '../../inspect/catalog.ts';
import { coalesced, Observable } from '../../inspect/observable.ts';
import type { ActivityReport } from '../../model/queue.ts';
import { isSameSession, type Session } from '../../model/session.ts';
import type { Unsubscribe } from '../../model/source.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { transcriptOf } from '../../storage/installation.ts';

const BUSY_POLL_MS = 250;
const IDLE_POLL_MS = SECOND;
const GATEWAY_POLL_MS = 2 * SECOND;
/** Holding j down should not open a watcher for every row that it passes. */
const WATCH_DELAY_MS = 100;

/** The selection and everything that moves by itself: the list, the open transcript, the queue, streaming replies. */
export class LiveState extends Observable {
  session?: Session;
  transcriptVersion = 0;
  activity: ActivityReport = { observable: false, sessions: [] };
  /** Replies that are still arriving, by session key. */
  readonly replies = new Map<string, string>();
  private watched?: { name: string; stop: Unsubscribe };
  private stops: Unsubscribe[] = [];
  private pollTimer?: NodeJS.Timeout;
  private lastPoll = '';
  private gatewayCheckedAt = -Infinity;

  constructor(
    private readonly catalog: Catalog,
    private readonly controller: Controller,
    private readonly onError: (error: unknown) => void,
    initial?: Session,
  ) {
    super();
    this.session = initial ?? catalog.installation.sessions[0];
  }

  start(): void {
    this.catalog.start();
    this.stops = [
      this.catalog.subscribe(() => this.followSelection()),
      this.controller.subscribe((event) => {
        if (event.type === 'activity') return void this.poll();
        if (event.text === '') this.replies.delete(event.sessionKey);
        else this.replies.set(event.sessionKey, event.text);
        if (event.sessionKey === this.session?.key) this.changed();
      }),
    ];
    this.followSelection();
    void this.poll();
  }

  stop(): void {
    for (const stop of this.stops.splice(0)) stop();
    this.watched?.stop();
    clearTimeout(this.pollTimer);
    this.catalog.stop();
  }

  select(session: Session | undefined): void {
    if (session === this.session) return;
    this.session = session;
    this.watchTranscript();
    this.changed();
  }

  /** Whether an age or a countdown may be showing seconds. */
  countsSeconds(now: number): boolean {
    return this.isBusy || now - (this.catalog.installation.sessions[0]?.row.updatedAt ?? 0) < MINUTE + 2 * SECOND;
  }

  /** After a write of our own, without waiting for the watchers. */
  async catchUp(): Promise<void> {
    await this.catalog.refresh();
    this.transcriptChanged();
    await this.poll();
  }

  private get isBusy(): boolean {
    return this.activity.sessions.some(({ running, drainsAt }) => running || drainsAt !== undefined);
  }

  private followSelection(): void {
    const { sessions } = this.catalog.installation;
    const same = sessions.find((session) => isSameSession(session, this.session));
    // While a store cannot be read, the selection waits for its session to come back.
    const isUnreadable = this.catalog.installation.problems.some(({ file }) => file === this.session?.store);
    this.session = same ?? (isUnreadable ? this.session : sessions[0]);
    this.watchTranscript();
    this.transcriptChanged();
  }

  private transcriptChanged(): void {
    this.transcriptVersion++;
    this.changed();
  }

  private watchTranscript(): void {
    const transcript = this.session && transcriptOf(this.catalog.installation, this.session);
    const name = `${transcript?.file} ${transcript?.sessionId}`;
    if (name === this.watched?.name || this.stops.length === 0) return;
    this.watched?.stop();
    let unwatch: Unsubscribe | undefined;
    const timer = setTimeout(() => {
      unwatch = transcript?.watch(() => this.transcriptChanged());
    }, WATCH_DELAY_MS);
    const stop = (): void => {
      clearTimeout(timer);
      unwatch?.();
    };
    this.watched = { name, stop };
  }

  private readonly poll = coalesced(async () => {
    clearTimeout(this.pollTimer);
    if (this.stops.length === 0) return;
    await this.readActivity().catch(this.onError);
    if (this.stops.length > 0) this.pollTimer = setTimeout(this.poll, this.isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
  });

  private async readActivity(): Promise<void> {
    if (performance.now() - this.gatewayCheckedAt >= GATEWAY_POLL_MS) {
      this.gatewayCheckedAt = performance.now();
      await this.controller.refresh();
    }
    const activity = await readActivity(this.catalog.installation, await this.controller.liveActivity());
    const seen = JSON.stringify([activity, this.controller.access()]);
    if (seen === this.lastPoll) return;
    [this.activity, this.lastPoll] = [activity, seen];
    this.changed();
  }
}
