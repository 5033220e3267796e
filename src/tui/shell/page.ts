import { highlight } from '../../view/highlight.ts';
import { type Line, plainText } from '../../view/line.ts';
import { BlockView } from './block-view.ts';
import type { Action, Motion, Pane, PaneDefinition, Shell, Viewport } from './pane.ts';

/** Wide enough that copied text is not wrapped. */
const COPY_WIDTH = 10_000;

/** Text to read: describe, raw JSON, help. */
export class Page implements Pane {
  private laidOut: { width: number; lines: Line[] } = { width: 0, lines: [] };
  private sought = '';
  private readonly view = new BlockView(
    {
      count: () => this.laidOut.lines.length,
      lines: (index) => [highlight(this.laidOut.lines[index] ?? [], this.sought)],
    },
    'none',
  );

  constructor(
    private readonly shell: Shell,
    private readonly title: string,
    private readonly layOut: (width: number) => Line[],
  ) {}

  lines(viewport: Viewport): Line[] {
    const { width } = viewport;
    if (width !== this.laidOut.width) this.laidOut = { width, lines: this.layOut(width) };
    return this.view.lines(viewport);
  }

  move(motion: Motion): void {
    this.view.move(motion);
  }

  async find(): Promise<void> {
    this.sought = (await this.shell.prompt({ label: 'find' })) ?? '';
    if (this.sought) this.findNext(1, 0);
  }

  findNext(direction: 1 | -1, skip = 1): void {
    const sought = this.sought.toLowerCase();
    const hits = this.laidOut.lines.flatMap((one, index) =>
      plainText(one).toLowerCase().includes(sought) ? index : [],
    );
    const { cursor } = this.view;
    const hit =
      direction > 0
        ? (hits.find((index) => index >= cursor + skip) ?? hits[0])
        : (hits.findLast((index) => index < cursor) ?? hits.at(-1));
    if (hit === undefined) this.shell.notify(`"${this.sought}" is not on this page.`, 'warn');
    else this.view.select(hit);
  }

  whyNoFind(): string | undefined {
    return this.sought ? undefined : 'Find something with / first.';
  }

  copy(): void {
    this.shell.copy(
      this.layOut(COPY_WIDTH)
        .map((one) => plainText(one).trimEnd())
        .join('\n'),
      this.title,
    );
  }
}

export const PAGE_ACTIONS: readonly Action<Page>[] = [
  { id: 'find', keys: ['/'], label: 'Find on the page', hint: 'find', run: (page) => page.find() },
  {
    id: 'find-next',
    keys: ['n'],
    label: 'Next match',
    disabledReason: (page) => page.whyNoFind(),
    run: (page) => page.findNext(1),
  },
  {
    id: 'find-previous',
    keys: ['N'],
    label: 'Previous match',
    disabledReason: (page) => page.whyNoFind(),
    run: (page) => page.findNext(-1),
  },
  { id: 'copy', keys: ['c'], label: 'Copy the page', hint: 'copy', run: (page) => page.copy() },
];

export function pageOf(title: string, layOut: (width: number) => Line[]): PaneDefinition<Page> {
  return { id: 'page', title, actions: PAGE_ACTIONS, create: (shell) => new Page(shell, title, layOut) };
}
