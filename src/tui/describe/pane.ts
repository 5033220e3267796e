import { type Description, describeSession } from '../../inspect/describe/describe.ts';
import { sourceOf } from '../../storage/installation.ts';
import { describeLines } from '../../view/describe.ts';
import { findingLines } from '../../view/findings.ts';
import { rule } from '../../view/layout.ts';
import { type Line, line, plainText, strong } from '../../view/line.ts';
import { BlockView } from '../shell/block-view.ts';
import { type Loader, pendingLines } from '../shell/loader.ts';
import type { Motion, Pane, PaneDefinition, Shell, Viewport } from '../shell/pane.ts';

/** Large enough that copied text is neither wrapped nor cut. */
const COPY_SIZE = { width: 400, height: Infinity };

/** The selected session's description, kept current while it is open. */
class DescribePane implements Pane {
  private readonly loader: Loader<Description>;
  private shown: Line[] = [];
  private readonly view = new BlockView(
    { count: () => this.shown.length, lines: (index) => [this.shown[index] ?? []] },
    'none',
  );

  constructor(private readonly shell: Shell) {
    this.loader = shell.loader();
  }

  get hasArchive(): boolean {
    return this.loader.current.value?.timeline.some(({ archivedId }) => archivedId) ?? false;
  }

  lines(viewport: Viewport): Line[] {
    const { session, installation, activity, transcriptVersion } = this.shell;
    if (!session) return [];
    const loaded = this.loader.get({
      of: [session.key, session.store],
      version: [transcriptVersion, activity],
      work: () => describeSession(installation, session, activity, this.shell.now()),
    });
    this.shown = loaded.value ? this.layOut(viewport) : pendingLines(loaded, viewport.width);
    return this.view.lines(viewport);
  }

  move(motion: Motion): void {
    this.view.move(motion);
  }

  async openEarlier(): Promise<void> {
    const { session, installation } = this.shell;
    const [transcript] = session ? await sourceOf(installation, session).earlierTranscripts(session) : [];
    this.shell.showInHistory({ transcript });
  }

  copy(): void {
    const text = this.layOut(COPY_SIZE).map((one) => plainText(one).replace(/[\s─]+$/, ''));
    this.shell.copy(text.join('\n'), 'the description');
  }

  private layOut(size: Pick<Viewport, 'width' | 'height'>): Line[] {
    const { width } = size;
    const { session, installation } = this.shell;
    const description = this.loader.current.value;
    if (!session || !description) return [];
    const findings = this.shell.findingsFor(session).flatMap((finding) => findingLines(finding, width));
    return [
      ...describeLines(description, installation.config, this.shell.now(), size),
      ...(findings.length > 0 ? [rule(width, line(strong('What does the doctor say?'))), ...findings] : []),
    ];
  }
}

export const DESCRIBE_PANE: PaneDefinition<DescribePane> = {
  id: 'describe',
  title: 'Describe',
  create: (shell) => new DescribePane(shell),
  actions: [
    {
      id: 'older-transcript',
      keys: ['[', 'enter'],
      label: 'Open the transcript from before the last reset',
      hint: 'earlier transcript',
      disabledReason: ({ hasArchive }) => (hasArchive ? undefined : 'This session has no earlier transcript.'),
      run: (pane) => pane.openEarlier(),
    },
    { id: 'copy', keys: ['c'], label: 'Copy the description', hint: 'copy', run: (pane) => pane.copy() },
  ],
};
