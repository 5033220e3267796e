import { fit, rule } from '../../view/layout.ts';
import { faint, inTone, type Line, line, span, textWidth } from '../../view/line.ts';
import { type Dialog, keyHints } from './dialog.ts';
import type { Key } from './keys.ts';
import { TextInput } from './text-input.ts';

export interface Suggestion {
  value: string;
  detail?: string;
}

export interface PromptOptions {
  /** On the rule above the text. */
  label: string;
  initial?: string;
  /** An example, or what the text may hold. */
  help?: string;
  multiLine?: boolean;
  /** Earlier answers, oldest first, for ↑ and ↓. */
  history?: readonly string[];
  /** Tab completes the highlighted one. */
  suggest?(text: string): readonly Suggestion[];
  /** Enter answers with the highlighted suggestion, where there is one. */
  picks?: boolean;
  onChange?(text: string): void;
}

const MOST_SUGGESTIONS = 8;
const MOST_TEXT_ROWS = 6;

export class Prompt implements Dialog {
  private readonly input = new TextInput();
  private highlighted = 0;
  /** How far back in the history the text is. At 0 it is the draft. */
  private recalled = 0;
  private draft = '';

  constructor(
    private readonly options: PromptOptions,
    private readonly answer: (text: string | undefined) => void,
  ) {
    this.input.value = options.initial ?? '';
  }

  get holdsText(): boolean {
    return this.input.value !== '';
  }

  lines(width: number, mostRows: number): Line[] {
    const { label, help, multiLine, picks } = this.options;
    const text = this.input.lines(Math.max(1, width - 2), Math.max(1, Math.min(MOST_TEXT_ROWS, mostRows - 2)));
    const hints = keyHints([
      ['enter', multiLine ? 'send' : picks ? 'run' : 'done'],
      ...(multiLine ? ([['^j', 'new line']] as const) : []),
      ...(this.suggestions().length > 0 ? ([['tab', 'complete']] as const) : []),
      ['esc', multiLine ? 'leave' : 'cancel'],
    ]);
    return [
      rule(width, line(span(label, 'accent'))),
      ...this.suggestionLines(width, Math.min(MOST_SUGGESTIONS, mostRows - 2 - text.length)),
      ...text.map((row, index) => line(index === 0 ? span('› ', 'accent') : '  ', row)),
      line(hints, help && faint(`  · ${help}`)),
    ];
  }

  press(key: Key): void {
    const { multiLine, picks, onChange } = this.options;
    const suggestions = this.recalled === 0 ? this.suggestions() : [];
    const suggested = suggestions[this.highlighted]?.value;
    const vertical = key.name === 'up' ? -1 : key.name === 'down' ? 1 : 0;
    const isNewline = key.name === 'ctrl+j' || key.name === 'alt+enter';
    const before = this.input.value;
    if (key.name === 'escape') this.cancel();
    else if (isNewline && multiLine) this.input.insert('\n');
    else if (isNewline || key.name === 'enter') this.answer((picks ? suggested : undefined) ?? before);
    else if (key.name === 'tab') this.input.value = suggested ?? before;
    else if (vertical && suggestions.length > 0) {
      this.highlighted = (this.highlighted + vertical + suggestions.length) % suggestions.length;
    } else if (!this.input.press(multiLine ? key : { ...key, text: key.text?.replaceAll('\n', ' ') })) {
      this.recall(-vertical);
    }
    if (this.input.value === before) return;
    this.highlighted = 0;
    if (!vertical) this.recalled = 0;
    onChange?.(this.input.value);
  }

  cancel(): void {
    this.answer(undefined);
  }

  private suggestions(): readonly Suggestion[] {
    return this.options.suggest?.(this.input.value) ?? [];
  }

  private suggestionLines(width: number, rows: number): Line[] {
    const suggestions = this.suggestions();
    const first = Math.max(0, this.highlighted - rows + 1);
    const column = Math.min(32, Math.max(0, ...suggestions.map(({ value }) => textWidth(value)))) + 2;
    return suggestions.slice(first, first + Math.max(0, rows)).map(({ value, detail }, index) => {
      const row = detail ? line(fit(line(value), column), faint(detail)) : line(value);
      return first + index === this.highlighted ? inTone(fit(line('> ', row), width), 'selected') : line('  ', row);
    });
  }

  private recall(steps: number): void {
    const history = this.options.history ?? [];
    const recalled = Math.max(0, Math.min(history.length, this.recalled + steps));
    if (recalled === this.recalled) return;
    if (this.recalled === 0) this.draft = this.input.value;
    this.recalled = recalled;
    this.input.value = recalled === 0 ? this.draft : (history.at(-recalled) ?? '');
  }
}
