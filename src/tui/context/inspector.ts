import { setTimeout as sleep } from 'node:timers/promises';
import { isOutdated, type Preview, previewOf } from '../../inspect/context/preview.ts';
import { type ContextSource, readContext, readReported } from '../../inspect/context/source.ts';
import { policySnippet } from '../../inspect/context/what-if.ts';
import { inMib } from '../../model/limits.ts';
import type { Session } from '../../model/session.ts';
import { budgetLines } from '../../view/context/breakdown.ts';
import { diffLines } from '../../view/context/diff.ts';
import { summaryLines } from '../../view/context/summary.ts';
import { shortKey } from '../../view/format.ts';
import { jsonLines } from '../../view/json.ts';
import { rule, wrap } from '../../view/layout.ts';
import { faint, type Line, line } from '../../view/line.ts';
import { type Loaded, type Loader, pendingLines } from '../shell/loader.ts';
import type { Motion, Pane, Shell, Viewport } from '../shell/pane.ts';
import { remembered } from './remembered.ts';
import { Messages, type Section } from './sections.ts';
import { Supposer } from './supposer.ts';

const LEAST_SECTION_ROWS = 3;
/** A store with this many rows is searched for one of them only once the selection has come to rest. */
const LARGE_STORE_ROWS = 500;
const REST_MS = 300;
/** Of stored JSON. Working out more after every append would hold up the keys of the pane that has the focus. */
const MOST_CHARS_UNFOCUSED = 4 * 2 ** 20;
const TOO_LARGE = `This context is over ${inMib(MOST_CHARS_UNFOCUSED)}. Press 3 to see it.`;

export class Inspector implements Pane {
  readonly supposer: Supposer;
  readonly messages = new Messages();
  section: Section = this.messages;
  preview?: Preview;
  private timesOutdated = 0;
  private readonly source: Loader<ContextSource | undefined>;
  private readonly reported: Loader<ContextSource['reported']>;
  private readonly previewFor = remembered<Preview>();
  private readonly summaryFor = remembered<Line[]>();

  constructor(readonly shell: Shell) {
    this.supposer = new Supposer(shell);
    this.source = shell.loader();
    this.reported = shell.loader();
  }

  subtitle(): string {
    const { session } = this.shell;
    const { clock } = this.supposer.supposed;
    return [session && shortKey(session.key), clock && `clock ${clock}`, this.section.title]
      .filter(Boolean)
      .join(' · ');
  }

  lines(viewport: Viewport): Line[] {
    const { width, height, focused } = viewport;
    const loaded = this.shell.session && this.load(this.shell.session, focused);
    const preview = loaded?.value && this.previewOf(loaded.value);
    this.preview = preview;
    if (!loaded) return [line(faint('No session is selected.'))];
    if (!preview && !focused && 'value' in loaded) return wrap(line(faint(TOO_LARGE)), width);
    if (!preview) return pendingLines(loaded, width);
    const summary = this.summaryFor([preview, width], () => [
      ...summaryLines(preview, width),
      ...budgetLines(preview, width),
      rule(width),
    ]).slice(0, Math.max(1, height - LEAST_SECTION_ROWS));
    const body = this.section.lines(preview, { ...viewport, height: height - summary.length });
    return [...summary, ...(body.length > 0 ? body : [line(faint('No messages are in the context yet.'))])];
  }

  move(motion: Motion): void {
    this.section.move(motion);
  }

  back(): boolean {
    if (this.section !== this.messages) this.show(this.messages);
    else if (this.shell.pickedTurn) this.shell.pickedTurn = undefined;
    else return false;
    return true;
  }

  close(): void {
    this.source.cancel();
    this.reported.cancel();
    this.section.close?.();
  }

  /** Asking for the section that is showing goes back to the messages. */
  show(section: Section): void {
    this.section.close?.();
    this.section = section.title === this.section.title ? this.messages : section;
  }

  showDiff(): void {
    const row = this.messages.selected;
    if (row) this.shell.page('Stored and sent', (width) => diffLines(row, width));
  }

  showRequest(): void {
    const messages = this.preview?.request.anthropic();
    this.shell.page("The request's messages", (width) => jsonLines({ messages }, width));
  }

  copyPolicy(): void {
    const { installation } = this.shell;
    const snippet = policySnippet(installation, this.supposer.policy);
    this.shell.copy(snippet, `the policy, as ${installation.profile.name} spells it`);
  }

  /** The value is undefined for a context that is too large to be shown without the focus. */
  private load(session: Session, focused: boolean): Loaded<ContextSource | undefined> {
    const { installation, pickedTurn, transcriptVersion } = this.shell;
    return this.source.get({
      of: [session.store, session.key, session.row.sessionId, pickedTurn],
      version: [pickedTurn ?? transcriptVersion, session, installation.profile.name, focused],
      work: async ({ signal }) => {
        const mostChars = focused ? undefined : MOST_CHARS_UNFOCUSED;
        const source = await readContext(installation, session, { turn: pickedTurn, signal, mostChars });
        return mostChars && source.cutShort === 'limit' ? undefined : source;
      },
    });
  }

  private loadReported(session: Session): ContextSource['reported'] {
    const { installation } = this.shell;
    return this.reported.get({
      of: [session.store, session.key, session.row.sessionId, 'systemPromptReport' in session.row],
      work: async ({ signal }) => {
        if (installation.sessions.length > LARGE_STORE_ROWS) await sleep(REST_MS, undefined, { signal });
        return readReported(installation, session);
      },
    }).value;
  }

  private previewOf(source: ContextSource): Preview {
    const { config, supposed } = this.supposer;
    const now = this.supposer.timeFrom(source.turn?.time ?? this.shell.now());
    const reported = this.loadReported(source.session);
    if (this.preview && isOutdated(this.shell.installation, source.session, this.preview, now)) this.timesOutdated++;
    return this.previewFor([source, reported, config, supposed, this.timesOutdated], () => {
      const preview = previewOf(
        this.shell.installation,
        { ...source, reported },
        { config, now, window: supposed.window },
      );
      return { ...preview, isWhatIf: preview.isWhatIf || this.supposer.supposesAnything };
    });
  }
}
