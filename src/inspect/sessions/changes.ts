import type { Session } from '../../model/session.ts';

/** What became of the sessions between two looks. */
export interface SessionChanges {
  added: readonly Session[];
  updated: readonly { before: Session; after: Session }[];
  removed: readonly Session[];
}

/** Only keys such as `global` can be in several stores. */
const placeOf = ({ store, key }: Session): string => `${key}\n${store}`;

/** A session whose row has not changed is the same object in both. */
export function changesBetween(earlier: readonly Session[], later: readonly Session[]): SessionChanges {
  const unmet = new Set(earlier);
  const fresh = later.filter((session) => !unmet.delete(session));
  const gone = new Map([...unmet].map((session) => [placeOf(session), session]));
  const added: Session[] = [];
  const updated: { before: Session; after: Session }[] = [];
  for (const after of fresh) {
    const before = gone.size > 0 ? gone.get(placeOf(after)) : undefined;
    if (before && gone.delete(placeOf(after))) updated.push({ before, after });
    else added.push(after);
  }
  return { added, updated, removed: [...gone.values()] };
}
