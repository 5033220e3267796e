import type { Activity, Lane } from '../../model/queue.ts';
import { queuePolicy } from '../../rules/queue.ts';
import { counted, shortKey } from '../../view/format.ts';
import { rule } from '../../view/layout.ts';
import { faint, joined, type Line, line, span } from '../../view/line.ts';
import { queueLines } from '../../view/queue.ts';
import { BlockView } from '../shell/block-view.ts';
import type { Motion, Pane, PaneDefinition, Shell, Viewport } from '../shell/pane.ts';

const isBusy = ({ running, waiting }: Activity): boolean => running || waiting.length > 0;

const laneLine = (lanes: Lane[]): Line =>
  line(
    faint('Lanes  '),
    joined(
      lanes.map(
        ({ name, active, queued, limit }) =>
          `${name} ${active}${limit ? `/${limit}` : ''}${queued ? ` +${queued}` : ''}`,
      ),
    ),
  );

/** The selected session's queue, then that of every other session with something to do. */
class QueuePane implements Pane {
  private keys: string[] = [];
  private readonly view = new BlockView(
    { count: () => this.keys.length, lines: (index, width) => this.blockOf(this.keys[index] ?? '', width) },
    'bar',
  );

  constructor(private readonly shell: Shell) {}

  subtitle(): string {
    const { sessions, observable } = this.shell.activity;
    const waiting = sessions.flatMap((session) => session.waiting).length;
    const running = sessions.filter((session) => session.running).length;
    if (!observable) return running > 0 ? `${running} running · waiting not observable` : 'not observable';
    return `${running} running · ${counted(waiting, 'message')} waiting`;
  }

  lines(viewport: Viewport): Line[] {
    const { session, activity } = this.shell;
    this.keys = [
      ...new Set([...(session ? [session.key] : []), ...activity.sessions.filter(isBusy).map(({ key }) => key)]),
    ];
    const lanes = activity.lanes?.length ? [laneLine(activity.lanes)] : [];
    if (this.keys.length === 0) return [...lanes, line(faint('No session is selected, and none is busy.'))];
    return [...lanes, ...this.view.lines({ ...viewport, height: viewport.height - lanes.length })];
  }

  move(motion: Motion): void {
    this.view.move(motion);
  }

  openHistory(): void {
    this.shell.showInHistory({ sessionKey: this.keys[this.view.cursor] });
    this.view.select(0);
  }

  private blockOf(key: string, width: number): Line[] {
    const { installation, activity, session: selected } = this.shell;
    const session = key === selected?.key ? selected : installation.sessions.find((one) => one.key === key);
    const policy = queuePolicy(session ?? { key, row: {} }, installation.config.settings, installation.profile);
    const view = {
      policy,
      activity: activity.sessions.find((one) => one.key === key),
      observable: activity.observable,
      note: activity.note,
    };
    const title = line(span(shortKey(key), 'strong'), key === selected?.key && faint(' (selected)'));
    return [rule(width, title), ...queueLines(view, this.shell.now(), width), []];
  }
}

export const QUEUE_PANE: PaneDefinition<QueuePane> = {
  id: 'queue',
  title: 'Queue',
  create: (shell) => new QueuePane(shell),
  actions: [
    {
      id: 'open',
      keys: ['enter'],
      label: "Open that session's history",
      hint: 'history',
      run: (pane) => pane.openHistory(),
    },
  ],
};
