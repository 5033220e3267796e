import { type HistoryItem, itemText } from '../../inspect/history.ts';
import { HistoryWindow } from '../../inspect/history-window.ts';
import { asFailure, type Failure } from '../../model/errors.ts';
import { blocksOf } from '../../model/message.ts';
import type { Transcript } from '../../model/source.ts';
import { highlight } from '../../view/highlight.ts';
import { dayLines, itemLines, streamingLines } from '../../view/history.ts';
import type { Line } from '../../view/line.ts';
import { BlockView } from '../shell/block-view.ts';
import type { Motion, Shell } from '../shell/pane.ts';

const FOLDED_CHARS = 6000;
const UNFOLDED_CHARS = 200_000;
/** The next page is read when the cursor comes this close to the end of the window. */
const READ_AHEAD = 25;

function holds(item: HistoryItem, sought: string): boolean {
  const hidden = blocksOf(item.entry?.message?.content).map(
    (block) => block.thinking ?? (block.name && `${block.name} ${JSON.stringify(block.arguments)}`),
  );
  const senders = item.utterances?.map(({ sender }) => sender?.name) ?? [];
  return [itemText(item), ...hidden, ...senders].some((text) => text?.toLowerCase().includes(sought.toLowerCase()));
}

/** One transcript on screen: the loaded stretch, the cursor, and what is unfolded. */
export class Reader {
  readonly view = new BlockView(
    { count: () => this.items.length + (this.streaming ? 1 : 0), lines: (index, width) => this.linesOf(index, width) },
    'bar',
  );
  isLoaded = false;
  failure?: Failure;
  sought = '';
  streaming = '';
  /** Set while a search or a jump walks the transcript. */
  seeking?: AbortController;
  private items: HistoryItem[] = [];
  private readonly window: HistoryWindow;
  private readonly closing = new AbortController();
  private readonly unfolded = new Set<number>();
  private readonly drawn = new WeakMap<HistoryItem, { style: string; lines: Line[] }>();
  private queue: Promise<void> = Promise.resolve();
  private readonly queued = new Set<string>();

  constructor(
    private readonly shell: Shell,
    readonly transcript: Transcript,
  ) {
    this.window = new HistoryWindow(transcript, shell.installation.profile, this.closing.signal);
    this.view.following = true;
  }

  get selected(): HistoryItem | undefined {
    return this.items[Math.min(this.view.cursor, this.items.length - 1)];
  }

  get isEmpty(): boolean {
    return this.items.length === 0 && !this.streaming;
  }

  close(): void {
    this.closing.abort();
    this.seeking?.abort();
  }

  refresh(): void {
    this.later('tip', async () => {
      if (this.view.following || !this.window.hasNewer) await this.window.showTip();
    });
  }

  follow(): void {
    this.view.following = true;
    this.refresh();
  }

  move(motion: Motion): void {
    this.view.move(motion);
    if ('edge' in motion && motion.edge === 'end') this.follow();
    else if ('edge' in motion && this.window.hasOlder) this.seek((signal) => this.walkToStart(signal));
    else if (this.window.hasOlder && this.view.cursor < READ_AHEAD) this.later('older', () => this.window.showOlder());
    else if (this.window.hasNewer && this.view.cursor >= this.items.length - READ_AHEAD)
      this.later('newer', () => this.window.showNewer());
    const isForward = !('edge' in motion) && Object.values(motion).some((distance) => distance > 0);
    if (isForward && !this.window.hasNewer && this.view.showsEnd()) this.view.following = true;
  }

  toggleFold(): void {
    const position = this.selected?.position;
    if (position !== undefined && !this.unfolded.delete(position)) this.unfolded.add(position);
    this.view.select(this.view.cursor);
  }

  goTo(entryId: string): void {
    const isWanted = ({ entry }: HistoryItem): boolean => entry?.id === entryId;
    this.seek(async (signal) => {
      const found = this.window.items.find(isWanted) ?? (await this.window.showAround(isWanted, signal));
      // An entry of an abandoned branch, or one that is not shown: the nearest before it.
      return found ?? this.window.showAround(() => true, signal, entryId);
    }, `Entry ${entryId} is no longer in this transcript.`);
  }

  /** The nearest match that is older or newer than the cursor. */
  find(direction: 'older' | 'newer', includeCursor = false): void {
    const at = this.selected?.position ?? 0;
    const isMatch = (item: HistoryItem): boolean =>
      (item.position === at ? includeCursor : item.position < at === (direction === 'older')) &&
      holds(item, this.sought);
    this.seek(async (signal) => {
      for (;;) {
        const { items, hasOlder, hasNewer } = this.window;
        const found = direction === 'older' ? items.findLast(isMatch) : items.find(isMatch);
        if (found || !(direction === 'older' ? hasOlder : hasNewer)) return found;
        if (direction === 'older') return this.window.showAround(isMatch, signal);
        await this.window.showNewer();
        signal.throwIfAborted();
      }
    }, `No ${direction} match for "${this.sought}".`);
  }

  private async walkToStart(signal: AbortSignal): Promise<HistoryItem | undefined> {
    while (this.window.hasOlder && !signal.aborted) await this.window.showOlder();
    return this.window.items[0];
  }

  private seek(search: (signal: AbortSignal) => Promise<HistoryItem | undefined>, notFound = ''): void {
    this.seeking?.abort();
    const seeking = new AbortController();
    this.seeking = seeking;
    this.later(undefined, async () => {
      const found = await search(seeking.signal).finally(() => {
        if (this.seeking === seeking) this.seeking = undefined;
      });
      this.adopt();
      if (!found) return this.shell.notify(notFound, 'warn');
      if (this.sought && holds(found, this.sought)) this.unfolded.add(found.position);
      const { sought } = this;
      this.view.select(this.items.indexOf(found), (one) => sought !== '' && one.some(({ tone }) => tone === 'match'));
    });
  }

  /** Reads run one at a time, and one of a `kind` that is already waiting is not added again. */
  private later(kind: string | undefined, read: () => Promise<void>): void {
    if (kind && this.queued.has(kind)) return;
    if (kind) this.queued.add(kind);
    this.queue = this.queue.then(async () => {
      if (kind) this.queued.delete(kind);
      try {
        if (!this.closing.signal.aborted) await read();
        this.failure = undefined;
      } catch (error) {
        if ((error as Error).name !== 'AbortError') this.failure = asFailure(error, this.transcript.file);
      }
      this.isLoaded = true;
      this.adopt();
    });
    this.shell.track(this.queue);
  }

  /** Takes over the window's items, keeping the cursor on the same one. */
  private adopt(): void {
    const index = this.window.items.findIndex(({ position }) => position === this.selected?.position);
    if (index >= 0) this.view.shift(index - Math.min(this.view.cursor, this.items.length - 1));
    this.items = this.window.items;
  }

  private linesOf(index: number, width: number): Line[] {
    const item = this.items[index];
    if (!item) return streamingLines(this.streaming, width);
    const unfolded = this.unfolded.has(item.position);
    const start =
      index === 0 && !this.window.hasOlder ? `start of ${this.transcript.sessionId.slice(0, 8)}` : undefined;
    const style = `${width} ${unfolded} ${index === 0} ${start} ${this.sought}`;
    const cached = this.drawn.get(item);
    if (cached?.style === style) return cached.lines;
    const body = itemLines(item, { width, unfolded, mostChars: unfolded ? UNFOLDED_CHARS : FOLDED_CHARS });
    const lines = [
      ...dayLines(item, this.items[index - 1], width, start),
      ...body.map((one) => highlight(one, this.sought)),
    ];
    this.drawn.set(item, { style, lines });
    return lines;
  }
}
