import { acknowledgeLink } from '../../control/acknowledge.ts';
import { beyondVerdict, misroutedKeys } from '../../inspect/doctor/routing-findings.ts';
import { senderList } from '../../inspect/routes/senders.ts';
import { readSessionRoutes, type SessionRoutes } from '../../inspect/routes/session-routes.ts';
import type { Finding } from '../../model/finding.ts';
import { briefLines } from '../../view/findings.ts';
import { shortKey } from '../../view/format.ts';
import { rule } from '../../view/layout.ts';
import { faint, type Line, line } from '../../view/line.ts';
import { SenderLanes } from '../../view/routes/lanes.ts';
import { remedyLines, routesHeadLines } from '../../view/routes/session.ts';
import { Monitor } from '../doctor/monitor.ts';
import { BlockView } from '../shell/block-view.ts';
import { type Loader, pendingLines } from '../shell/loader.ts';
import type { Motion, Pane, PaneDefinition, Shell, Viewport } from '../shell/pane.ts';
import { ALL_ROUTES_PANE } from './all-routes.ts';
import { simulate } from './simulator.ts';

const LEAST_LANE_ROWS = 4;

/** Cause, exposure and fix for the selected session. */
class RoutesPane implements Pane {
  readonly monitor: Monitor;
  private readonly loader: Loader<{ routes: SessionRoutes; lanes: SenderLanes }>;
  private listed = { of: [] as readonly Finding[], keys: [] as string[], alarming: 0 };
  private shownKey?: string;
  private readonly view = new BlockView(
    {
      count: () => this.routes?.turns.length ?? 0,
      lines: (index, width) => this.loader.current.value?.lanes.lines(index, width) ?? [],
    },
    'bar',
  );

  constructor(readonly shell: Shell) {
    this.monitor = Monitor.of(shell);
    this.loader = shell.loader();
  }

  get routes(): SessionRoutes | undefined {
    return this.loader.current.value?.routes;
  }

  /** The sessions with a routing finding: the alarming ones, then those that cannot be judged. */
  get flagged(): { keys: string[]; alarming: number } {
    const { findings: of, alarms } = this.monitor;
    if (of !== this.listed.of) this.listed = { of, keys: misroutedKeys(of), alarming: misroutedKeys(alarms).length };
    return this.listed;
  }

  badge(): number {
    return this.flagged.alarming;
  }

  subtitle(): string | undefined {
    return this.shell.session && shortKey(this.shell.session.key);
  }

  lines(viewport: Viewport): Line[] {
    const { width, height } = viewport;
    const { session, installation, transcriptVersion } = this.shell;
    if (!session) return [line(faint('No session is selected. t shows where a message would land.'))];
    const { examination } = this.monitor;
    const loaded = this.loader.get({
      of: [session.key, session.store],
      version: [transcriptVersion, examination?.links.map(({ verdict, senders }) => verdict + senders.length).join()],
      work: async ({ signal }) => {
        const routes = await readSessionRoutes(installation, session, examination, signal);
        return { routes, lanes: new SenderLanes(routes) };
      },
    });
    if (!loaded.value) return pendingLines(loaded, width);
    const { routes, lanes } = loaded.value;
    if (this.shownKey !== session.key) [this.shownKey, this.view.following] = [session.key, true];
    const head = [
      ...routesHeadLines(routes, installation.config, width, Math.max(3, Math.floor(height / 4))),
      ...beyondVerdict(this.monitor.findingsFor(session), routes.sharing).flatMap((one) => briefLines(one, width)),
      rule(width),
      ...lanes.heading(width - 2).map((one) => line('  ', one)),
    ];
    const remedy = remedyLines(routes, width);
    const foot = (remedy.length > 0 ? [rule(width), ...remedy] : []).slice(
      0,
      Math.max(0, height - head.length - LEAST_LANE_ROWS),
    );
    const body = this.view.lines({ ...viewport, height: Math.max(0, height - head.length - foot.length) });
    return [...head, ...(routes.turns.length > 0 ? body : [line(faint('No messages yet.'))]), ...foot];
  }

  move(motion: Motion): void {
    this.view.move(motion);
    this.view.following = this.view.showsEnd();
  }

  openTurn(): void {
    this.shell.showInHistory({ entryId: this.routes?.turns[this.view.cursor]?.entryId });
  }

  nextFlagged(step: 1 | -1): void {
    const { keys } = this.flagged;
    const index = keys.indexOf(this.shell.session?.key ?? '');
    const key = keys.at(index < 0 ? 0 : (index + step) % keys.length);
    const session = this.shell.installation.sessions.find((one) => one.key === key);
    if (session) this.shell.select(session);
  }

  async toggleAcknowledged(): Promise<void> {
    const { installation, readOnly } = this.shell;
    const link = this.routes?.link;
    if (!link) return;
    const acknowledged = link.verdict !== 'acknowledged';
    const question = `Are ${senderList(link.senders)} one person?`;
    const effect = `The link "${link.name}" stays quiet until its members change. The config is not touched.`;
    if (acknowledged && !(await this.shell.confirm(question, [effect]))) return;
    await acknowledgeLink(installation, link.name, { acknowledged, readOnly });
    this.shell.notify(acknowledged ? `Acknowledged "${link.name}".` : `"${link.name}" is checked again.`, 'good');
    this.monitor.refresh();
  }
}

const whyNoneFlagged = ({ flagged, shell }: RoutesPane): string | undefined =>
  flagged.keys.some((key) => key !== shell.session?.key) ? undefined : 'No other session has a routing finding.';

export const ROUTES_PANE: PaneDefinition<RoutesPane> = {
  id: 'routes',
  title: 'Routes',
  create: (shell) => new RoutesPane(shell),
  actions: [
    {
      id: 'next-flagged',
      keys: ['n'],
      label: 'Next session with a routing finding',
      hint: 'next flagged',
      disabledReason: whyNoneFlagged,
      run: (pane) => pane.nextFlagged(1),
    },
    {
      id: 'previous-flagged',
      keys: ['N'],
      label: 'Previous session with a routing finding',
      disabledReason: whyNoneFlagged,
      run: (pane) => pane.nextFlagged(-1),
    },
    {
      id: 'copy-fix',
      keys: ['c'],
      label: 'Copy the config snippet that parts these senders',
      hint: 'copy fix',
      disabledReason: ({ routes }) => (routes?.remedy?.snippet ? undefined : 'No config change is needed here.'),
      run: ({ shell, routes }) => shell.copy(routes?.remedy?.snippet ?? '', 'the config snippet'),
    },
    {
      id: 'acknowledge',
      keys: ['a'],
      label: 'Acknowledge the link as one person, or take that back',
      hint: 'acknowledge',
      disabledReason: ({ routes, shell }) =>
        shell.readOnly
          ? 'Nothing is written under --read-only.'
          : routes?.link
            ? undefined
            : 'No link joins senders here.',
      run: (pane) => pane.toggleAcknowledged(),
    },
    {
      id: 'what-if',
      keys: ['e'],
      label: 'What if the config were different',
      hint: 'what if',
      run: ({ shell, routes }) => shell.open(ALL_ROUTES_PANE).edit(routes?.remedy?.change),
    },
    {
      id: 'simulate',
      keys: ['t'],
      label: 'Try a channel and peer',
      hint: 'try',
      run: ({ shell }) => simulate(shell, () => shell.installation.config),
    },
    {
      id: 'all-routes',
      keys: ['A'],
      label: "Every known sender's route",
      hint: 'all',
      run: ({ shell }) => void shell.open(ALL_ROUTES_PANE),
    },
    {
      id: 'open',
      keys: ['enter'],
      label: 'Open this turn in the history',
      disabledReason: ({ routes }) => (routes?.turns.length ? undefined : 'There is no turn.'),
      run: (pane) => pane.openTurn(),
    },
  ],
};
