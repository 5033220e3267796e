import { arrangeSessions, SORT_ORDERS, type SortOrder } from '../../inspect/session-order.ts';
import { readingProblems, sessionRow } from '../../inspect/summary.ts';
import { whyEmpty } from '../../inspect/why-empty.ts';
import type { Finding } from '../../model/finding.ts';
import { isSameSession, type Session } from '../../model/session.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { severityMark } from '../../view/findings.ts';
import { grouped, shortPlace } from '../../view/format.ts';
import { fit, hanging, wrap } from '../../view/layout.ts';
import { faint, type Line, line } from '../../view/line.ts';
import { type SessionColumn, sessionColumns, sessionName } from '../../view/sessions.ts';
import { BlockView } from '../shell/block-view.ts';
import { sameInputs } from '../shell/loader.ts';
import type { Motion, Pane, PaneDefinition, Shell, Viewport } from '../shell/pane.ts';
import { Preview } from './preview.ts';

const FLAGGED = '!';
const MOST_PROBLEM_ROWS = 4;
const MARGIN = 2;
/** A row whose age counts in minutes is drawn anew only this often. */
const OLD_ROW_GRAIN_MS = 15 * SECOND;
const MOST_DRAWN_ROWS = 500;

class SessionsPane implements Pane {
  private filter = '';
  private order: SortOrder = 'age';
  private arranged: { inputs: unknown[]; sessions: readonly Session[] } = { inputs: [], sessions: [] };
  private readonly drawn = new Map<Session, { inputs: unknown[]; line: Line }>();
  private readonly preview: Preview;
  private readonly view = new BlockView(
    {
      count: () => this.arranged.sessions.length,
      lines: (index, width) => [this.rowLine(this.arranged.sessions[index] as Session, width)],
    },
    'row',
  );

  constructor(readonly shell: Shell) {
    this.preview = new Preview(shell);
  }

  subtitle(): string {
    const [shown, total] = [this.arranged.sessions.length, this.shell.installation.sessions.length];
    const count = this.filter ? `${grouped(shown)} of ${grouped(total)} match "${this.filter}"` : grouped(total);
    return this.order === 'age' ? count : `${count} by ${this.order}`;
  }

  lines(viewport: Viewport): Line[] {
    const { width, height } = viewport;
    const sessions = this.sessions();
    const problems = this.problemLines(width);
    if (sessions.length === 0) {
      const why = whyEmpty(this.shell.installation) ?? `No session matches "${this.filter}". Esc clears the filter.`;
      return [...problems, ...wrap(line(why), width)];
    }
    const room = height - problems.length - 1;
    const leastPreview = viewport.alone && room >= 12 ? 6 : 0;
    const listHeight = leastPreview ? Math.min(sessions.length, room - leastPreview) : room;
    const heading = line(
      '  ',
      this.cells(line(' '), line(faint('SESSION')), width - MARGIN, ({ title }) => line(faint(title))),
    );
    const rows = this.view.lines({ ...viewport, height: listHeight });
    return [...problems, heading, ...rows, ...this.preview.lines(width, room - listHeight)];
  }

  move(motion: Motion): void {
    const sessions = this.sessions();
    this.view.move(motion);
    const session = sessions[this.view.cursor];
    if (session) this.shell.select(session);
  }

  back(): boolean {
    const hadFilter = this.filter !== '';
    this.filter = '';
    return hadFilter;
  }

  async editFilter(): Promise<void> {
    const onChange = (text: string): void => {
      this.filter = text.trim();
      const sessions = this.arrange();
      if (sessions[0] && !sessions.some((session) => isSameSession(session, this.shell.session)))
        this.shell.select(sessions[0]);
    };
    const help = `words, kind:group, or ${FLAGGED} for flagged`;
    onChange((await this.shell.prompt({ label: 'filter', initial: this.filter, help, onChange })) ?? '');
  }

  cycleOrder(): void {
    this.order = SORT_ORDERS[(SORT_ORDERS.indexOf(this.order) + 1) % SORT_ORDERS.length] ?? 'age';
  }

  private arrange(): readonly Session[] {
    const { installation } = this.shell;
    const findings = this.filter.startsWith(FLAGGED) && this.shell.badgeTotal;
    const inputs = [installation.sessions, this.filter, this.order, findings];
    if (!sameInputs(inputs, this.arranged.inputs)) {
      const isFlagged = (session: Session): boolean => this.shell.findingsFor(session).length > 0;
      const candidates = this.filter.startsWith(FLAGGED)
        ? installation.sessions.filter(isFlagged)
        : installation.sessions;
      this.arranged = { inputs, sessions: arrangeSessions(candidates, this.filter.replace(/^!/, ''), this.order) };
    }
    return this.arranged.sessions;
  }

  /** Keeps the cursor on the selected session, wherever the list has moved it. */
  private sessions(): readonly Session[] {
    const [sessions, selected] = [this.arrange(), this.shell.session];
    if (!isSameSession(sessions[this.view.cursor], selected)) {
      const index = sessions.findIndex((session) => isSameSession(session, selected));
      if (index >= 0) this.view.select(index);
      // Chosen from another pane, and hidden by the filter: what is selected is never out of sight.
      else if (this.filter && sessions.length > 0 && this.back()) return this.sessions();
    }
    return sessions;
  }

  private problemLines(width: number): Line[] {
    const all = readingProblems(this.shell.installation);
    const described = ({ severity, message, file, line: at }: Finding): Line[] => {
      const place = file && !message.includes(file) && faint(`${shortPlace({ file, line: at })} `);
      return hanging(
        line(severityMark(severity), ' '),
        [line(place, message.replace(`${this.shell.installation.paths.stateDir}/`, ''))],
        width,
      );
    };
    const lines = all.slice(0, MOST_PROBLEM_ROWS + 1).flatMap(described);
    return lines.length <= MOST_PROBLEM_ROWS
      ? lines
      : [...lines.slice(0, MOST_PROBLEM_ROWS - 1), line(faint('  … 6 shows them all'))];
  }

  private rowLine(session: Session, width: number): Line {
    const { installation, activity } = this.shell;
    const now = this.shell.now();
    const severity = this.shell.findingsFor(session)[0]?.severity;
    const moment = Math.floor(now / (now - (session.row.updatedAt ?? 0) < MINUTE ? SECOND : OLD_ROW_GRAIN_MS));
    const inputs = [installation.config, activity, width, severity, moment];
    const cached = this.drawn.get(session);
    if (cached && sameInputs(cached.inputs, inputs)) return cached.line;
    const row = sessionRow(installation, session, now, activity);
    const flag = line(severity ? severityMark(severity) : ' ');
    const drawn = this.cells(flag, sessionName(row), width, (column) => column.cell(row, now, column.width));
    if (this.drawn.size >= MOST_DRAWN_ROWS) this.drawn.clear();
    this.drawn.set(session, { inputs, line: drawn });
    return drawn;
  }

  private cells(flag: Line, name: Line, width: number, cell: (column: SessionColumn) => Line): Line {
    const columns = sessionColumns(Math.max(15, width - 36));
    const nameWidth = columns.reduce((room, column) => room - column.width - 1, width - 2);
    return line(
      flag,
      ' ',
      fit(name, nameWidth),
      ...columns.map((column) => line(' ', fit(cell(column), column.width, column.align))),
    );
  }
}

export const whyNoSession = ({ session }: Shell): string | undefined =>
  session ? undefined : 'No session is selected.';

export const SESSIONS_PANE: PaneDefinition<SessionsPane> = {
  id: 'sessions',
  title: 'Sessions',
  create: (shell) => new SessionsPane(shell),
  actions: [
    {
      id: 'open',
      keys: ['enter'],
      label: "Open the session's history",
      hint: 'open',
      disabledReason: ({ shell }) => whyNoSession(shell),
      run: ({ shell }) => shell.show('history'),
    },
    { id: 'filter', keys: ['/'], label: 'Filter the list', hint: 'filter', run: (pane) => pane.editFilter() },
    { id: 'sort', keys: ['s'], label: 'Sort by age, context, key or kind', run: (pane) => pane.cycleOrder() },
    {
      id: 'copy',
      keys: ['c'],
      label: 'Copy the session key',
      disabledReason: ({ shell }) => whyNoSession(shell),
      run: ({ shell }) => shell.copy(shell.session?.key ?? '', 'the session key'),
    },
  ],
};
