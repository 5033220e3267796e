import { PassThrough } from 'node:stream';

const PASTE_START = '\u001b[200~';
const PASTE_END = '\u001b[201~';
const CTRL_C = '\u0003';
const MOUSE = new RegExp(String.raw`${'\u001b'}\[<(0|6[45]);(\d+);(\d+)M`, 'g');
const NOTCHES: Record<string, number> = { 64: -1, 65: 1 };
/** A paste that stops for this long after a Ctrl-C is taken to have lost its end. */
const INTERRUPT_MS = 150;

/**
 * Stands between the terminal and Ink. Ink drops mouse reports, so they are emitted as `mouse` events. It also reads
 * an open paste from its start for every chunk, and waits for ever for its end, so a paste is handed over whole.
 */
export class TerminalInput extends PassThrough {
  readonly isTTY = true;
  private paste?: string[];
  /** The end of what came before, where half of a marker may be. */
  private recent = '';
  private interrupt?: NodeJS.Timeout;

  constructor(private readonly terminal: Pick<NodeJS.ReadStream, 'setRawMode'>) {
    super({ encoding: 'utf8' });
  }

  setRawMode(isRaw: boolean): this {
    this.terminal.setRawMode(isRaw);
    return this;
  }

  readonly receive = (chunk: string): void => {
    clearTimeout(this.interrupt);
    for (let rest = chunk; rest !== ''; ) {
      const marker = this.paste ? PASTE_END : PASTE_START;
      const at = (this.recent + rest).indexOf(marker);
      const part = at < 0 ? rest : rest.slice(0, at + marker.length - this.recent.length);
      this.recent = at < 0 ? (this.recent + part).slice(1 - marker.length) : '';
      rest = rest.slice(part.length);
      if (this.paste) this.paste.push(part);
      else this.passOn(part);
      if (at >= 0 && this.paste) this.endPaste(this.paste.join(''));
      else if (at >= 0) this.paste = [];
    }
    if (this.paste && chunk.includes(CTRL_C))
      this.interrupt = setTimeout(() => this.endPaste(PASTE_END + CTRL_C), INTERRUPT_MS);
  };

  private passOn(keys: string): void {
    this.write(keys);
    for (const [, button = '', column, row] of keys.matchAll(MOUSE))
      this.emit('mouse', { notches: NOTCHES[button] ?? 0, column: Number(column) - 1, row: Number(row) - 1 });
  }

  private endPaste(rest: string): void {
    this.paste = undefined;
    this.write(rest);
  }
}
