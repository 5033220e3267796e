import { type ReactNode, use, useLayoutEffect, useRef } from 'react';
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

export function Confirmation({ question, details, alsoYes, onAnswer }: ConfirmationProps): ReactNode {
  const { pacer } = useShell();
  const { width, rows } = usePane();
  const { isOnTop } = use(DialogContext);
  const checked = useLoad({ of: [details], work: details instanceof Promise && (() => details) });
  const shown = details instanceof Promise ? checked.value : details;

  // A yes counts only once the question has been painted, so typing ahead cannot give it.
  const askedAfterFrame = useRef(Infinity);
  useLayoutEffect(() => {
    askedAfterFrame.current = isOnTop && shown ? pacer.frames : Infinity;
  }, [isOnTop, shown, pacer]);

  const text = [
    ...hanging([], [line(strong(question))], width),
    ...effectLines({ effects: [], diff: shown?.diff }).flatMap((one) => wrap(one, width)),
    ...(shown?.points.flatMap((point) => hanging(line(faint('• ')), [line(point)], width)) ?? [
      line(faint('checking…')),
    ]),
  ];
  const room = Math.max(1, rows - OTHER_ROWS);
  const [first, setFirst] = useStateFor([shown, room], 0);
  const below = text.length - room - first;

  function press(key: Key): boolean {
    const name = commandName(key).toLowerCase();
    const distance = own({ j: 1, down: 1, pagedown: room, k: -1, up: -1, pageup: -room }, name);
    if (distance) setFirst(Math.max(0, first + Math.min(below, distance)));
    const isYes = name === alsoYes || (name === 'y' && pacer.frames > askedAfterFrame.current);
    const isNo = name === 'escape' || (shown !== undefined && (name === 'n' || name === 'q'));
    if (isYes || isNo) onAnswer(isYes);
    return isYes || isNo;
  }
  useKeyLayer(isOnTop ? { dialog: { press } } : undefined);

  if (!isOnTop) return null;
  return (
    <>
      <Rule title={line(span('Confirm', 'warn'))} />
      <Lines lines={text.slice(first, first + room)} />
      <KeyHints
        hints={shown ? [['y', 'yes'], ['n/esc', 'no'], text.length > room && ['j/k', 'scroll']] : [['esc', 'cancel']]}
        note={below > 0 ? `${counted(below, 'more line')} below` : undefined}
      />
    </>
  );
}
