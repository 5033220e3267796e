import type { Finding } from '../../model/finding.ts';
import type { ActivityReport } from '../../model/queue.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import type { Installation } from '../../storage/installation.ts';
import type { Line, Tone } from '../../view/line.ts';
import type { PromptOptions } from '../input/prompt.ts';
import type { Loader } from './loader.ts';

export interface Viewport {
  width: number;
  height: number;
  focused: boolean;
  /** No other pane is on screen. */
  alone?: boolean;
}

/** `step` moves the cursor; `scroll` and `page` move the text. */
export type Motion = { step: 1 | -1 } | { scroll: number } | { page: number } | { edge: 'start' | 'end' };

/** State that outlives frames, and turns itself into the lines that are visible. */
export interface Pane {
  /** Called for each frame in which the pane is visible, so it has to stay cheap. Long lines are cut. */
  lines(viewport: Viewport): Line[];
  move(motion: Motion): void;
  /** Esc. Returns false when there is nothing inside the pane to step out of. */
  back?(): boolean;
  /** Beside the title, where there is room for one. */
  subtitle?(): string | undefined;
  /** Called once after the first frame, for panes that work while they are hidden. */
  start?(): void;
  /** How many things here need a look. Shown on the tab. */
  badge?(): number;
  /** What this pane knows to be wrong with a session, worst first. Flags its row in the list. */
  findingsFor?(session: Session): readonly Finding[];
  close?(): void;
}

/** One row of the table behind keys, footer, help, palette and docs/keys.md. */
export interface Action<Subject> {
  /** What is typed in the palette. */
  id: string;
  /** A character, or a name such as `enter` or `ctrl+n`. None makes it a palette action. */
  keys: readonly string[];
  label: string;
  /** A word or two. Only actions that have one appear in the footer. */
  hint?: string;
  disabledReason?(subject: Subject): string | undefined;
  /** A failure is shown to the operator. */
  run(subject: Subject): void | Promise<void>;
}

export interface PaneDefinition<P extends Pane = Pane> {
  id: string;
  title: string;
  /** Tried before the global actions while the pane has the focus. */
  actions: readonly Action<P>[];
  /** Not made where only a gateway's API is in reach: a sentence stands in its place. */
  needsFiles?: boolean;
  create(shell: Shell): P;
}

export interface HistoryTarget {
  /** Selected in the list, if it is there. */
  sessionKey?: string;
  /** Default: the session's current one. */
  transcript?: Transcript;
  entryId?: string;
  /** Highlighted, and found again by `n`. */
  find?: string;
}

/** What a pane may know of the program around it. None of it writes to the state directory. */
export interface Shell {
  readonly installation: Installation;
  /** The selection. A new object whenever its row changes. */
  readonly session: Session | undefined;
  /** Grows whenever the selected session's transcript may have changed. */
  readonly transcriptVersion: number;
  readonly activity: ActivityReport;
  /** The reply that is arriving in the selected session, or ''. */
  readonly streamingReply: string;
  readonly readOnly: boolean;
  /** The sum of the tabs' badges. It changes as findings come and go. */
  readonly badgeTotal: number;
  /** The turn picked in History for the Context pane. Cleared when the selection moves. */
  pickedTurn: { entryId: string; transcript: Transcript } | undefined;
  now(): number;
  /** The warnings and errors that any pane has for a session. */
  findingsFor(session: Session): readonly Finding[];
  /** Calls back when the installation, the selection or its transcript changes. */
  onChange(listener: () => void): void;
  /** Asks for a frame. Keys, prompts and loaders do that themselves. */
  redraw(): void;
  loader<T>(): Loader<T>;
  /** Background work: its failure is shown, and a frame follows its end. */
  track(work: Promise<unknown>): void;
  select(session: Session): void;
  show(paneId: string): void;
  showInHistory(target: HistoryTarget): void;
  /** For History: where it was asked to go, once. */
  takeHistoryTarget(): HistoryTarget | undefined;
  /** Opens a pane over the others until Esc. */
  open<P extends Pane>(definition: PaneDefinition<P>): P;
  /** Opens text that can be scrolled, searched and copied. */
  page(title: string, lines: (width: number) => Line[]): void;
  /** Undefined when cancelled. */
  prompt(options: PromptOptions): Promise<string | undefined>;
  confirm(question: string, details?: readonly string[]): Promise<boolean>;
  notify(message: string, tone?: Tone): void;
  /** To the clipboard, with secrets masked. */
  copy(text: string, what: string): void;
}
