import { differences } from '../../model/collections.ts';
import type { Session } from '../../model/session.ts';

/** What became of the sessions between two looks. */
export interface SessionChanges {
  added: readonly Session[];
  updated: readonly { before: Session; after: Session }[];
  removed: readonly Session[];
}

/** Only keys such as `global` can be in several stores. */
export const placeOfSession = ({ store, key }: Session): string => `${key}\n${store}`;

export function changesBetween(earlier: readonly Session[], later: readonly Session[]): SessionChanges {
  if (earlier.length === 0) return { added: later, updated: [], removed: [] };
  const differing = differences(earlier, later);
  const gone = new Map([...differing.removed].map((session) => [placeOfSession(session), session]));
  const added: Session[] = [];
  const updated: { before: Session; after: Session }[] = [];
  for (const after of differing.added) {
    const before = gone.get(placeOfSession(after));
    gone.delete(placeOfSession(after));
    if (before) updated.push({ before, after });
    else added.push(after);
  }
  return { added, updated, removed: [...gone.values()] };
}
