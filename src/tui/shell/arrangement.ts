/** A space, a rule and a space. */
export const DIVIDER_WIDTH = 3;
const TWO_COLUMNS_FROM = 120;
const THREE_COLUMNS_FROM = 160;
const LIST = 'sessions';
const SIDE_BY_SIDE = ['history', 'context'];

/**
 * The columns that the list gives to a session's name and key. It never falls as the terminal grows, though the list
 * gets neighbours: the list's other columns give way instead.
 */
export function nameWidth(terminal: number): number {
  if (terminal <= 80) return Math.max(10, Math.min(34, terminal - 19));
  return terminal < THREE_COLUMNS_FROM
    ? Math.min(36, terminal - 46)
    : Math.min(56, 36 + Math.floor((terminal - 160) / 6));
}

/** The panes on screen from left to right, each with its width. `focused` is a pane's id or a page's title. */
export function arrange(
  focused: string,
  terminal: number,
  isZoomed: boolean,
): Map<string, { left: number; width: number }> {
  if (isZoomed || terminal < TWO_COLUMNS_FROM) return new Map([[focused, { left: 0, width: terminal }]]);
  const listWidth = nameWidth(terminal) + (terminal < 130 ? 19 : 24);
  const showsPair = terminal >= THREE_COLUMNS_FROM && [LIST, ...SIDE_BY_SIDE].includes(focused);
  const right = showsPair ? SIDE_BY_SIDE : focused === LIST ? SIDE_BY_SIDE.slice(0, 1) : [focused];
  const width = Math.floor((terminal - listWidth) / right.length) - DIVIDER_WIDTH;
  const place = (index: number) => ({ left: listWidth + DIVIDER_WIDTH + index * (width + DIVIDER_WIDTH), width });
  return new Map([[LIST, { left: 0, width: listWidth }], ...right.map((id, index) => [id, place(index)] as const)]);
}
