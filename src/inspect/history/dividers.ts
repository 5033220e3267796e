import type { Message } from '../../model/message.ts';
import { summarisedTokens } from '../../rules/compaction.ts';
import type { Scale } from '../../rules/pruning/size.ts';
import type { HistoryItem } from './history.ts';

/** Where a compaction parted the summarised from the kept. */
export interface Divider {
  tokens?: number;
  /** The first entry that it kept is older than any of these items, so the compaction stays where it is stored. */
  isFurtherUp: boolean;
}

const messagesOf = (items: readonly HistoryItem[]): Message[] => items.flatMap(({ entry }) => entry?.message ?? []);

/** The place among `items`, oldest first, of what the compaction at `index` kept first. */
function firstKept(items: readonly HistoryItem[], index: number): number | undefined {
  const id = items[index]?.entry?.firstKeptEntryId;
  if (id === undefined || id === items[index]?.entry?.id) return index;
  const at = items.findIndex(({ entry, unshown }) => entry?.id === id || unshown?.some((one) => one.id === id));
  return at < 0 ? undefined : at + (items[at]?.entry?.id === id ? 0 : 1);
}

export function dividerAt(items: readonly HistoryItem[], index: number, scale: Scale): Divider {
  const from = firstKept(items, index);
  const later = items.slice(index + 1);
  const next = later.findIndex(({ kind }) => kind === 'compaction' || kind === 'reset');
  const kept = from === undefined ? undefined : messagesOf(items.slice(from, index));
  const entry = items[index]?.entry;
  const tokens = entry && summarisedTokens(entry, kept, messagesOf(next < 0 ? later : later.slice(0, next)), scale);
  return { tokens, isFurtherUp: from === undefined };
}

/** The items with each compaction in front of the first one that it kept. */
export function withDividersInPlace(
  items: readonly HistoryItem[],
  scale: Scale,
): { items: HistoryItem[]; dividers: Map<HistoryItem, Divider> } {
  const dividers = new Map<HistoryItem, Divider>();
  const placed = items.map((item, index) => {
    if (item.kind !== 'compaction') return { item, place: index };
    dividers.set(item, dividerAt(items, index, scale));
    return { item, place: Math.min(index, firstKept(items, index) ?? index) - 0.5 };
  });
  return { items: placed.sort((a, b) => a.place - b.place).map(({ item }) => item), dividers };
}
