import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { type HistoryItem, readHistory, walkHistory } from './history.ts';

const PAGE = 60;
/** However long the transcript is or grows, no more than this is held. */
const MOST_ITEMS = 1200;
const MOST_CHARS = 16_000_000;

const isSameLine = (a: HistoryItem, b: HistoryItem): boolean => a.position === b.position && a.text === b.text;

/** A stretch of a transcript's active branch that slides as the reader moves. Its calls must not overlap. */
export class HistoryWindow {
  /** Oldest first. An item that stays is the same object. */
  items: HistoryItem[] = [];
  hasOlder = false;
  /** The window has left the tip behind. */
  hasNewer = false;
  private aborter = new AbortController();

  constructor(
    readonly transcript: Transcript,
    private readonly profile: Profile,
  ) {}

  private get signal(): AbortSignal {
    return this.aborter.signal;
  }

  /** Ends the call that is under way. */
  cancel(): void {
    this.aborter.abort();
    this.aborter = new AbortController();
  }

  /** Takes in what was appended. A cut, a rewrite or a change of branch shows as a walk that meets nothing known. */
  async showTip(): Promise<void> {
    const fresh: HistoryItem[] = [];
    const known = this.hasNewer ? [] : this.items;
    let hasOlder = false;
    for await (const item of walkHistory(this.transcript, this.profile, { signal: this.signal })) {
      const index = item.entry ? known.findLastIndex((one) => isSameLine(one, item)) : -1;
      // The newest known user message is read again: some releases store its sender in the entry after it.
      if (index >= 0 && !(index === known.length - 1 && item.utterances)) {
        return this.keepNewest([...known.slice(0, index + 1), ...fresh.reverse()], this.hasOlder);
      }
      hasOlder = fresh.length >= (known.length > 0 ? MOST_ITEMS : PAGE);
      if (hasOlder) break;
      fresh.push(item);
    }
    return this.keepNewest(fresh.reverse(), hasOlder);
  }

  async showOlder(): Promise<void> {
    const index = this.items.findIndex(({ entry }) => entry);
    const oldest = this.items[index];
    if (!oldest?.entry) {
      this.hasOlder = false;
      return;
    }
    const page = await readHistory(this.transcript, this.profile, PAGE, { after: oldest, signal: this.signal });
    const items = [...page.items, ...this.items.slice(index)];
    this.items = items.slice(0, this.fitting(items));
    this.hasOlder = page.hasOlder;
    this.hasNewer ||= this.items.length < items.length;
  }

  /**
   * Walks back from the tip to the first item that `isWanted`, and shows the stretch around it. Returns it, or
   * leaves the window as it is.
   */
  async showAround(
    isWanted: (item: HistoryItem) => boolean,
    signal: AbortSignal,
    from?: string,
  ): Promise<HistoryItem | undefined> {
    let passed: HistoryItem[] = [];
    let hasNewer = from !== undefined;
    for await (const item of walkHistory(this.transcript, this.profile, { signal, from })) {
      passed.push(item);
      if (isWanted(item)) {
        [this.items, this.hasOlder, this.hasNewer] = [passed.reverse(), true, hasNewer];
        await this.showOlder();
        return item;
      }
      if (passed.length >= MOST_ITEMS / 2) [passed, hasNewer] = [passed.slice(-MOST_ITEMS / 4), true];
    }
    return undefined;
  }

  /** Parents do not name their children, so the way forward is from the tip. */
  async showNewer(): Promise<void> {
    const known = new Map(this.items.map((item) => [item.position, item]));
    const newest = this.items.at(-1)?.position ?? 0;
    await this.showAround(({ position }) => position <= newest, this.signal);
    this.items = this.items.map((item) => known.get(item.position) ?? item);
  }

  private keepNewest(items: HistoryItem[], hasOlder: boolean): void {
    this.items = items.slice(items.length - this.fitting(items.toReversed()));
    this.hasOlder = hasOlder || this.items.length < items.length;
    this.hasNewer = false;
  }

  /** How many of the first `items` may be held. */
  private fitting(items: HistoryItem[]): number {
    let chars = 0;
    const over = items.findIndex(({ text }, index) => {
      chars += text.length;
      return index >= MOST_ITEMS || (index >= 3 * PAGE && chars > MOST_CHARS);
    });
    return over < 0 ? items.length : over;
  }
}
