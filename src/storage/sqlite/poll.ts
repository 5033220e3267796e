import type { Unsubscribe } from '../../model/source.ts';

const POLL_MS = 100;

// One timer for all, since waking up costs more than asking.
const polls = new Set<() => void>();
let timer: NodeJS.Timeout | undefined;

/** Calls `onChange` whenever `read` gives something new, and at the first look, to catch up. */
export function poll(read: () => string, onChange: () => void): Unsubscribe {
  let seen: string | undefined;
  const look = (): void => {
    const before = seen;
    seen = read();
    if (seen !== before) onChange();
  };
  if (polls.size === 0) {
    timer = setInterval(() => {
      for (const one of polls) one();
    }, POLL_MS);
  }
  polls.add(look);
  return () => {
    if (polls.delete(look) && polls.size === 0) clearInterval(timer);
  };
}
