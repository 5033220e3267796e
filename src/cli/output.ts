import { once } from 'node:events';
import type { Failure } from '../model/errors.ts';
import { escapeControls } from '../model/json.ts';
import { t } from '../model/language.ts';
import { redactedJson } from '../model/secrets.ts';
import type { Job } from '../model/time.ts';
import { gauge, percent } from '../view/format.ts';
import { faint, type Line, line, span, textLines } from '../view/line.ts';
import { paint, paletteFor } from '../view/paint.ts';

export interface Terminal {
  stdin: NodeJS.ReadStream;
  stdout: NodeJS.WriteStream;
  stderr: NodeJS.WriteStream;
  env: NodeJS.ProcessEnv;
}

const SCHEMA_VERSION = 1;
const WIDTH_IN_A_PIPE = 120;
const PROGRESS_DELAY_MS = 200;
const CLEAR_LINE = '\r\u001b[K';

export const jsonText = (value: object, indent?: number): string =>
  escapeControls(redactedJson({ schemaVersion: SCHEMA_VERSION, ...value }, indent));

/** As an error listener of a stream, it keeps the process going once nobody reads that stream. */
export const outliveOutput = (): void => {};

export class Output {
  private showsProgress = false;

  constructor(private readonly terminal: Terminal) {}

  get width(): number {
    return this.terminal.stdout.columns || WIDTH_IN_A_PIPE;
  }

  get isTerminal(): boolean {
    return this.terminal.stdout.isTTY === true;
  }

  /** Text as it is, for exports. Resolves once the reader has room for more. */
  async raw(text: string): Promise<void> {
    this.clearProgress();
    if (text !== '' && !this.terminal.stdout.write(text)) await once(this.terminal.stdout, 'drain');
  }

  lines(lines: readonly Line[]): Promise<void> {
    return this.raw(this.painted(lines, this.terminal.stdout));
  }

  /** One object on one line, or indented for a person to read. */
  json(value: object, { oneLine = false, unmasked }: { oneLine?: boolean; unmasked?: object } = {}): Promise<void> {
    const indent = this.isTerminal && !oneLine ? 2 : undefined;
    const masked = jsonText(value, indent);
    const text = unmasked
      ? escapeControls(JSON.stringify({ ...JSON.parse(masked), ...unmasked }, undefined, indent))
      : masked;
    return this.raw(`${text}\n`);
  }

  /** Remarks go to stderr, so that a pipe gets only the answer. */
  remark(lines: readonly Line[]): void {
    this.clearProgress();
    this.terminal.stderr.write(this.painted(lines, this.terminal.stderr));
  }

  failure({ message, hint }: Failure): void {
    const [first, ...rest] = textLines(message);
    this.remark([line(span(t`error: `, 'bad'), first), ...rest, ...textLines(hint, 'faint')]);
  }

  /** Shows a bar on a terminal once work has taken a moment, and nothing in a pipe. */
  progress(label: string): Job['onProgress'] {
    const { stderr, env } = this.terminal;
    if (!stderr.isTTY || !this.isTerminal) return undefined;
    let drawnAt = performance.now();
    return (done, total) => {
      if (performance.now() - drawnAt < PROGRESS_DELAY_MS) return;
      drawnAt = performance.now();
      const ratio = total > 0 ? done / total : 0;
      stderr.write(
        CLEAR_LINE + paint(line(gauge(ratio, 20), faint(` ${percent(ratio)} ${label}`)), paletteFor(true, env)),
      );
      this.showsProgress = true;
    };
  }

  clearProgress(): void {
    if (this.showsProgress) this.terminal.stderr.write(CLEAR_LINE);
    this.showsProgress = false;
  }

  private painted(lines: readonly Line[], stream: NodeJS.WriteStream): string {
    const palette = paletteFor(stream.isTTY === true, this.terminal.env);
    return lines.map((one) => `${paint(one, palette).trimEnd()}\n`).join('');
  }
}
