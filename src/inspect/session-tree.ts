import { groupedBy } from '../model/collections.ts';
import type { Session } from '../model/session.ts';

const CRON_RUN = /^((?:agent:[^:]+:)?cron:[^:]+):run:[^:]+$/;

/** A cron run is listed as its job. Any other session is listed as itself. */
export const listedKey = (key: string): string => (key.includes(':run:') && CRON_RUN.exec(key)?.[1]) || key;

export interface SessionTree {
  sessions: readonly Session[];
  /** How many ancestors a session is listed under. Absent for most. */
  depths: ReadonlyMap<Session, number>;
}

/** One row for each cron job: its own, or else that of its first run. */
function withoutRepeatedRuns(sessions: readonly Session[]): readonly Session[] {
  if (sessions.every(({ key }) => listedKey(key) === key)) return sessions;
  const listed = new Set(sessions.flatMap(({ key }) => (key.includes('cron:') && listedKey(key) === key ? key : [])));
  return sessions.filter(({ key }) => {
    const job = listedKey(key);
    return job === key || (!listed.has(job) && listed.add(job));
  });
}

/** Children follow their parent, and a family stands where the first of its members stood. */
export function sessionTree(ordered: readonly Session[]): SessionTree {
  const all = withoutRepeatedRuns(ordered);
  const depths = new Map<Session, number>();
  const children = groupedBy(
    all.filter(({ row }) => row.spawnedBy),
    ({ row }) => listedKey(row.spawnedBy ?? ''),
  );
  if (children.size === 0) return { sessions: all, depths };
  const parents = new Map(
    all.filter(({ key }) => children.has(listedKey(key))).map((one) => [listedKey(one.key), one]),
  );
  const sessions: Session[] = [];
  for (const session of all) {
    if (!session.row.spawnedBy && !children.has(listedKey(session.key))) sessions.push(session);
    else if (!depths.has(session)) {
      // A Set, since rows can name each other as parents in a circle.
      const line = new Set([session]);
      for (const { row } of line) line.add(parents.get(listedKey(row.spawnedBy ?? '')) ?? session);
      const waiting: [Session, number][] = [[[...line].at(-1) ?? session, 0]];
      for (let next = waiting.pop(); next; next = waiting.pop()) {
        const [member, depth] = next;
        if (depths.has(member)) continue;
        depths.set(member, depth);
        sessions.push(member);
        for (const child of children.get(listedKey(member.key))?.toReversed() ?? []) waiting.push([child, depth + 1]);
      }
    }
  }
  return { sessions, depths };
}
