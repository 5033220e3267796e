// Scrolling over blocks of any height. The cost follows the size of the screen, not of the list.

/** `step` and `to` move the cursor; `scroll` and `page` move the text. */
export type Motion =
  { step: 1 | -1 } | { to: number } | { scroll: number } | { page: number } | { edge: 'start' | 'end' };

/** `row` inverts the selected line, `bar` marks the margin of the selected block, and `none` is for text without a cursor. */
export type CursorStyle = 'row' | 'bar' | 'none';

export interface Geometry {
  style: CursorStyle;
  count: number;
  height: number;
  heightOf(index: number): number;
}

interface Position {
  index: number;
  offset: number;
}

export interface ScrollState {
  cursor: number;
  top: Position;
  /** Pinned to the end, so that new blocks scroll in. */
  isFollowing: boolean;
  /** Asks for the cursor's block to be brought into view: if it is a tall one, this line of it. */
  revealsLine?: number;
}

const startOf = (index: number): Position => ({ index, offset: 0 });
const isBefore = (a: Position, b: Position): boolean =>
  a.index < b.index || (a.index === b.index && a.offset < b.offset);
const earlier = (a: Position, b: Position): Position => (isBefore(a, b) ? a : b);
const later = (a: Position, b: Position): Position => (isBefore(a, b) ? b : a);
const within = (least: number, value: number, most: number): number => Math.max(least, Math.min(most, value));

function advance(from: Position, distance: number, { count, heightOf }: Geometry): Position {
  let [index, offset] = [from.index, from.offset + distance];
  while (offset < 0 && index > 0) offset += heightOf(--index);
  while (index < count - 1 && offset >= heightOf(index)) offset -= heightOf(index++);
  return { index, offset: Math.max(0, offset) };
}

const topShowingEndOf = (index: number, geometry: Geometry): Position =>
  advance(startOf(index + 1), -geometry.height, geometry);
const lastTop = (geometry: Geometry): Position => topShowingEndOf(geometry.count - 1, geometry);

function revealing(cursor: number, top: Position, line: number, geometry: Geometry): Position {
  const [start, end] = [startOf(cursor), topShowingEndOf(cursor, geometry)];
  if (line > 0 && isBefore(start, end))
    return { index: cursor, offset: Math.max(0, line - Math.floor(geometry.height / 3)) };
  return later(earlier(start, end), earlier(later(start, end), top));
}

/** The state as it can be shown, whatever has happened to the list or its height. */
export function settle(state: ScrollState, geometry: Geometry): ScrollState {
  const { isFollowing, revealsLine = geometry.style === 'row' ? 0 : undefined } = state;
  const last = geometry.count - 1;
  if (isFollowing || last < 0) return { cursor: Math.max(0, last), top: lastTop(geometry), isFollowing };
  const [cursor, index] = [within(0, state.cursor, last), within(0, state.top.index, last)];
  const top = { index, offset: within(0, state.top.offset, geometry.heightOf(index) - 1) };
  const shown = revealsLine === undefined ? top : revealing(cursor, top, revealsLine, geometry);
  return { cursor, top: earlier(shown, lastTop(geometry)), isFollowing };
}

/** A block taller than the screen is read to its end before the cursor leaves it. */
function stepped({ cursor, top }: ScrollState, direction: 1 | -1, geometry: Geometry): Partial<ScrollState> {
  const hasMore = direction > 0 ? isBefore(top, topShowingEndOf(cursor, geometry)) : isBefore(startOf(cursor), top);
  if (geometry.style === 'none' || hasMore) return { top: advance(top, direction, geometry) };
  return { cursor: cursor + direction, revealsLine: 0 };
}

function scrolled({ cursor, top: before }: ScrollState, distance: number, geometry: Geometry): Partial<ScrollState> {
  const top = earlier(advance(before, distance, geometry), lastTop(geometry));
  if (geometry.style === 'row') return { top, cursor: advance(startOf(cursor), distance, geometry).index };
  const [first, last] = [top.index, advance(top, geometry.height - 1, geometry).index];
  const isStuck = !isBefore(before, top) && !isBefore(top, before);
  return { top, cursor: isStuck ? (distance > 0 ? last : first) : within(first, cursor, last) };
}

function changeBy(motion: Motion, state: ScrollState, geometry: Geometry): Partial<ScrollState> {
  if ('step' in motion) return stepped(state, motion.step, geometry);
  if ('to' in motion) return { cursor: motion.to };
  if ('scroll' in motion) return scrolled(state, motion.scroll, geometry);
  if ('page' in motion)
    return scrolled(state, Math.trunc(motion.page * geometry.height) || Math.sign(motion.page), geometry);
  return motion.edge === 'start'
    ? { cursor: 0, top: startOf(0) }
    : { cursor: geometry.count - 1, top: lastTop(geometry) };
}

/** Moves a settled state. Where `mayFollow`, going on past the end starts following. */
export function move(
  state: ScrollState,
  motion: Motion,
  times: number,
  geometry: Geometry,
  mayFollow: boolean,
): ScrollState {
  let moved = state;
  for (let left = times; left > 0; left--)
    moved = settle({ ...moved, ...changeBy(motion, moved, geometry), isFollowing: false }, geometry);
  const isForward = !('to' in motion) && Object.values(motion).some((value) => value === 'end' || value > 0);
  const showsEnd = moved.cursor >= geometry.count - 1 && !isBefore(moved.top, lastTop(geometry));
  return { ...moved, isFollowing: mayFollow && isForward && showsEnd };
}
