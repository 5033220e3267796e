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

export interface Differences<T> {
  removed: Set<T>;
  added: Set<T>;
}

/**
 * By identity, between two lists without repeats. Where both keep their common items in one order, those cost a
 * comparison each, so 50,000 of them take a fraction of a millisecond.
 */
export function differences<T>(before: readonly T[], after: readonly T[]): Differences<T> {
  const [removed, added] = [new Set<T>(), new Set<T>()];
  for (let [old, next] = [0, 0]; old < before.length || next < after.length; ) {
    const was = before[old] as T;
    const is = after[next] as T;
    if (was === is) {
      old++;
      next++;
    } else if (added.delete(was)) old++;
    else if (removed.delete(is)) next++;
    else {
      if (old++ < before.length) removed.add(was);
      if (next++ < after.length) added.add(is);
    }
  }
  return { removed, added };
}
