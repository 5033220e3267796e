import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import type { Size } from '../shell/frame.ts';

const CSI = '\u001b[';
/** Alternate screen, hidden cursor, no wrapping, wheel reports, marked pastes. */
const ENTER = `${CSI}?1049h${CSI}?25l${CSI}?7l${CSI}?1000h${CSI}?1006h${CSI}?2004h`;
const LEAVE = `${CSI}0m${CSI}?2004l${CSI}?1006l${CSI}?1000l${CSI}?7h${CSI}?25h${CSI}?1049l`;
const [BEGIN_UPDATE, END_UPDATE] = [`${CSI}?2026h`, `${CSI}?2026l`];

/**
 * Stands in for stdout under Ink's debug mode, which hands over what it drew as it is. Ink's own ways either clear
 * the screen for every frame or drift by a row.
 */
export class FullScreen extends EventEmitter {
  private shown: string[] = [];
  /** Where the rows that Ink is drawing belong. */
  private places: number[] = [];
  private isOpen = false;

  constructor(
    private readonly stdin: NodeJS.ReadStream,
    private readonly stdout: NodeJS.WriteStream,
  ) {
    super();
  }

  get columns(): number {
    return this.stdout.columns || 80;
  }

  get size(): Size {
    return { columns: this.columns, rows: this.stdout.rows || 24 };
  }

  enter(): void {
    this.isOpen = true;
    process.once('exit', this.leave);
    this.stdin.setRawMode(true).setEncoding('utf8').resume();
    this.stdout.write(ENTER);
  }

  readonly leave = (): void => {
    if (!this.isOpen) return;
    this.isOpen = false;
    try {
      fs.writeSync(process.stdout.fd, LEAVE);
      this.stdin.setRawMode(false).pause();
    } catch {
      // The terminal has gone, so there is nothing to restore.
    }
  };

  /** After a resize the terminal has moved or cut what it showed. */
  forget(): void {
    this.shown = [];
  }

  /** The rows that differ from those shown. Ink's time goes by the cell, so it is given only these. */
  changesTo(rows: string[]): string[] {
    this.places = [...rows.keys()].filter((index) => rows[index] !== this.shown[index]);
    this.shown = rows;
    return this.places.map((index) => rows[index] ?? '');
  }

  write(drawn: string, done?: () => void): boolean {
    const rows = drawn.split('\n');
    const changes = this.places.splice(0).map((place, index) => `${CSI}${place + 1}H${CSI}2K${rows[index] ?? ''}`);
    if (this.isOpen && changes.length > 0) this.stdout.write(BEGIN_UPDATE + changes.join('') + END_UPDATE);
    done?.();
    return true;
  }

  toClipboard(text: string): void {
    this.stdout.write(`\u001b]52;c;${Buffer.from(text).toString('base64')}\u0007`);
  }
}
