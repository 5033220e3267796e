import { hanging, rule } from '../../view/layout.ts';
import { faint, type Line, line, span, strong } from '../../view/line.ts';
import type { Key } from './keys.ts';

/** Sits at the bottom of the screen, and takes every key until it is answered. */
export interface Dialog {
  /** The operator has typed something into it. */
  readonly holdsText?: boolean;
  lines(width: number, mostRows: number): Line[];
  press(key: Key): void;
  cancel(): void;
}

/** `y yes  n no` */
export const keyHints = (hints: readonly (readonly [key: string, meaning: string])[]): Line =>
  hints.flatMap(([key, meaning], index) => line(index > 0 && '  ', span(key, 'accent'), faint(` ${meaning}`)));

export class Confirmation implements Dialog {
  /** A `y` counts only once the question has been on screen, so typing ahead cannot answer it. */
  private shown = false;

  constructor(
    private readonly question: string,
    private readonly details: readonly string[],
    private readonly answer: (confirmed: boolean) => void,
  ) {}

  lines(width: number, mostRows: number): Line[] {
    this.shown = true;
    const text = [
      ...hanging([], [line(strong(this.question))], width),
      ...this.details.flatMap((detail) => hanging(line(faint('• ')), [line(detail)], width)),
    ];
    const hints = keyHints([
      ['y', 'yes'],
      ['n/esc', 'no'],
    ]);
    return [rule(width, line(span('Confirm', 'warn'))), ...text.slice(0, Math.max(1, mostRows - 2)), hints];
  }

  press({ name }: Key): void {
    if (name.toLowerCase() === 'y' && this.shown) this.answer(true);
    else if (['n', 'N', 'q', 'escape'].includes(name)) this.cancel();
  }

  cancel(): void {
    this.answer(false);
  }
}
