import { breathe } from './time.ts';

/** `Map.groupBy`, which Node 20 lacks. */
export function groupedBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

const SLICE_ITEMS = 250;

/** A long list in parts, with a turn for keys and frames between them. */
export async function* inSlices<T>(items: readonly T[], signal?: AbortSignal): AsyncGenerator<T[]> {
  for (let start = 0; start < items.length; start += SLICE_ITEMS) {
    yield items.slice(start, start + SLICE_ITEMS);
    await breathe(signal);
  }
}

export const isSameItems = <T>(a: readonly T[], b: readonly T[]): boolean =>
  a.length === b.length && a.every((item, index) => item === b[index]);
