import type { ReactElement } from 'react';
import { faint, line, span } from '../../view/line.ts';
import { Lines } from './lines.tsx';

type KeyHint = readonly [key: string, meaning: string, isDisabled?: boolean];

/** `y yes  n no  · note` */
export function KeyHints({
  hints,
  note,
}: {
  hints: readonly (KeyHint | false | undefined)[];
  note?: string;
}): ReactElement {
  const shown = hints.flatMap((hint, index) =>
    hint ? line(index > 0 && '  ', span(hint[0], hint[2] ? 'faint' : 'accent'), faint(` ${hint[1]}`)) : [],
  );
  return <Lines lines={[line(shown, note && faint(`  · ${note}`))]} />;
}
