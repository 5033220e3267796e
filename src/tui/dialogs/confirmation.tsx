import { type ReactNode, use, useLayoutEffect, useRef } from 'react';
import { t } from '../../model/language.ts';
import { own } from '../../model/lenient.ts';
import { counted } from '../../model/numbers.ts';
import { hanging, wrap } from '../../view/layout.ts';
import { faint, line, span, strong } from '../../view/line.ts';
import { effectLines } from '../../view/proposal.ts';
import { KeyHints } from '../components/key-hints.tsx';
import { Lines } from '../components/lines.tsx';
import { Rule } from '../components/panel.tsx';
import { useLoad } from '../hooks/use-load.ts';
import { useStateFor } from '../hooks/use-state-for.ts';
import { commandName, type Key } from '../keys/key.ts';
import { useKeyLayer } from '../keys/use-actions.ts';
import { usePane, useShell } from '../shell/contexts.ts';
import { DialogContext } from './dialog-context.ts';
import type { Consequences } from './types.ts';

interface ConfirmationProps {
  question: string;
  details: Consequences | Promise<Consequences>;
  alsoYes?: string;
  onAnswer(isConfirmed: boolean): void;
}

/** The rows of the header, and this dialog's own rule and hints. */
const OTHER_ROWS = 5;
/** Longer than the gap between two letters of a word. */
const READING_MS = 500;
/** The wait is counted in steps, so that a stall, behind which keys pile up, does not use it up. */
const STEP_MS = 100;

export function Confirmation({ question, details, alsoYes, onAnswer }: ConfirmationProps): ReactNode {
  const { notify, readingMs = READING_MS } = useShell();
  const { width, rows } = usePane();
  const { isOnTop } = use(DialogContext);
  const checked = useLoad({ of: [details], work: details instanceof Promise && (() => details) });
  const shown = details instanceof Promise ? checked.value : details;

  // A yes counts only once the question has been on the screen for a moment, so typing cannot give it.
  const stepsLeft = useRef(Infinity);
  useLayoutEffect(() => {
    stepsLeft.current = isOnTop && shown ? Math.ceil(readingMs / STEP_MS) : Infinity;
    const timer = setInterval(() => --stepsLeft.current <= 0 && clearInterval(timer), STEP_MS);
    return () => clearInterval(timer);
  }, [isOnTop, shown, readingMs]);

  const text = [
    ...hanging([], [line(strong(question))], width),
    ...effectLines({ effects: [], diff: shown?.diff }).flatMap((one) => wrap(one, width)),
    ...(shown?.points.flatMap((point) => hanging(line(faint('• ')), [line(point)], width)) ?? [
      line(faint(t`checking…`)),
    ]),
  ];
  const room = Math.max(1, rows - OTHER_ROWS);
  const [first, setFirst] = useStateFor([shown, room], 0);
  const below = text.length - room - first;

  function press(key: Key): boolean {
    const name = commandName(key).toLowerCase();
    const distance = own({ down: 1, pagedown: room, up: -1, pageup: -room }, name);
    if (distance) {
      setFirst(Math.max(0, first + Math.min(below, distance)));
      return true;
    }
    const isYes = name === alsoYes || (name === 'y' && stepsLeft.current <= 0);
    onAnswer(isYes);
    if (!isYes && name === 'y') notify(t`Cancelled: y came before the question could be read.`, 'warn');
    // Quitting and suspending still work.
    return isYes || !name.startsWith('ctrl+');
  }
  useKeyLayer(isOnTop ? { dialog: { press } } : undefined);

  if (!isOnTop) return null;
  return (
    <>
      <Rule title={line(span(t`Confirm`, 'warn'))} />
      <Lines lines={text.slice(first, first + room)} />
      <KeyHints
        hints={
          shown ? [['y', t`yes`], ['n/esc', t`no`], text.length > room && ['↑↓', t`scroll`]] : [['esc', t`cancel`]]
        }
        note={below > 0 ? t`${counted(below, 'more line')} below` : undefined}
      />
    </>
  );
}
