import { differences } from '../model/collections.ts';
import type { Session } from '../model/session.ts';
import type { Listing } from '../model/source.ts';
import { breathe } from '../model/time.ts';

/** Past this, sorting afresh is as quick. */
const MOST_MOVES = 200;

const timeOf = ({ row }: Session): number => row.updatedAt ?? 0;

/** In steps, and on copies of the times, because 50,000 rows of many shapes are slow to compare. */
async function sorted(listings: readonly Listing[]): Promise<Session[]> {
  const sessions = ([] as Session[]).concat(...listings.map((listing) => listing.sessions));
  const timed = sessions.map((session) => ({ session, time: timeOf(session) }));
  await breathe();
  timed.sort((a, b) => b.time - a.time);
  await breathe();
  return timed.map(({ session }) => session);
}

/** The index of the first session that is no newer than this one. */
function placeOf(session: Session, sessions: readonly Session[]): number {
  let [low, high] = [0, sessions.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(sessions[middle] as Session) > timeOf(session)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The sessions of all listings. Given an `earlier` result, it moves only those that have changed. */
export async function newestFirst(
  listings: readonly Listing[],
  earlier?: { listings: readonly Listing[]; all: Session[] },
): Promise<Session[]> {
  if (earlier?.listings.length !== listings.length) return sorted(listings);
  const changes = listings.flatMap((listing, index) => {
    const before = earlier.listings[index];
    return listing === before ? [] : differences(before?.sessions ?? [], listing.sessions);
  });
  const removed = changes.flatMap((change) => [...change.removed]);
  const added = changes.flatMap((change) => [...change.added]);
  if (removed.length + added.length === 0) return earlier.all;
  if (removed.length + added.length > MOST_MOVES) return sorted(listings);
  const all = earlier.all.slice();
  for (const session of removed) all.splice(all.indexOf(session, placeOf(session, all)), 1);
  for (const session of added.reverse()) all.splice(placeOf(session, all), 0, session);
  return all;
}
