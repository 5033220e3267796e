import type { ReactElement, ReactNode } from 'react';
import { Tui } from '../app.tsx';
import { useStore } from '../hooks/use-stores.ts';
import type { Stage } from './stage.ts';

/** The key makes React start afresh after a switch, with no selection, page or question left over. */
export function StagedTui({ stage, banner }: { stage: Stage; banner?: ReactNode }): ReactElement {
  const stores = useStore(stage, (one) => one.stores);
  return <Tui key={stage.turn} stores={stores} banner={banner} />;
}
