import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import type { Size } from '../shell/frame.ts';

const CSI = '\u001b[';
/** Alternate screen, hidden cursor, no wrapping, wheel reports, marked pastes. */
const ENTER = `${CSI}?1049h${CSI}?25l${CSI}?7l${CSI}?1000h${CSI}?1006h${CSI}?2004h`;
const LEAVE = `${CSI}0m${CSI}?2004l${CSI}?1006l${CSI}?1000l${CSI}?7h${CSI}?25h${CSI}?1049l`;
const [BEGIN_UPDATE, END_UPDATE] = [`${CSI}?2026h`, `${CSI}?2026l`];

/**
 * Stands in for stdout under Ink's debug mode, which hands over whole frames, and writes only the rows that
 * changed. Ink's own ways either clear the screen for every frame or drift by a row.
 */
export class FullScreen extends EventEmitter {
  private shown: string[] = [];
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

  write(frame: string, done?: () => void): boolean {
    const rows = frame.split('\n');
    const changes = rows
      .map((row, index) => (row === this.shown[index] ? '' : `${CSI}${index + 1}H${CSI}2K${row}`))
      .join('');
    if (this.isOpen && changes !== '') this.stdout.write(BEGIN_UPDATE + changes + END_UPDATE);
    this.shown = rows;
    done?.();
    return true;
  }

  toClipboard(text: string): void {
    this.stdout.write(`\u001b]52;c;${Buffer.from(text).toString('base64')}\u0007`);
  }
}
