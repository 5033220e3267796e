import { Box, type BoxProps } from 'ink';
import type { ReactElement, ReactNode } from 'react';
import { fit } from '../../view/layout.ts';
import type { Span } from '../../view/line.ts';
import { type Line, line, piece, span } from '../../view/line.ts';
import { usePane } from '../shell/contexts.ts';
import { Row } from './lines.tsx';
import type { CursorStyle } from './scroll.ts';
import { useHeight } from './use-height.ts';
import { useMotions } from './use-motions.ts';
import { GUTTER, type ScrollListState, useScrollList, type VisibleItem } from './use-scroll-list.ts';

/** A gauge stays as it is: inverted, what is full would look empty. */
const inverted = (one: Span): Span => (/^[█░]+$/.test(one.text) ? one : piece(one, one.text, 'selected'));

/** A line of a list, behind the mark of its cursor. */
export function ListRow(props: { line: Line; style: CursorStyle; isSelected: boolean }): ReactElement {
  const { width, isFocused } = usePane();
  const { line: text, style, isSelected } = props;
  if (style === 'none') return <Row line={text} />;
  if (style === 'row' && isSelected && isFocused)
    return <Row line={line('> ', fit(text, width - GUTTER)).map(inverted)} />;
  const mark = !isSelected ? '  ' : style === 'row' ? '> ' : isFocused ? '▌ ' : '  ';
  return <Row line={line(span(mark, isSelected ? 'accent' : 'plain'), text)} />;
}

interface ScrollListProps<T> extends BoxProps {
  list: ScrollListState<T>;
  /** For a list of one-row items that are components. */
  row?(visible: VisibleItem<T>): ReactNode;
}

/** The rows of a list that are in view. It takes the room that is left, unless Box props say otherwise. */
export function ScrollList<T>({ list, row, ...box }: ScrollListProps<T>): ReactElement {
  const ref = useHeight(list.setHeight);
  const { style } = list;
  const itemAt = (place: number): number | undefined =>
    list.visible().flatMap(({ lines, index }) => lines.map(() => index))[place];
  useMotions(list.move, ref, style === 'none' ? undefined : itemAt);
  // With a `row` cursor, the lines before an item's last are its heading.
  const rows = row
    ? list.visible().map(row)
    : list
        .visible()
        .flatMap(({ lines, isSelected }) =>
          lines.map((one, at) => ({
            line: one,
            isSelected: isSelected && (style !== 'row' || at === lines.length - 1),
          })),
        )
        .map((props, place) => <ListRow key={place} style={style} {...props} />);
  return (
    <Box ref={ref} flexDirection="column" flexGrow={1} flexBasis={0} overflowY="hidden" {...box}>
      <Box flexDirection="column" flexShrink={0}>
        {rows}
      </Box>
    </Box>
  );
}

/** Lines to scroll through, with no cursor. */
export function ScrollText({ lines, ...box }: { lines: readonly Line[] } & BoxProps): ReactElement {
  const list = useScrollList({ items: lines, style: 'none', lines: (one) => [one], keyOf: () => undefined });
  return <ScrollList list={list} {...box} />;
}
