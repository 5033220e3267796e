import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { Observable } from '../inspect/observable.ts';
import { SECOND, startSlice } from '../model/time.ts';
import type { Line } from '../view/line.ts';
import { type Key, KeyDecoder } from './input/keys.ts';
import { GLOBAL_GROUPS, PANES } from './registry.ts';
import { bind } from './shell/actions.ts';
import { composeFrame, DIVIDER, type Frame, type Size } from './shell/frame.ts';
import type { Action } from './shell/pane.ts';
import { Workbench, type WorkbenchOptions } from './shell/workbench.ts';

export interface TuiOptions extends Omit<WorkbenchOptions, 'panes' | 'redraw'> {
  size: Size;
  /** A line above everything, and the actions that it speaks of. */
  banner?: { line(width: number): Line; actions: readonly Action<Workbench>[] };
}

/** Changes that come from outside are gathered for this long. */
const BATCH_MS = 30;
/** Ages and countdowns move on. A frame that comes out the same is not drawn. */
const TICK_MS = SECOND;
/** While nothing counts in seconds, only one tick in so many looks at the screen. */
const TICKS_AT_REST = 15;
/** How long a frame waits for what it loads. That is cheaper than drawing "Reading…" first, and calmer. */
const SETTLE_MS = 20;
const WHEEL_LINES = 3;

const sameLines = (a: readonly Line[], b: readonly Line[]): boolean =>
  a.length === b.length &&
  a.every(
    (one, row) =>
      one.length === b[row]?.length &&
      one.every(({ text, tone }, index) => text === b[row]?.[index]?.text && tone === b[row]?.[index]?.tone),
  );

const allLines = ({ top, columns, bottom }: Frame): Line[] => [
  ...top,
  ...columns.flatMap(({ lines }) => lines),
  ...bottom,
];

/** Input goes in, and frames come out. It needs no terminal. */
export class Tui extends Observable {
  readonly workbench: Workbench;
  private latest: Frame;
  private size: Size;
  private readonly decoder = new KeyDecoder();
  private readonly keys: Key[] = [];
  private batch?: NodeJS.Timeout;
  private ticker?: NodeJS.Timeout;
  private stopped = false;

  constructor(private readonly options: TuiOptions) {
    super();
    this.size = options.size;
    this.workbench = new Workbench({ ...options, panes: PANES, redraw: () => this.drawSoon() });
    const actions = [...(options.banner?.actions ?? []), ...GLOBAL_GROUPS.flatMap((group) => group.actions)];
    this.workbench.globalActions = bind(actions, this.workbench);
    this.latest = this.compose();
  }

  readonly frame = (): Frame => this.latest;

  /** Nothing is loading and nothing waits to be drawn. */
  get isIdle(): boolean {
    return !this.workbench.isBusy && this.batch === undefined && this.keys.length === 0;
  }

  start(): void {
    this.workbench.start();
    let ticks = 0;
    this.ticker = setInterval(() => {
      if (++ticks % TICKS_AT_REST === 0 || this.workbench.live.countsSeconds(this.options.now())) this.draw();
    }, TICK_MS);
  }

  stop(): void {
    this.stopped = true;
    clearInterval(this.ticker);
    clearTimeout(this.batch);
    this.workbench.stop();
  }

  resize(size: Size): void {
    this.size = size;
    this.draw();
  }

  input(chunk: string): void {
    const isHandling = this.keys.length > 0;
    for (const key of this.decoder.push(chunk)) this.keys.push(key);
    if (!isHandling) void this.handleKeys();
  }

  private async handleKeys(): Promise<void> {
    for (let key = this.keys[0]; key; key = this.keys[0]) {
      const dialog = this.workbench.dialogs.at(-1);
      if (key.column === undefined) this.workbench.press(key);
      else this.scrollAt(key.column, key.name === 'wheelup' ? -WHEEL_LINES : WHEEL_LINES);
      // An answer reaches its action before the next key does.
      if (dialog !== this.workbench.dialogs.at(-1)) await nextTurn();
      if (this.keys.length === 1 || dialog !== this.workbench.dialogs.at(-1)) await this.settle();
      this.keys.shift();
    }
    this.draw();
  }

  /** Starts what the next frame has to load, and waits a moment for it. */
  private async settle(): Promise<void> {
    const loading = this.workbench.workStartedBy(() => this.stopped || this.compose());
    startSlice();
    await Promise.race([loading, sleep(SETTLE_MS)]);
  }

  private scrollAt(column: number, distance: number): void {
    let edge = 0;
    const under = this.latest.columns.find(({ width }) => {
      edge += width + DIVIDER.length;
      return column < edge;
    });
    under?.open.pane.move({ scroll: distance });
  }

  private drawSoon(): void {
    if (!this.stopped) this.batch ??= setTimeout(() => this.settle().then(() => this.draw()), BATCH_MS);
  }

  private draw(): void {
    clearTimeout(this.batch);
    this.batch = undefined;
    if (this.stopped) return;
    const frame = this.compose();
    if (frame.size === this.latest.size && sameLines(allLines(frame), allLines(this.latest))) return;
    this.latest = frame;
    this.changed();
  }

  private compose(): Frame {
    return composeFrame(this.workbench, this.size, this.options.banner?.line(this.size.columns));
  }
}
