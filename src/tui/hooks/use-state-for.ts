import { useCallback, useMemo, useState } from 'react';

/** State that starts afresh whenever one of `owners` changes, as a cursor does for another transcript. */
export function useStateFor<T>(owners: readonly unknown[], initial: T): [T, (value: T) => void] {
  // biome-ignore lint/correctness/useExhaustiveDependencies: the caller names what the state belongs to.
  const fresh = useMemo(() => ({ initial }), owners);
  const [changed, setChanged] = useState<{ from: object; value: T }>();
  const set = useCallback((value: T) => setChanged({ from: fresh, value }), [fresh]);
  return [changed?.from === fresh ? changed.value : fresh.initial, set];
}
