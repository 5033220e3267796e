import { BRIEF_COLUMNS_WIDTH } from '../../view/sessions.ts';

/** A line and a space on each side. */
export const FRAME_WIDTH = 4;
/** The cursor and the flag. */
export const LIST_MARGIN = 4;
export const LIST = 'sessions';
export const OVERVIEW = 'overview';

const TWO_COLUMNS_FROM = 120;
const THREE_COLUMNS_FROM = 200;
const SIDE_BY_SIDE = ['history', 'context'];
/** The overview under the list needs about this much. */
const LEAST_NAME_WIDTH = 12;

export interface Place {
  /** Of what is inside the frame. */
  left: number;
  width: number;
  isFramed: boolean;
  isZoomed?: boolean;
}

/** Beside other panes, the columns for a session's name and key: what they need, up to a limit that grows with the terminal. */
const nameWidth = (terminal: number, needed: number): number =>
  Math.max(LEAST_NAME_WIDTH, Math.min(needed, 24 + Math.floor((terminal - TWO_COLUMNS_FROM) / 8), 40));

/** The panes on screen. `focused` is a pane's id or a page's title, and `names` the columns that the list's names need. */
export function arrange(focused: string, terminal: number, isZoomed: boolean, names: number): Map<string, Place> {
  if (isZoomed || terminal < TWO_COLUMNS_FROM)
    return new Map([[focused, { left: 0, width: terminal, isFramed: false, isZoomed }]]);
  const framed = (left: number, width: number): Place => ({
    left: left + FRAME_WIDTH / 2,
    width: width - FRAME_WIDTH,
    isFramed: true,
  });
  const listWidth = FRAME_WIDTH + LIST_MARGIN + nameWidth(terminal, names) + BRIEF_COLUMNS_WIDTH;
  const isLeft = focused === LIST || focused === OVERVIEW;
  const showsPair = terminal >= THREE_COLUMNS_FROM && (isLeft || SIDE_BY_SIDE.includes(focused));
  const right = showsPair ? SIDE_BY_SIDE : isLeft ? SIDE_BY_SIDE.slice(0, 1) : [focused];
  const edge = (index: number): number => listWidth + Math.ceil((index * (terminal - listWidth)) / right.length);
  return new Map([
    ...[LIST, OVERVIEW].map((id) => [id, framed(0, listWidth)] as const),
    ...right.map((id, index) => [id, framed(edge(index), edge(index + 1) - edge(index))] as const),
  ]);
}
