import { groupedBy } from '../../model/collections.ts';
import { type Fate, isSettled } from '../../model/fate.ts';
import type { HistoryItem } from './history.ts';

/** What stands under an item: the verdicts on turns that end there, and lost messages that came before the next item. */
export interface ItemMarks {
  verdicts: Fate[];
  unstored: Fate[];
}

/** A failed or aborted call says so itself. */
const speaksForItself = ({ entry }: HistoryItem, { fault, outcome }: Fate): boolean =>
  outcome === 'failed' &&
  (entry?.message?.stopReason === 'error' || (entry?.message?.stopReason === 'aborted' && !fault));

/** `fates` are those of one session. */
export function marksFrom(fates: readonly Fate[]): (item: HistoryItem, next: HistoryItem | undefined) => ItemMarks {
  const notable = fates.filter(
    (fate) => fate.fault || (isSettled(fate) && fate.outcome !== 'answered' && fate.outcome !== 'silent'),
  );
  const byEntry = groupedBy(notable, ({ replyId, entryId }) => replyId ?? entryId);
  const unstored = (byEntry.get(undefined) ?? []).filter(({ fault, outcome }) => fault && outcome !== 'waiting');
  return (item, next) => ({
    // Messages that shared a turn share its verdict.
    verdicts: (item.entry?.id === undefined ? [] : (byEntry.get(item.entry.id) ?? []))
      .slice(-1)
      .filter((fate) => !speaksForItself(item, fate)),
    unstored: unstored.filter(({ at }) => at >= (item.time ?? Infinity) && at < (next ? (next.time ?? 0) : Infinity)),
  });
}
