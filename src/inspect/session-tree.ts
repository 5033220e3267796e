import { differences, groupedBy } from '../model/collections.ts';
import type { Session } from '../model/session.ts';

const CRON_RUN = /^((?:agent:[^:]+:)?cron:[^:]+):run:[^:]+$/;
/** Past this many, looking into every row is as quick. */
const MOST_CHANGES = 200;

/** A cron run is listed as its job. Any other session is listed as itself. */
export const listedKey = (key: string): string => (key.includes(':run:') && CRON_RUN.exec(key)?.[1]) || key;

export interface SessionTree {
  sessions: readonly Session[];
  /** How many ancestors a session is listed under. Absent for most. */
  depths: ReadonlyMap<Session, number>;
}

/** One row for each cron job: its own, or else that of its first run. */
function withoutRepeatedRuns(sessions: readonly Session[]): readonly Session[] {
  const listed = new Set(sessions.flatMap(({ key }) => (key.includes('cron:') && listedKey(key) === key ? key : [])));
  return sessions.filter(({ key }) => {
    const job = listedKey(key);
    return job === key || (!listed.has(job) && listed.add(job));
  });
}

/** By the first of its members, each family with the children after their parent. `depths` is filled in. */
function familiesOf(related: readonly Session[], depths: Map<Session, number>): Map<Session, Session[]> {
  const all = withoutRepeatedRuns(related);
  const children = groupedBy(
    all.filter(({ row }) => row.spawnedBy),
    ({ row }) => listedKey(row.spawnedBy ?? ''),
  );
  const parents = new Map(all.map((one) => [listedKey(one.key), one]));
  const families = new Map<Session, Session[]>();
  for (const session of all) {
    if (!session.row.spawnedBy && !children.has(listedKey(session.key))) families.set(session, [session]);
    else if (!depths.has(session)) {
      const family: Session[] = [];
      // A Set, since rows can name each other as parents in a circle.
      const line = new Set([session]);
      for (const { row } of line) line.add(parents.get(listedKey(row.spawnedBy ?? '')) ?? session);
      const waiting: [Session, number][] = [[[...line].at(-1) ?? session, 0]];
      for (let next = waiting.pop(); next; next = waiting.pop()) {
        const [member, depth] = next;
        if (depths.has(member)) continue;
        depths.set(member, depth);
        family.push(member);
        for (const child of children.get(listedKey(member.key))?.toReversed() ?? []) waiting.push([child, depth + 1]);
      }
      families.set(session, family);
    }
  }
  return families;
}

/** Where in a list the parents, the children and the cron rows are. All other sessions simply keep their place. */
interface Related {
  ordered: readonly Session[];
  parentKeys: ReadonlySet<string>;
  places: number[];
}

const isRelated = ({ key, row }: Session, parentKeys: ReadonlySet<string>): boolean =>
  Boolean(row.spawnedBy) || parentKeys.has(key) || key.includes('cron:');

function relatedIn(ordered: readonly Session[]): Related {
  const parentKeys = new Set<string>();
  for (const { row } of ordered) if (row.spawnedBy) parentKeys.add(row.spawnedBy);
  const places: number[] = [];
  for (const [place, session] of ordered.entries()) if (isRelated(session, parentKeys)) places.push(place);
  return { ordered, parentKeys, places };
}

/** The same, looking only into the rows that have changed. Undefined where that is not enough. */
function relatedAfter(earlier: Related, ordered: readonly Session[]): Related | undefined {
  const { parentKeys } = earlier;
  const { removed, added } = differences(earlier.ordered, ordered);
  if (added.size > MOST_CHANGES || [...added].some(({ row }) => row.spawnedBy && !parentKeys.has(row.spawnedBy))) {
    return undefined;
  }
  const places = [...added].filter((one) => isRelated(one, parentKeys)).map((one) => ordered.indexOf(one));
  let place = 0;
  for (const session of earlier.places.map((at) => earlier.ordered[at] as Session)) {
    if (removed.has(session)) continue;
    place = ordered.indexOf(session, place);
    if (place < 0) return undefined;
    places.push(place);
  }
  return { ordered, parentKeys, places: places.sort((a, b) => a - b) };
}

function treeOf({ ordered, places }: Related): SessionTree {
  const depths = new Map<Session, number>();
  const families = familiesOf(
    places.map((place) => ordered[place] as Session),
    depths,
  );
  const sessions: Session[] = [];
  for (let [place, next] = [0, 0]; place < ordered.length; place++) {
    const session = ordered[place] as Session;
    if (next === places.length || place !== places[next]) sessions.push(session);
    else {
      for (const member of families.get(session) ?? []) sessions.push(member);
      next++;
    }
  }
  return { sessions, depths };
}

/** Children follow their parent, and a family stands where the first of its members stood. */
export const sessionTree = (ordered: readonly Session[]): SessionTree => treeOf(relatedIn(ordered));

/** A `sessionTree` for a list that changes a little at a time. */
export function followingSessionTree(): typeof sessionTree {
  let related: Related | undefined;
  return (ordered) => {
    related = (related && relatedAfter(related, ordered)) ?? relatedIn(ordered);
    return treeOf(related);
  };
}
