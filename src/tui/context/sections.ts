import type { Preview } from '../../inspect/context/preview.ts';
import type { ContextRow } from '../../inspect/context/rows.ts';
import { type KnobState, knobStates } from '../../inspect/context/what-if.ts';
import { type Replay, replay } from '../../inspect/replay/replay.ts';
import type { Session } from '../../model/session.ts';
import { breakdownLines } from '../../view/context/breakdown.ts';
import { knobLine } from '../../view/context/policy.ts';
import { replayLines } from '../../view/context/replay.ts';
import { isNotable, rowLines } from '../../view/context/rows.ts';
import type { Line } from '../../view/line.ts';
import { BlockView } from '../shell/block-view.ts';
import { type Loader, pendingLines } from '../shell/loader.ts';
import type { Motion, Shell, Viewport } from '../shell/pane.ts';
import { remembered } from './remembered.ts';
import type { Supposer } from './supposer.ts';

/** What the pane shows under the bars. */
export interface Section {
  readonly title: string;
  lines(preview: Preview, viewport: Viewport): Line[];
  move(motion: Motion): void;
  close?(): void;
}

/** A stand-in for a missing result has no entry. */
const nameOf = ({ entry, sent }: ContextRow): string | undefined => entry?.id ?? sent?.toolCallId;

/** Tool results and whatever else is changed, or every message. */
export class Messages implements Section {
  showsAll = false;
  private items: ReturnType<typeof rowLines> = [];
  private readonly itemsFor = remembered<ReturnType<typeof rowLines>>();
  private readonly view = new BlockView(
    { count: () => this.items.length, lines: (index, width) => [this.items[index]?.line(width) ?? []] },
    'row',
  );

  get title(): string {
    return this.showsAll ? 'every message' : '';
  }

  get selected(): ContextRow | undefined {
    return this.items[this.view.cursor]?.row;
  }

  lines({ rows, request }: Preview, viewport: Viewport): Line[] {
    const before = this.selected;
    this.items = this.itemsFor([rows, this.showsAll], () => {
      const shown = this.showsAll || !rows.some(isNotable) ? rows : rows.filter(isNotable);
      const items = rowLines(shown, request.policy.keepLastAssistants);
      const stillThere = items.findIndex(({ row }) => row && before && nameOf(row) === nameOf(before));
      this.view.select(stillThere >= 0 ? stillThere : items.findIndex(({ row }) => row));
      return items;
    });
    return this.view.lines(viewport);
  }

  move(motion: Motion): void {
    this.view.move(motion);
    if (!this.selected) this.view.move({ step: 'step' in motion && this.view.cursor > 0 ? motion.step : 1 });
  }
}

export class PolicyEditor implements Section {
  readonly title = 'policy';
  private knobs: KnobState[] = [];
  private readonly view = new BlockView(
    { count: () => this.knobs.length, lines: (index, width) => [knobLine(this.knobs[index] as KnobState, width)] },
    'row',
  );

  constructor(
    private readonly shell: Shell,
    private readonly supposer: Supposer,
  ) {}

  /** Read afresh, since keys may come faster than frames. */
  get selected(): KnobState | undefined {
    return this.readKnobs()[this.view.cursor];
  }

  lines(_preview: Preview, viewport: Viewport): Line[] {
    this.readKnobs();
    return this.view.lines(viewport);
  }

  move(motion: Motion): void {
    this.readKnobs();
    this.view.move(motion);
  }

  private readKnobs(): KnobState[] {
    this.knobs = knobStates(this.shell.installation, this.supposer.policy);
    return this.knobs;
  }
}

abstract class TextSection {
  private text: Line[] = [];
  private readonly view = new BlockView(
    { count: () => this.text.length, lines: (index) => [this.text[index] ?? []] },
    'none',
  );

  protected abstract layOut(preview: Preview, width: number): Line[];

  lines(preview: Preview, viewport: Viewport): Line[] {
    this.text = this.layOut(preview, viewport.width);
    return this.view.lines(viewport);
  }

  move(motion: Motion): void {
    this.view.move(motion);
  }
}

export class Breakdown extends TextSection implements Section {
  readonly title = 'breakdown';
  private readonly linesFor = remembered<Line[]>();

  protected layOut(preview: Preview, width: number): Line[] {
    return this.linesFor([preview, width], () => breakdownLines(preview, width));
  }
}

/** A replay reads whole transcripts, so it runs when it is opened or the policy changes, and not at each append. */
export class Replayed extends TextSection implements Section {
  private readonly loader: Loader<Replay>;

  constructor(
    private readonly shell: Shell,
    private readonly supposer: Supposer,
    readonly title: 'replay' | 'replay of all sessions',
  ) {
    super();
    this.loader = shell.loader();
  }

  close(): void {
    this.loader.cancel();
  }

  protected layOut(_preview: Preview, width: number): Line[] {
    const { installation, session } = this.shell;
    const [{ config }, { window }] = [this.supposer, this.supposer.supposed];
    const only: Session | undefined = this.title === 'replay' ? session : undefined;
    const loaded = this.loader.get({
      of: [only?.key, config, window],
      work: (job) => replay(installation, only ? [only] : installation.sessions, { config, window }, job),
    });
    return loaded.value ? replayLines(loaded.value, width) : pendingLines(loaded, width);
  }
}
