import { type DOMElement, measureElement } from 'ink';
import { type RefObject, useEffectEvent, useLayoutEffect, useRef } from 'react';
import { useShell } from '../shell/contexts.ts';

/**
 * A ref for a Box, whose height is reported when it changes. Ink's `useBoxMetrics` sets state after every layout,
 * and under a held key React takes that for an endless loop.
 */
export function useHeight(onChange: (rows: number) => void): RefObject<DOMElement | null> {
  const { pacer } = useShell();
  const [box, reported] = [useRef<DOMElement>(null), useRef<number>(undefined)];
  const measure = useEffectEvent(() => {
    const rows = box.current ? measureElement(box.current).height : undefined;
    if (rows !== undefined && rows !== reported.current) onChange(rows);
    reported.current = rows;
  });
  useLayoutEffect(() => {
    measure();
    return pacer.subscribe(() => measure());
  }, [pacer]);
  return box;
}
