import { type ReactNode, use, useState } from 'react';
import { t } from '../../model/language.ts';
import { counted } from '../../model/numbers.ts';
import { fit } from '../../view/layout.ts';
import { faint, line, span, textWidth } from '../../view/line.ts';
import { KeyHints } from '../components/key-hints.tsx';
import { Rule } from '../components/panel.tsx';
import { ListRow } from '../components/scroll-list.tsx';
import { useStateFor } from '../hooks/use-state-for.ts';
import type { Key } from '../keys/key.ts';
import { useKeyLayer } from '../keys/use-actions.ts';
import { usePane } from '../shell/contexts.ts';
import { DialogContext } from './dialog-context.ts';
import { type Editing, edited } from './editing.ts';
import { TextBox } from './text-box.tsx';
import type { PromptOptions, Suggestion } from './types.ts';

const MOST_SUGGESTIONS = 8;
const MOST_TEXT_ROWS = 6;
/** The rows of the header, and this dialog's own rule and hints. */
const OTHER_ROWS = 5;

interface PromptProps extends PromptOptions {
  /** The box is emptied. If it stays open, `restore` puts a text back in front of what has been typed since. */
  onSubmit(text: string, restore: (text: string) => void): void;
  onCancel(): void;
}

function Suggestions({
  all,
  highlighted,
  rows,
}: {
  all: readonly Suggestion[];
  highlighted: number;
  rows: number;
}): ReactNode {
  const first = Math.max(0, highlighted - rows + 1);
  const column = Math.min(32, Math.max(0, ...all.map(({ value }) => textWidth(value)))) + 2;
  return all.slice(first, first + Math.max(0, rows)).map(({ value, detail }, index) => {
    const row = detail ? line(fit(line(value), column), faint(detail)) : line(value);
    return <ListRow key={value} line={row} style="row" isSelected={first + index === highlighted} />;
  });
}

/** A text box with suggestions and a history. Only Esc, Ctrl-C and Enter leave it. */
export function Prompt(props: PromptProps): ReactNode {
  const { label, help, multiLine, picks, history = [], onChange } = props;
  const { isOnTop, questionsWaiting, setWriting } = use(DialogContext);
  const { rows } = usePane();
  const [text, setText] = useState<Editing>({ before: props.initial ?? '', after: '' });
  /** How far back in the history the text is, and the draft that it stands in for. */
  const [recalled, setRecalled] = useState({ steps: 0, draft: '' });
  const value = text.before + text.after;
  const suggestions = (recalled.steps === 0 && props.suggest?.(value)) || [];
  const [highlighted, highlight] = useStateFor([value], suggestions[0]?.isDestructive ? -1 : 0);
  const suggested = suggestions[highlighted]?.value;

  function change(next: Editing, steps = 0): void {
    setText(next);
    if (next.before + next.after === value) return;
    setRecalled({ steps, draft: recalled.steps === 0 ? value : recalled.draft });
    setWriting(true);
    onChange?.(next.before + next.after);
  }

  function submit(): void {
    setText({ before: '', after: '' });
    setRecalled({ steps: 0, draft: '' });
    setWriting(false);
    const restore = (old: string): void =>
      setText(({ before, after }) => ({ before: before || after ? `${old}\n${before}` : old, after }));
    props.onSubmit((picks ? suggested : undefined) ?? value, restore);
  }

  function moveVertically(direction: 1 | -1, key: Key): void {
    const moved = edited(text, key);
    const steps = Math.max(0, Math.min(history.length, recalled.steps - direction));
    if (suggestions.length > 0)
      highlight((Math.max(highlighted, direction < 0 ? 0 : -1) + direction + suggestions.length) % suggestions.length);
    else if (moved) setText(moved);
    else if (steps !== recalled.steps)
      change({ before: steps === 0 ? recalled.draft : (history.at(-steps) ?? ''), after: '' }, steps);
  }

  function press(key: Key): boolean {
    const { name } = key;
    const isNewline = name === 'ctrl+j' || name === 'alt+enter';
    if (name === 'ctrl+z' || (name === 'ctrl+c' && value === '')) return false;
    if (name === 'escape' || name === 'ctrl+c') props.onCancel();
    else if (name === 'enter' || (isNewline && !multiLine)) submit();
    else if (name === 'tab') change({ before: suggested ?? suggestions[0]?.value ?? value, after: '' });
    else if (name === 'up' || name === 'down') moveVertically(name === 'up' ? -1 : 1, key);
    else
      change(
        edited(text, { name, text: isNewline ? '\n' : multiLine ? key.text : key.text?.replaceAll('\n', ' ') }) ?? text,
      );
    return true;
  }
  useKeyLayer(isOnTop ? { dialog: { takesText: true, press } } : undefined);

  if (!isOnTop) return null;
  const room = Math.max(1, rows - OTHER_ROWS);
  const waiting =
    questionsWaiting > 0 && span(t` · ${counted(questionsWaiting, 'question')} waiting: enter or esc shows it`, 'warn');
  return (
    <>
      <Rule title={line(span(label, 'accent'), waiting)} />
      <Suggestions all={suggestions} highlighted={highlighted} rows={Math.min(MOST_SUGGESTIONS, room - 1)} />
      <TextBox text={text} mostRows={Math.min(MOST_TEXT_ROWS, room)} />
      <KeyHints
        hints={[
          ['enter', multiLine ? t`send` : picks ? t`run` : t`done`],
          multiLine && ['^j', t`new line`],
          suggestions.length > 0 && ['tab', t`complete`],
          ['esc', multiLine ? t`leave` : t`cancel`],
        ]}
        note={picks && value !== '' && suggestions.length === 0 ? t`nothing matches` : help}
      />
    </>
  );
}
