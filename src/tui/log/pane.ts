import { havingWords } from '../../inspect/words.ts';
import type { LogEvent } from '../../model/event.ts';
import { shortKey } from '../../view/format.ts';
import { jsonLines } from '../../view/json.ts';
import { wrap } from '../../view/layout.ts';
import { faint, type Line, line } from '../../view/line.ts';
import { eventLine } from '../../view/logs.ts';
import { BlockView } from '../shell/block-view.ts';
import { pendingLines, sameInputs } from '../shell/loader.ts';
import type { Motion, Pane, PaneDefinition, Shell, Viewport } from '../shell/pane.ts';
import { LogTail } from './tail.ts';

/** The log as it grows: the selected session's events, or all of them. */
class LogPane implements Pane {
  private wantsAll = false;
  private filter = '';
  private tail?: LogTail;
  private listed = { inputs: [] as unknown[], events: [] as readonly LogEvent[] };
  private readonly view = new BlockView(
    {
      count: () => this.listed.events.length,
      lines: (index) => [
        eventLine(this.listed.events[index] as LogEvent, this.shell.now(), { showsSession: !this.tail?.sessionKey }),
      ],
    },
    'row',
  );

  constructor(readonly shell: Shell) {}

  get selected(): LogEvent | undefined {
    return this.listed.events[this.view.cursor];
  }

  subtitle(): string {
    const scope = this.tail?.sessionKey ? shortKey(this.tail.sessionKey) : 'all sessions';
    const isPaused = !this.view.following && this.listed.events.length > 0;
    return [scope, this.filter && `"${this.filter}"`, isPaused && 'paused'].filter(Boolean).join(' · ');
  }

  lines(viewport: Viewport): Line[] {
    const tail = this.currentTail();
    if (!tail.events) return pendingLines({ loading: true, failure: tail.failure }, viewport.width);
    this.list(tail.events);
    if (this.listed.events.length > 0) return this.view.lines(viewport);
    const advice = tail.sessionKey ? ' Press a for the whole log.' : '';
    const why = tail.events.length > 0 ? 'No event matches. Esc clears the filter.' : tail.whyEmpty + advice;
    return wrap(line(faint(why)), viewport.width);
  }

  move(motion: Motion): void {
    this.view.move(motion);
    this.view.following = this.view.showsEnd();
  }

  back(): boolean {
    const hadFilter = this.filter !== '';
    this.filter = '';
    return hadFilter;
  }

  close(): void {
    this.tail?.close();
  }

  toggleAll(): void {
    this.wantsAll = !this.wantsAll;
  }

  toggleFollow(): void {
    this.view.following = !this.view.following;
  }

  async editFilter(): Promise<void> {
    const onChange = (text: string): void => {
      this.filter = text.trim();
      this.view.following = true;
    };
    const help = 'an event, a sender, a trace id or any word';
    onChange((await this.shell.prompt({ label: 'filter', initial: this.filter, help, onChange })) ?? '');
  }

  private currentTail(): LogTail {
    const { installation, session } = this.shell;
    const sessionKey = this.wantsAll ? undefined : session?.key;
    if (!this.tail || this.tail.sessionKey !== sessionKey || this.tail.config !== installation.config) {
      this.tail?.close();
      this.tail = new LogTail(this.shell, sessionKey);
      this.view.following = true;
    }
    this.tail.wake();
    return this.tail;
  }

  /** Keeps a paused cursor on its event while old ones are dropped. */
  private list(all: readonly LogEvent[]): void {
    const inputs = [all, this.filter];
    if (sameInputs(inputs, this.listed.inputs)) return;
    const { selected } = this;
    this.listed = { inputs, events: havingWords(all, this.filter, (event) => JSON.stringify(Object.values(event))) };
    const index = selected ? this.listed.events.indexOf(selected) : -1;
    if (index >= 0) this.view.shift(index - this.view.cursor);
  }
}

const whyNoEvent = ({ selected }: LogPane): string | undefined => (selected ? undefined : 'There is no event.');

export const LOG_PANE: PaneDefinition<LogPane> = {
  id: 'log',
  title: 'Log',
  create: (shell) => new LogPane(shell),
  actions: [
    {
      id: 'raw-event',
      keys: ['enter', 'y'],
      label: 'The whole event as JSON',
      hint: 'open',
      disabledReason: whyNoEvent,
      run: ({ shell, selected }) => shell.page('Event', (width) => jsonLines(selected, width)),
    },
    {
      id: 'all-events',
      keys: ['a'],
      label: "All sessions' events, or only the selected one's",
      hint: 'all/one',
      run: (pane) => pane.toggleAll(),
    },
    { id: 'filter', keys: ['/'], label: 'Filter the events', hint: 'filter', run: (pane) => pane.editFilter() },
    { id: 'follow', keys: ['f'], label: 'Follow new events, or pause', run: (pane) => pane.toggleFollow() },
    {
      id: 'copy',
      keys: ['c'],
      label: 'Copy the event',
      disabledReason: whyNoEvent,
      run: ({ shell, selected }) => shell.copy(JSON.stringify(selected), 'the event'),
    },
  ],
};
