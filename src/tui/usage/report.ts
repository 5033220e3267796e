import { GROUPINGS, type Grouping, readUsage, type Spending, type UsageReport } from '../../inspect/usage.ts';
import type { Session } from '../../model/session.ts';
import { type Line, line } from '../../view/line.ts';
import { usageSummary, usageTable } from '../../view/usage.ts';
import { BlockView } from '../shell/block-view.ts';
import { type Loader, pendingLines } from '../shell/loader.ts';
import type { Motion, Pane, Shell, Viewport } from '../shell/pane.ts';

const GUTTER = '  ';

/** Read once, when it is opened: it goes through every transcript. */
export class UsagePane implements Pane {
  private by: Grouping = 'session';
  private drawRow: (spending: Spending) => Line = () => [];
  private readonly loader: Loader<UsageReport>;
  private readonly view = new BlockView(
    { count: () => this.rows.length, lines: (index) => [this.drawRow(this.rows[index] as Spending)] },
    'row',
  );

  constructor(private readonly shell: Shell) {
    this.loader = shell.loader();
    this.loader.get({ of: [], work: (job) => readUsage(shell.installation, undefined, job) });
  }

  private get rows(): Spending[] {
    return this.loader.current.value?.[this.by] ?? [];
  }

  get selectedSession(): Session | undefined {
    const name = this.by === 'session' && this.rows[this.view.cursor]?.name;
    return name ? this.shell.installation.sessions.find(({ key }) => key === name) : undefined;
  }

  subtitle(): string {
    return `by ${this.by}`;
  }

  lines(viewport: Viewport): Line[] {
    const { width, height } = viewport;
    const report = this.loader.current.value;
    if (!report) return pendingLines(this.loader.current, width);
    const { heading, row } = usageTable(report, this.by, width - GUTTER.length);
    this.drawRow = row;
    const top = [...usageSummary(report, width), ...(this.rows.length > 0 ? [line(GUTTER, heading)] : [])];
    return [...top, ...this.view.lines({ ...viewport, height: height - top.length })];
  }

  move(motion: Motion): void {
    this.view.move(motion);
  }

  close(): void {
    this.loader.cancel();
  }

  regroup(): void {
    this.by = GROUPINGS[(GROUPINGS.indexOf(this.by) + 1) % GROUPINGS.length] ?? this.by;
    this.view.select(0);
  }

  showSelected(): void {
    const session = this.selectedSession;
    if (!session) return;
    this.shell.select(session);
    this.shell.show('context');
  }
}
