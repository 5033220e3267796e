import { fit } from '../../view/layout.ts';
import { inTone, type Line, line, span } from '../../view/line.ts';
import type { Motion, Viewport } from './pane.ts';

export interface Blocks {
  count(): number;
  /** Asked only for blocks on or near the screen, but on every frame: cache what is costly. */
  lines(index: number, width: number): readonly Line[];
}

/** `row` is for blocks of one line and inverts the selected one, `bar` marks its margin, and `none` is for text without a cursor. */
type CursorStyle = 'row' | 'bar' | 'none';

interface Position {
  index: number;
  offset: number;
}

const GUTTER = 2;
const isBefore = (a: Position, b: Position): boolean =>
  a.index < b.index || (a.index === b.index && a.offset < b.offset);

/** A scrolling list of blocks of any height. Its cost follows the size of the screen, not of the list. */
export class BlockView {
  cursor = 0;
  /** Pinned to the end, so that new blocks scroll in. Any motion unpins it. */
  following = false;
  private top: Position = { index: 0, offset: 0 };
  private size = { width: 78, height: 20 };
  private mustReveal = false;
  private wantedLine?: (one: Line) => boolean;

  constructor(
    private readonly blocks: Blocks,
    private readonly style: CursorStyle,
  ) {}

  /** Moves the cursor, and brings it into view at the next frame: in a tall block, its first `wantedLine`. */
  select(index: number, wantedLine?: (one: Line) => boolean): void {
    this.wantedLine = wantedLine;
    this.cursor = index;
    this.following = false;
    this.mustReveal = true;
  }

  /** Keeps the view on the same blocks after `count` were added in front, or removed if it is negative. */
  shift(count: number): void {
    this.cursor += count;
    this.top = { ...this.top, index: this.top.index + count };
  }

  lines({ width, height, focused }: Viewport): Line[] {
    const gutter = this.style === 'none' ? 0 : GUTTER;
    this.mustReveal ||= height !== this.size.height && this.style === 'row';
    this.size = { width: Math.max(1, width - gutter), height: Math.max(1, height) };
    this.settle();
    const rows: Line[] = [];
    for (let { index, offset } = this.top; index < this.blocks.count() && rows.length < height; index++, offset = 0) {
      const visible = this.blocks.lines(index, this.size.width).slice(offset, offset + height - rows.length);
      rows.push(...visible.map((one) => this.marked(one, index === this.cursor, focused)));
    }
    return rows;
  }

  move(motion: Motion): void {
    this.settle();
    this.following = false;
    if ('edge' in motion) {
      this.select(motion.edge === 'start' ? 0 : this.blocks.count() - 1);
      this.top = motion.edge === 'start' ? { index: 0, offset: 0 } : this.lastTop();
    } else if ('step' in motion) this.step(motion.step);
    else
      this.scroll(
        'scroll' in motion ? motion.scroll : Math.trunc(motion.page * this.size.height) || Math.sign(motion.page),
      );
    this.settle();
  }

  /** Whether the cursor is on the last block, and the end of it is on screen. */
  showsEnd(): boolean {
    return (this.style === 'none' || this.cursor >= this.blocks.count() - 1) && !isBefore(this.top, this.lastTop());
  }

  private marked(one: Line, isSelected: boolean, focused: boolean): Line {
    if (this.style === 'none') return one;
    if (!isSelected) return line('  ', one);
    if (this.style === 'bar') return line(focused ? span('▌ ', 'accent') : '  ', one);
    return focused ? inTone(line('> ', fit(one, this.size.width)), 'selected') : line(span('> ', 'accent'), one);
  }

  /** A block taller than the screen is read to its end before the cursor leaves it. */
  private step(direction: 1 | -1): void {
    const hasMore =
      direction > 0
        ? isBefore(this.top, this.topShowingEndOf(this.cursor))
        : isBefore({ index: this.cursor, offset: 0 }, this.top);
    if (this.style === 'none' || hasMore) this.top = this.advance(this.top, direction);
    else this.select(this.cursor + direction);
  }

  private scroll(distance: number): void {
    if (this.style === 'row') this.select(this.advance({ index: this.cursor, offset: 0 }, distance).index);
    const before = this.top;
    const wanted = this.advance(before, distance);
    this.top = isBefore(wanted, this.lastTop()) ? wanted : this.lastTop();
    if (this.style === 'row') return;
    const [first, last] = [this.top.index, this.advance(this.top, this.size.height - 1).index];
    const isStuck = !isBefore(before, this.top) && !isBefore(this.top, before);
    this.cursor = isStuck ? (distance > 0 ? last : first) : Math.max(first, Math.min(last, this.cursor));
  }

  private settle(): void {
    const last = Math.max(0, this.blocks.count() - 1);
    this.cursor = this.following ? last : Math.max(0, Math.min(last, this.cursor));
    const index = Math.max(0, Math.min(last, this.top.index));
    this.top = { index, offset: Math.max(0, Math.min(this.top.offset, this.heightOf(index) - 1)) };
    if (this.mustReveal) this.reveal();
    const lastTop = this.lastTop();
    if (this.following || isBefore(lastTop, this.top)) this.top = lastTop;
  }

  private reveal(): void {
    this.mustReveal = false;
    const start = { index: this.cursor, offset: 0 };
    const end = this.topShowingEndOf(this.cursor);
    const [lowest, highest] = isBefore(start, end) ? [start, end] : [end, start];
    if (isBefore(this.top, lowest)) this.top = lowest;
    else if (isBefore(highest, this.top)) this.top = highest;
    if (!this.wantedLine || !isBefore(start, end)) return;
    const offset = this.blocks.lines(this.cursor, this.size.width).findIndex(this.wantedLine);
    this.top = { index: this.cursor, offset: Math.max(0, offset - Math.floor(this.size.height / 3)) };
  }

  private topShowingEndOf(index: number): Position {
    return this.advance({ index: index + 1, offset: 0 }, -this.size.height);
  }

  private lastTop(): Position {
    return this.topShowingEndOf(this.blocks.count() - 1);
  }

  private heightOf(index: number): number {
    if (index >= this.blocks.count()) return 0;
    return this.style === 'row' ? 1 : this.blocks.lines(index, this.size.width).length;
  }

  private advance(from: Position, distance: number): Position {
    let [index, offset] = [from.index, from.offset + distance];
    while (offset < 0 && index > 0) offset += this.heightOf(--index);
    while (index < this.blocks.count() - 1 && offset >= this.heightOf(index)) offset -= this.heightOf(index++);
    return { index, offset: Math.max(0, offset) };
  }
}
