import type { Controller } from '../../control/controller.ts';
import type { Catalog } from '../../inspect/catalog.ts';
import { asFailure } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import { sumOf } from '../../model/numbers.ts';
import type { ActivityReport } from '../../model/queue.ts';
import { redact } from '../../model/secrets.ts';
import { isSameSession, type Session } from '../../model/session.ts';
import { type Clock, SECOND } from '../../model/time.ts';
import { type Installation, NO_FILES_HINT, whyNoFiles } from '../../storage/installation.ts';
import { wrap } from '../../view/layout.ts';
import { type Line, line, type Tone } from '../../view/line.ts';
import { Confirmation, type Dialog } from '../input/dialog.ts';
import type { Key } from '../input/keys.ts';
import { Prompt, type PromptOptions } from '../input/prompt.ts';
import { type BoundAction, type OpenPane, openPane } from './actions.ts';
import { LiveState } from './live-state.ts';
import { Loader } from './loader.ts';
import { Page, pageOf } from './page.ts';
import type { HistoryTarget, Pane, PaneDefinition, Shell } from './pane.ts';

export interface WorkbenchOptions {
  catalog: Catalog;
  controller: Controller;
  now: Clock;
  readOnly: boolean;
  session?: Session;
  /** The state goes when the program does, so quitting loses nothing. */
  isDisposable?: boolean;
  onStart?(workbench: Workbench): void;
  panes: readonly PaneDefinition[];
  /** Asks for a frame. */
  redraw(): void;
  toClipboard(text: string): void;
  exit(): void;
}

const NOTICE_MS = 8 * SECOND;

/** Which panes and dialogs are open, and which has the keys. It draws nothing. */
export class Workbench implements Shell {
  readonly live: LiveState;
  readonly panes: OpenPane[];
  /** Over the panes, the last on top. */
  readonly overlays: OpenPane[] = [];
  readonly dialogs: Dialog[] = [];
  globalActions: BoundAction[] = [];
  current: OpenPane;
  zoomed = false;
  notice?: { message: string; tone: Tone };
  pickedTurn: Shell['pickedTurn'];
  private historyTarget?: HistoryTarget;
  private readonly work = new Set<Promise<unknown>>();
  private noticeTimer?: NodeJS.Timeout;

  constructor(readonly options: WorkbenchOptions) {
    this.live = new LiveState(options.catalog, options.controller, (error) => this.report(error), options.session);
    this.live.subscribe(options.redraw);
    this.panes = options.panes.map((definition) => {
      const reason = definition.needsFiles && whyNoFiles(this.installation);
      if (!reason) return openPane(definition, definition.create(this));
      const explanation = new Page(this, definition.title, (width) => wrap(line(`${reason} ${NO_FILES_HINT}`), width));
      return openPane({ ...definition, actions: [] }, explanation);
    });
    this.current = this.panes[0] as OpenPane;
    options.controller.ask = (question) => this.confirm(question);
  }

  get installation(): Installation {
    return this.options.catalog.installation;
  }

  get session(): Session | undefined {
    return this.live.session;
  }

  get transcriptVersion(): number {
    return this.live.transcriptVersion;
  }

  get activity(): ActivityReport {
    return this.live.activity;
  }

  get streamingReply(): string {
    return this.live.replies.get(this.session?.key ?? '') ?? '';
  }

  get readOnly(): boolean {
    return this.options.readOnly;
  }

  get badgeTotal(): number {
    return sumOf(this.panes, ({ pane }) => pane.badge?.() ?? 0);
  }

  get focused(): OpenPane {
    return this.overlays.at(-1) ?? this.current;
  }

  /** The focused pane's actions first: they win a shared key. */
  get actions(): BoundAction[] {
    return [...this.focused.actions, ...this.globalActions];
  }

  get isBusy(): boolean {
    return this.work.size > 0;
  }

  start(): void {
    this.live.start();
    for (const { pane } of this.panes) pane.start?.();
    this.track(this.options.controller.recover());
    this.options.onStart?.(this);
  }

  stop(): void {
    this.live.stop();
    clearTimeout(this.noticeTimer);
    for (const dialog of [...this.dialogs]) dialog.cancel();
    for (const { pane } of [...this.panes, ...this.overlays]) pane.close?.();
  }

  press(key: Key): void {
    const dialog = this.dialogs.at(-1);
    const quitsAnyway = key.name === 'ctrl+c' && !dialog?.holdsText;
    this.notice = undefined;
    if (key.name === 'ctrl+c' && !quitsAnyway) dialog?.cancel();
    else if (dialog && !quitsAnyway) dialog.press(key);
    else this.perform(this.actions.find(({ keys }) => keys.includes(key.name)));
  }

  perform(action: BoundAction | undefined): void {
    const reason = action?.disabledReason();
    if (reason) this.notify(`${action?.label}: ${reason}`, 'warn');
    // Not tracked: an action may be waiting for the operator, which is not being busy.
    else if (action)
      void (async () => action.run())()
        .catch((error) => this.report(error))
        .finally(this.redraw);
  }

  now(): number {
    return this.options.now();
  }

  findingsFor(session: Session): Finding[] {
    const findings = this.panes.flatMap(({ pane }) => pane.findingsFor?.(session) ?? []);
    return findings.filter(({ severity }) => severity !== 'info');
  }

  onChange(listener: () => void): void {
    this.live.subscribe(listener);
  }

  readonly redraw = (): void => this.options.redraw();

  loader<T>(): Loader<T> {
    return new Loader(this);
  }

  track(work: Promise<unknown>): void {
    this.busyWith(work).catch((error) => this.report(error));
  }

  /** Like `track`, for a caller that wants the result or the failure. */
  busyWith<T>(work: Promise<T>): Promise<T> {
    this.work.add(work);
    return work.finally(() => {
      this.work.delete(work);
      this.redraw();
    });
  }

  workStartedBy(start: () => unknown): Promise<unknown> {
    const earlier = new Set(this.work);
    start();
    return Promise.allSettled([...this.work].filter((work) => !earlier.has(work)));
  }

  select(session: Session): void {
    if (!isSameSession(session, this.session)) this.pickedTurn = undefined;
    this.live.select(session);
  }

  show(paneId: string): void {
    while (this.overlays.length > 0) this.closeOverlay();
    this.current = this.panes.find(({ id }) => id === paneId) ?? this.current;
    this.redraw();
  }

  showInHistory(target: HistoryTarget): void {
    const session = this.installation.sessions.find(({ key }) => key === target.sessionKey);
    if (session && session.key !== this.session?.key) this.select(session);
    this.historyTarget = target;
    this.show('history');
  }

  takeHistoryTarget(): HistoryTarget | undefined {
    const target = this.historyTarget;
    this.historyTarget = undefined;
    return target;
  }

  open<P extends Pane>(definition: PaneDefinition<P>): P {
    const pane = definition.create(this);
    this.overlays.push(openPane(definition, pane));
    this.redraw();
    return pane;
  }

  closeOverlay(): void {
    this.overlays.pop()?.pane.close?.();
  }

  page(title: string, lines: (width: number) => Line[]): void {
    this.open(pageOf(title, lines));
  }

  prompt(options: PromptOptions): Promise<string | undefined> {
    return this.ask((answer) => new Prompt(options, answer));
  }

  confirm(question: string, details: readonly string[] = []): Promise<boolean> {
    return this.ask((answer) => new Confirmation(question, details, answer));
  }

  notify(message: string, tone: Tone = 'plain'): void {
    this.notice = { message, tone };
    clearTimeout(this.noticeTimer);
    // A failure stays until the next key.
    if (tone !== 'bad') this.noticeTimer = setTimeout(() => this.dismissNotice(), NOTICE_MS).unref();
    this.redraw();
  }

  report(error: unknown): void {
    if (error instanceof Error && error.name === 'AbortError') return;
    const { message, hint } = asFailure(error);
    this.notify(`✗ ${message} ${hint}`, 'bad');
  }

  copy(text: string, what: string): void {
    this.options.toClipboard(redact(text));
    this.notify(`Copied ${what}.`, 'good');
  }

  private dismissNotice(): void {
    this.notice = undefined;
    this.redraw();
  }

  private ask<T>(create: (answer: (value: T) => void) => Dialog): Promise<T> {
    return new Promise((resolve) => {
      const dialog = create((value) => {
        this.dialogs.splice(this.dialogs.indexOf(dialog), 1);
        resolve(value);
        this.redraw();
      });
      // A question that comes up while the operator types waits for the end of that text, and is not covered again.
      const top = this.dialogs.at(-1);
      if (top?.holdsText || (top instanceof Confirmation && dialog instanceof Prompt)) this.dialogs.unshift(dialog);
      else this.dialogs.push(dialog);
      this.redraw();
    });
  }
}
