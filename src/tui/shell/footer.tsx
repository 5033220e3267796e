import { memo, type ReactElement } from 'react';
import { textWidth } from '../../view/line.ts';
import { KeyHints } from '../components/key-hints.tsx';
import { useStore } from '../hooks/use-stores.ts';
import { keyLabel } from '../keys/key.ts';
import type { BoundAction, Keymap } from '../keys/keymap.ts';
import { usePane, useShell } from './contexts.ts';

/** What the product is for. They are shown even while they cannot be used, and pressing one then says why. */
const WRITES = ['send', 'new', 'reset', 'compact'];
const LAST = ['palette', 'help', 'quit'];
/** In one row, this many of a pane's own keys outlast the palette. */
const FOREMOST = 3;
const TWO_ROWS = { fromRows: 30, belowColumns: 170 };

type Hint = [key: string, meaning: string, isDisabled: boolean];

const hintOf = ({ keys, hint = '', disabledReason }: BoundAction): Hint => [
  keyLabel(keys[0] ?? ''),
  hint,
  disabledReason?.() !== undefined,
];

const widthTaken = ([key, meaning]: Hint): number => textWidth(`${key} ${meaning}  `);

/** Of `shown`, those that fit. The `needless` get what room is left, in their order. */
function thatFit(shown: BoundAction[], needless: BoundAction[], width: number): Hint[] {
  const hints = new Map(shown.map((action) => [action, hintOf(action)]));
  let left = width + textWidth('  ');
  for (const action of [...shown.filter((one) => !needless.includes(one)), ...needless]) {
    const taken = widthTaken(hints.get(action) as Hint);
    if (taken > left && needless.includes(action)) hints.delete(action);
    else left -= taken;
  }
  return [...hints.values()];
}

function hintRows({ actions, layers }: Keymap, width: number, rows: number): Hint[][] {
  const ownsKey = (action: BoundAction): boolean =>
    actions.find(({ keys }) => keys.includes(action.keys[0] ?? '')) === action;
  const hinted = actions.filter((action) => action.hint && ownsKey(action));
  const named = (ids: string[]): BoundAction[] => ids.flatMap((id) => hinted.filter((action) => action.id === id));
  const usable = hinted.filter(({ id, disabledReason }) => ![...WRITES, ...LAST].includes(id) && !disabledReason?.());
  const own = usable.filter((action) => layers.some((layer) => !layer.isGlobal && layer.actions?.includes(action)));
  const others = usable.filter((action) => !own.includes(action));
  const spare = named(['palette']);
  if (rows >= TWO_ROWS.fromRows && width < TWO_ROWS.belowColumns)
    return [
      thatFit(own, own, width),
      thatFit([...named(WRITES), ...others, ...named(LAST)], [...spare, ...others], width),
    ];
  const pruning = others.filter(({ id }) => id === 'pruning');
  const needless = [
    ...own.slice(0, 1),
    ...pruning,
    ...own.slice(1, FOREMOST),
    ...others.filter((action) => !pruning.includes(action)).slice(0, 1),
    ...spare,
    ...own.slice(FOREMOST),
    ...others.slice(pruning.length + 1),
  ];
  return [thatFit([...named(WRITES), ...own, ...others, ...named(LAST)], needless, width)];
}

/** The writes, the help, and as many of the other usable actions as fit. */
export const Footer = memo(function Footer(): ReactElement {
  const { width, rows } = usePane();
  // As text, so that the same hints are the same value.
  const shown: Hint[][] = JSON.parse(
    useStore(useShell().keymap, (keymap) => JSON.stringify(hintRows(keymap, width, rows))),
  );
  return (
    <>
      {shown.map((hints, row) => (
        <KeyHints key={row} hints={hints} />
      ))}
    </>
  );
});
