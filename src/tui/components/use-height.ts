import { type DOMElement, measureElement, useBoxMetrics } from 'ink';
import { type RefObject, useLayoutEffect, useRef } from 'react';

/** A ref for a Box, whose height is reported when it changes, and at once when it is first shown. */
export function useHeight(onChange: (rows: number) => void): RefObject<DOMElement | null> {
  const box = useRef<DOMElement>(null);
  const reported = useRef<number>(undefined);
  useBoxMetrics(box);
  useLayoutEffect(() => {
    const rows = box.current ? measureElement(box.current).height : undefined;
    if (rows !== undefined && rows !== reported.current) onChange(rows);
    reported.current = rows;
  });
  return box;
}
