import { wrap } from '../../view/layout.ts';
import { graphemes, type Line, line, span, textLines } from '../../view/line.ts';
import type { Key } from './keys.ts';

/** Enough to hold the longest emoji on one side of the cursor. */
const NEARBY = 64;
/** Only this much on each side of the cursor is laid out, however long a paste was. */
const LAID_OUT = 3000;

/** Editable text. The cursor moves by whole characters, so an emoji is never split. */
export class TextInput {
  private before = '';
  private after = '';

  get value(): string {
    return this.before + this.after;
  }

  set value(text: string) {
    [this.before, this.after] = [text, ''];
  }

  insert(text: string): void {
    this.before += text;
  }

  /** Returns false for a key that it has no use for. */
  press({ name, text }: Key): boolean {
    const lineStart = this.before.lastIndexOf('\n') + 1;
    const lineEnd = `${this.after}\n`.indexOf('\n');
    const previous = graphemes(this.before.slice(-NEARBY)).at(-1)?.length ?? 0;
    const next = graphemes(this.after.slice(0, NEARBY))[0]?.length ?? 0;
    const previousWord = /\S*\s*$/.exec(this.before.slice(-NEARBY))?.[0].length ?? 0;
    if (text !== undefined) this.insert(text);
    else if (name === 'left') this.moveBy(-previous);
    else if (name === 'right') this.moveBy(next);
    else if (name === 'ctrl+left') this.moveBy(-previousWord);
    else if (name === 'ctrl+right') this.moveBy(/^\s*\S*/.exec(this.after)?.[0].length ?? 0);
    else if (name === 'home' || name === 'ctrl+a') this.moveBy(lineStart - this.before.length);
    else if (name === 'end' || name === 'ctrl+e') this.moveBy(lineEnd);
    else if (name === 'up' && lineStart > 0) this.moveBy(lineStart - 1 - this.before.length);
    else if (name === 'down' && lineEnd < this.after.length) this.moveBy(`${this.after}\n`.indexOf('\n', lineEnd + 1));
    else if (name === 'backspace') this.erase(previous);
    else if (name === 'ctrl+w') this.erase(previousWord);
    else if (name === 'ctrl+u') this.erase(this.before.length - lineStart);
    else if (name === 'delete' || name === 'ctrl+d') this.after = this.after.slice(next);
    else if (name === 'ctrl+k') this.after = this.after.slice(lineEnd);
    else return false;
    return true;
  }

  /** At most `height` rows, the cursor's among them. */
  lines(width: number, height: number): Line[] {
    const [under = '\n'] = graphemes(this.after.slice(0, NEARBY));
    const above = textLines(this.before.slice(-LAID_OUT));
    const below = textLines(this.after.slice(under === '\n' ? 0 : under.length, LAID_OUT));
    // A plain space could be swallowed by wrapping.
    const cursor = span(under.trim() === '' ? '\u00a0' : under, 'selected');
    const rows = [...above.slice(0, -1), line(above.at(-1), cursor, below[0]), ...below.slice(1)].flatMap((one) =>
      wrap(one, width),
    );
    const cursorRow = rows.findIndex((row) => row.some(({ tone }) => tone === 'selected'));
    const first = Math.max(0, cursorRow - height + 1);
    return rows.slice(first, first + height);
  }

  private erase(length: number): void {
    this.before = this.before.slice(0, this.before.length - length);
  }

  private moveBy(distance: number): void {
    const [text, at] = [this.value, this.before.length + distance];
    [this.before, this.after] = [text.slice(0, at), text.slice(at)];
  }
}
