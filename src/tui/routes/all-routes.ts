import type { Config } from '../../config/config.ts';
import { type Overlay, parseOverlay } from '../../config/overlay.ts';
import { suggestedChanges } from '../../inspect/routes/suggestions.ts';
import { assertAccepted, mapRoutes, snippetOf } from '../../inspect/routes/what-if.ts';
import { counted } from '../../view/format.ts';
import { rule, wrap } from '../../view/layout.ts';
import { faint, type Line, line, textLines } from '../../view/line.ts';
import { diagramOf } from '../../view/routes/diagram.ts';
import { changeLines, changeSummary } from '../../view/routes/what-if.ts';
import { Monitor } from '../doctor/monitor.ts';
import type { Suggestion } from '../input/prompt.ts';
import { BlockView } from '../shell/block-view.ts';
import { type Loader, pendingLines } from '../shell/loader.ts';
import type { Motion, Pane, PaneDefinition, Shell, Viewport } from '../shell/pane.ts';
import { simulate } from './simulator.ts';

const MOST_FAN_ROWS = 50;

/** Every known sender's route, or with what-if changes, the sessions that would split or merge. */
class AllRoutes implements Pane {
  overlays: Overlay[] = [];
  private changed?: { of: Config; config: Config };
  private readonly loader: Loader<{ summary: string; blocks: ((width: number) => Line[])[] }>;
  private readonly view = new BlockView(
    {
      count: () => this.loader.current.value?.blocks.length ?? 0,
      lines: (index, width) => this.loader.current.value?.blocks[index]?.(width) ?? [],
    },
    'none',
  );

  constructor(readonly shell: Shell) {
    this.loader = shell.loader();
  }

  get config(): Config {
    const { config: of } = this.shell.installation;
    if (this.changed?.of !== of) this.changed = { of, config: this.overlays.length > 0 ? of.with(this.overlays) : of };
    return this.changed.config;
  }

  subtitle(): string | undefined {
    return this.overlays.length > 0 ? 'WHAT-IF, never saved' : undefined;
  }

  lines(viewport: Viewport): Line[] {
    const { width, height } = viewport;
    const { installation } = this.shell;
    const { examination, progress } = Monitor.of(this.shell);
    if (!examination) return pendingLines({ loading: progress !== undefined, progress }, width);
    const configs = { before: installation.config, after: this.config };
    const loaded = this.loader.get({
      of: [configs.after],
      version: [installation],
      work: async ({ signal }) => {
        const map = await mapRoutes(installation, examination.attendance, configs, signal);
        if (configs.before !== configs.after) {
          return { summary: changeSummary(map), blocks: map.changes.map((one) => (room) => changeLines(one, room)) };
        }
        const blocks = diagramOf(map.routes, configs.after).map((fan) => (room: number) => fan(room, MOST_FAN_ROWS));
        return { summary: `${counted(map.routes.length, 'known sender')}. A dotted wire is inferred.`, blocks };
      },
    });
    if (!loaded.value) return pendingLines(loaded, width);
    const snippet = this.overlays.length > 0 ? textLines(snippetOf(this.overlays), 'code') : [];
    const head = [...snippet, line(snippet.length > 0 ? loaded.value.summary : faint(loaded.value.summary))]
      .flatMap((one) => wrap(one, width))
      .concat([rule(width)]);
    return [...head, ...this.view.lines({ ...viewport, height: height - head.length })];
  }

  move(motion: Motion): void {
    this.view.move(motion);
  }

  /** Adds one change. A second one to the same setting replaces the first. */
  async edit(proposed?: Overlay): Promise<void> {
    const suggestions = suggestedChanges(this.config, proposed).map((value) => ({ value }));
    const suggest = (typed: string): Suggestion[] => suggestions.filter(({ value }) => value.includes(typed.trim()));
    const typed = await this.shell.prompt({ label: 'what if', help: 'SETTING=VALUE', suggest, picks: true });
    if (!typed?.trim()) return;
    const overlay = parseOverlay(typed);
    const overlays = [...this.overlays.filter(({ path }) => path.join('.') !== overlay.path.join('.')), overlay];
    assertAccepted(this.shell.installation.config.with(overlays));
    this.show(overlays);
  }

  show(overlays: Overlay[]): void {
    this.overlays = overlays;
    this.changed = undefined;
    this.view.move({ edge: 'start' });
  }
}

const whyNoChange = ({ overlays }: AllRoutes): string | undefined =>
  overlays.length > 0 ? undefined : 'Make a what-if change with e first.';

export const ALL_ROUTES_PANE: PaneDefinition<AllRoutes> = {
  id: 'all-routes',
  title: 'All routes',
  create: (shell) => new AllRoutes(shell),
  actions: [
    { id: 'what-if', keys: ['e'], label: 'Add a what-if change', hint: 'what if', run: (pane) => pane.edit() },
    {
      id: 'copy',
      keys: ['c'],
      label: 'Copy the changes as config',
      hint: 'copy',
      disabledReason: whyNoChange,
      run: ({ shell, overlays }) => shell.copy(snippetOf(overlays), 'the config snippet'),
    },
    {
      id: 'undo',
      keys: ['u'],
      label: 'Take back the last change',
      hint: 'undo',
      disabledReason: whyNoChange,
      run: (pane) => pane.show(pane.overlays.slice(0, -1)),
    },
    {
      id: 'simulate',
      keys: ['t'],
      label: 'Try a channel and peer under these changes',
      hint: 'try',
      run: (pane) => simulate(pane.shell, () => pane.config),
    },
  ],
};
