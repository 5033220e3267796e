import { groupedBy } from '../../model/collections.ts';
import type { Session } from '../../model/session.ts';
import { listedKey } from '../../rules/keys.ts';

interface SessionTree {
  sessions: readonly Session[];
  /** How many ancestors a session is listed under. Absent for most. */
  depths: ReadonlyMap<Session, number>;
}

/** One row for each cron job: its own, or else that of its first run. */
export function withoutRepeatedRuns(sessions: readonly Session[]): readonly Session[] {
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

/** Children follow their parent, and a family stands where the first of its members stood. */
export function sessionTree(ordered: readonly Session[]): SessionTree {
  const parentKeys = new Set<string>();
  for (const { row } of ordered) if (row.spawnedBy) parentKeys.add(row.spawnedBy);
  const related = new Set(
    ordered.filter(({ key, row }) => row.spawnedBy || parentKeys.has(key) || key.includes('cron:')),
  );
  const depths = new Map<Session, number>();
  const families = familiesOf([...related], depths);
  const sessions: Session[] = [];
  for (const session of ordered) {
    if (related.has(session)) for (const member of families.get(session) ?? []) sessions.push(member);
    else sessions.push(session);
  }
  return { sessions, depths };
}
