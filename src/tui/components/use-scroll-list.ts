import { useMemo, useState } from 'react';
import { searchable } from '../../model/words.ts';
import { type Line, plainText } from '../../view/line.ts';
import { useStateFor } from '../hooks/use-state-for.ts';
import { usePane } from '../shell/contexts.ts';
import { type CursorStyle, type Geometry, type Motion, move, type ScrollState, settle } from './scroll.ts';

/** The columns that a cursor takes. */
export const GUTTER = 2;

interface ListOptions<T> {
  items: readonly T[];
  style: CursorStyle;
  /** Asked only for items on or near the screen, but often: cache what is costly. Without it, an item is one row. */
  lines?(item: T, width: number, index: number): readonly Line[];
  /** Keeps the cursor on its item while the list changes around it. */
  keyOf?(item: T): unknown;
  /** For a cursor whose owner is elsewhere. `onMove` tells that owner. */
  selectedKey?: unknown;
  /** The list starts at its end, and stays there while it grows until the operator moves. */
  follows?: boolean;
  /** The last item is not the end yet, so reaching it does not start following. */
  hasMore?: boolean;
  /** The list starts afresh when this changes. */
  of?: unknown;
  onMove?(item: T, index: number, motion: Motion): void;
}

export interface VisibleItem<T> {
  item: T;
  index: number;
  /** Its lines that are on screen. */
  lines: readonly Line[];
  isSelected: boolean;
}

export interface ScrollListState<T> extends Pick<ScrollState, 'cursor' | 'isFollowing'> {
  style: CursorStyle;
  count: number;
  selected: T | undefined;
  visible(): VisibleItem<T>[];
  /** Puts the cursor on an item, which need not be in the list until the next render. In a tall one, shows `text`. */
  select(item: T, text?: string): void;
  setFollowing(isFollowing: boolean): void;
  move(motion: Motion, times?: number): void;
  setHeight(rows: number): void;
}

/** The cursor and the scroll position of a list that `ScrollList` draws. */
export function useScrollList<T>(options: ListOptions<T>): ScrollListState<T> {
  const { items, style, keyOf = (item) => item, follows = false } = options;
  const pane = usePane();
  const [height, setHeight] = useState(pane.rows);
  const start = { cursor: 0, top: { index: 0, offset: 0 }, isFollowing: follows };
  const [stored, store] = useStateFor<ScrollState & { key?: unknown; text?: string }>([options.of], start);
  const width = Math.max(1, pane.width - (style === 'none' ? 0 : GUTTER));
  const linesOf = (index: number): readonly Line[] =>
    (index < items.length && options.lines?.(items[index] as T, width, index)) || [[]];
  const geometry: Geometry = {
    style,
    count: items.length,
    height: Math.max(1, height),
    heightOf: (index) => linesOf(index).length,
  };

  const key = options.selectedKey ?? stored.key;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a list is searched only when it or the key changes.
  const found = useMemo(() => {
    const isAt = (index: number): boolean => index < items.length && keyOf(items[index] as T) === key;
    return key === undefined ? -1 : isAt(stored.cursor) ? stored.cursor : items.findIndex((_, index) => isAt(index));
  }, [items, key]);
  const cursor = found < 0 ? stored.cursor : found;
  // What is added in front of a list that grows does not push its text down.
  const top = follows ? { ...stored.top, index: stored.top.index + cursor - stored.cursor } : stored.top;
  const holdsText = (one: Line): boolean => searchable(plainText(one)).includes(searchable(stored.text ?? ''));
  const revealsLine = stored.text && found >= 0 ? linesOf(found).findIndex(holdsText) : stored.revealsLine;
  const state = settle({ ...stored, cursor, top, revealsLine }, geometry);
  const keep = (next: ScrollState): void =>
    store({ ...next, key: next.cursor < items.length ? keyOf(items[next.cursor] as T) : undefined });

  return {
    ...state,
    style,
    count: items.length,
    selected: items[state.cursor],
    setHeight,
    visible() {
      const shown: VisibleItem<T>[] = [];
      for (let { index, offset } = state.top, room = height; index < items.length && room > 0; index++, offset = 0) {
        const lines = linesOf(index).slice(offset, offset + room);
        shown.push({ item: items[index] as T, index, lines, isSelected: index === state.cursor });
        room -= lines.length;
      }
      return shown;
    },
    select: (item, text) => store({ ...state, isFollowing: false, revealsLine: 0, key: keyOf(item), text }),
    setFollowing: (isFollowing) => keep({ ...state, isFollowing }),
    move(motion, times = 1) {
      const next = move(state, motion, times, geometry, follows && !options.hasMore);
      keep(next);
      if (next.cursor < items.length) options.onMove?.(items[next.cursor] as T, next.cursor, motion);
    },
  };
}
