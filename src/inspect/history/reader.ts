import { asFailure, type Failure } from '../../model/errors.ts';
import { Observable } from '../../model/observable.ts';
import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import type { HistoryItem } from './history.ts';
import { HistoryWindow } from './window.ts';

export interface ReaderState extends Pick<HistoryWindow, 'items' | 'hasOlder' | 'hasNewer'> {
  isLoaded?: boolean;
  /** A search or a jump is walking the transcript. */
  isSeeking?: boolean;
  failure?: Failure;
}

type Found = Promise<HistoryItem | undefined>;

/** One transcript being read: it runs the moves of its window one at a time, and says when they are done. */
export class HistoryReader extends Observable {
  state: ReaderState = { items: [], hasOlder: false, hasNewer: false };
  private readonly window: HistoryWindow;
  private seeking?: AbortController;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly queued = new Map<string, Promise<unknown>>();

  constructor(
    readonly transcript: Transcript,
    profile: Profile,
  ) {
    super();
    this.window = new HistoryWindow(transcript, profile);
  }

  /** Ends what is being read. Later calls read again. */
  cancel(): void {
    this.window.cancel();
    this.queued.clear();
    this.stopSeeking();
  }

  stopSeeking(): void {
    this.seeking?.abort();
  }

  /** A move that is already waiting is not added again. */
  show(move: 'showTip' | 'showOlder' | 'showNewer'): Promise<unknown> {
    const waiting =
      this.queued.get(move) ??
      this.later(async () => {
        if (this.queued.delete(move)) await this.window[move]();
      });
    this.queued.set(move, waiting);
    return waiting;
  }

  seekStart(): Found {
    return this.seek(async (signal) => {
      while (this.window.hasOlder && !signal.aborted) await this.window.showOlder();
      return this.window.items[0];
    });
  }

  /** For an entry of an abandoned branch, or one that is not shown, it finds the nearest before it. */
  seekEntry(entryId: string): Found {
    const isWanted = ({ entry }: HistoryItem): boolean => entry?.id === entryId;
    return this.seek(
      async (signal) =>
        this.window.items.find(isWanted) ??
        (await this.window.showAround(isWanted, signal)) ??
        this.window.showAround(() => true, signal, entryId),
    );
  }

  /** The newest match when going to older items, and the oldest when going to newer ones. */
  seekMatch(direction: 'older' | 'newer', isMatch: (item: HistoryItem) => boolean): Found {
    return this.seek(async (signal) => {
      for (;;) {
        const { items, hasOlder, hasNewer } = this.window;
        const found = direction === 'older' ? items.findLast(isMatch) : items.find(isMatch);
        if (found || !(direction === 'older' ? hasOlder : hasNewer)) return found;
        if (direction === 'older') return this.window.showAround(isMatch, signal);
        await this.window.showNewer();
        signal.throwIfAborted();
      }
    });
  }

  /** Rejects with an AbortError if it is stopped. */
  private async seek(search: (signal: AbortSignal) => Found): Found {
    this.stopSeeking();
    const seeking = new AbortController();
    this.seeking = seeking;
    this.publish({ isSeeking: true });
    const found = await this.later(() => search(seeking.signal));
    if (this.seeking === seeking) this.publish({ isSeeking: false });
    if (!found) seeking.signal.throwIfAborted();
    return found;
  }

  private later<T>(read: () => Promise<T>): Promise<T | undefined> {
    const result = this.queue.then(read).then(
      (value) => {
        this.publish({ isLoaded: true, failure: undefined });
        return value;
      },
      (error: Error) =>
        void (
          error.name !== 'AbortError' &&
          this.publish({ isLoaded: true, failure: asFailure(error, this.transcript.file) })
        ),
    );
    this.queue = result;
    return result;
  }

  private publish(change: Partial<ReaderState>): void {
    const { items, hasOlder, hasNewer } = this.window;
    this.state = { ...this.state, items, hasOlder, hasNewer, ...change };
    this.changed();
  }
}
