import { isAboutRouting } from '../../inspect/doctor/routing-findings.ts';
import { havingWords } from '../../inspect/words.ts';
import type { Finding } from '../../model/finding.ts';
import type { Session } from '../../model/session.ts';
import { findingCounts, findingRows, findingText } from '../../view/doctor.ts';
import { findingLines } from '../../view/findings.ts';
import { counted, gauge, percent, withTilde } from '../../view/format.ts';
import { hanging, rule } from '../../view/layout.ts';
import { faint, type Line, line, span } from '../../view/line.ts';
import { BlockView } from '../shell/block-view.ts';
import type { Motion, Pane, PaneDefinition, Shell, Viewport } from '../shell/pane.ts';
import { Monitor } from './monitor.ts';

const LEAST_LIST_ROWS = 3;

const isSameFinding = (a: Finding, b: Finding | undefined): boolean =>
  a.code === b?.code &&
  a.sessionKey === b.sessionKey &&
  a.file === b.file &&
  (a.sessionKey !== undefined || a.line === b.line);

/** Every finding in a row of its own, and the one under the cursor in full. */
class DoctorPane implements Pane {
  readonly monitor: Monitor;
  private filter = '';
  private row = findingRows([]);
  private listed = { of: [] as readonly Finding[], filter: '', findings: [] as readonly Finding[], counts: '' };
  private readonly view = new BlockView(
    {
      count: () => this.listed.findings.length,
      lines: (index, width) => [this.row(this.listed.findings[index] as Finding, width)],
    },
    'row',
  );

  constructor(private readonly shell: Shell) {
    this.monitor = Monitor.of(shell);
  }

  get selected(): Finding | undefined {
    return this.listed.findings[this.view.cursor];
  }

  start(): void {
    this.monitor.start();
  }

  close(): void {
    this.monitor.stop();
  }

  badge(): number {
    return this.monitor.alarms.length;
  }

  findingsFor(session: Session): readonly Finding[] {
    return this.monitor.findingsFor(session);
  }

  subtitle(): string | undefined {
    if (this.filter) return `${counted(this.listed.findings.length, 'match', 'matches')} for "${this.filter}"`;
    return this.listed.findings.length > 0 ? this.listed.counts : undefined;
  }

  lines(viewport: Viewport): Line[] {
    const { width, height } = viewport;
    this.list();
    const status = this.statusLines();
    if (!this.selected) return status;
    const room = height - status.length;
    const detail = this.detailLines(this.selected, width).slice(0, Math.max(0, room - LEAST_LIST_ROWS));
    // The list keeps one height while the cursor moves, unless a finding needs more than half.
    const listHeight = Math.min(this.listed.findings.length, Math.ceil(room / 2), room - detail.length);
    return [...status, ...this.view.lines({ ...viewport, height: listHeight }), ...detail];
  }

  move(motion: Motion): void {
    this.view.move(motion);
  }

  back(): boolean {
    const hadFilter = this.filter !== '';
    this.filter = '';
    if (hadFilter || this.monitor.progress === undefined) return hadFilter;
    this.monitor.stop();
    return true;
  }

  async editFilter(): Promise<void> {
    const onChange = (text: string): void => {
      this.filter = text.trim();
    };
    const help = 'a code, a session, a severity or any word';
    onChange((await this.shell.prompt({ label: 'filter', initial: this.filter, help, onChange })) ?? '');
  }

  /** To the entry; failing that, to the pane that explains the finding. */
  open(): void {
    const finding = this.selected;
    if (!finding) return;
    const { code, sessionKey, entryId } = finding;
    const session = this.shell.installation.sessions.find(({ key }) => key === sessionKey);
    if (session && !entryId && isAboutRouting(finding)) {
      this.shell.select(session);
      this.shell.show('routes');
    } else if (session) this.shell.showInHistory({ sessionKey, entryId });
    else this.shell.page(code, (width) => this.detailLines(finding, width).slice(1));
  }

  copy(): void {
    const finding = this.selected;
    if (finding?.snippet) this.shell.copy(finding.snippet, 'the config snippet');
    else if (finding) this.shell.copy(findingText(finding), 'the finding');
  }

  /** Keeps the cursor on its finding while the list changes around it. */
  private list(): void {
    const { findings: of } = this.monitor;
    if (of === this.listed.of && this.filter === this.listed.filter) return;
    const { selected, filter } = this;
    const findings = havingWords(of, filter, findingText);
    this.listed = { of, filter, findings, counts: findingCounts(of) };
    this.row = findingRows(findings);
    const index = findings.findIndex((finding) => isSameFinding(finding, selected));
    this.view.select(index >= 0 ? index : Math.max(0, Math.min(this.view.cursor, findings.length - 1)));
  }

  private statusLines(): Line[] {
    const { progress, examination } = this.monitor;
    if (progress !== undefined) return [line(gauge(progress, 20), faint(` ${percent(progress)} examined · esc stops`))];
    if (!examination) return [line(faint('Stopped before the end. r starts again.'))];
    if (this.selected) return [];
    if (this.filter) return [line(faint('No finding matches. Esc clears the filter.'))];
    return [line(span(`✓ Nothing wrong in ${counted(examination.attendance.length, 'session')}.`, 'good'))];
  }

  private detailLines(finding: Finding, width: number): Line[] {
    const { file, line: number } = finding;
    const place = file && `${withTilde(file, this.shell.installation.paths.home)}${number ? `:${number}` : ''}`;
    return [
      rule(width),
      ...findingLines(finding, width),
      ...(place ? hanging(line(faint('  in:  ')), [line(faint(place))], width) : []),
    ];
  }
}

const whyNoFinding = ({ selected }: DoctorPane): string | undefined => (selected ? undefined : 'There is no finding.');

export const DOCTOR_PANE: PaneDefinition<DoctorPane> = {
  id: 'doctor',
  title: 'Doctor',
  create: (shell) => new DoctorPane(shell),
  actions: [
    {
      id: 'open',
      keys: ['enter'],
      label: "Go to the finding's entry or route",
      hint: 'go there',
      disabledReason: whyNoFinding,
      run: (pane) => pane.open(),
    },
    { id: 'filter', keys: ['/'], label: 'Filter the findings', hint: 'filter', run: (pane) => pane.editFilter() },
    {
      id: 'copy',
      keys: ['c'],
      label: 'Copy the config snippet, or the finding',
      hint: 'copy',
      disabledReason: whyNoFinding,
      run: (pane) => pane.copy(),
    },
    {
      id: 'examine',
      keys: ['r'],
      label: 'Read everything again',
      hint: 'rescan',
      run: (pane) => pane.monitor.restart(),
    },
  ],
};
