import path from 'node:path';
import { groupedBy, inSlices } from '../../model/collections.ts';
import { type Entry, entryTime } from '../../model/entry.ts';
import { originOf, type Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { breathe, SECOND } from '../../model/time.ts';
import { firstEntry } from '../lines.ts';
import { trajectoryOf } from '../trajectory.ts';
import { TranscriptFile } from './transcript-file.ts';

/** A reset archives one transcript and starts the next within this long. */
const HANDOVER_MS = 5 * SECOND;
/** With no peer to look for, time is the only evidence. */
const BLIND_HANDOVER_MS = 200;

const newestFirst = (a: TranscriptFile, b: TranscriptFile): number => (b.archivedAt ?? 0) - (a.archivedAt ?? 0);

const headerOf = (transcript: Transcript): Promise<Entry | undefined> => firstEntry(transcript).catch(() => undefined);

/** The key that the engine wrote in the header, or OpenClaw in the trajectory that outlives a reset. */
export async function recordedKey(transcript: TranscriptFile): Promise<string | undefined> {
  const trajectory = trajectoryOf(transcript.file);
  const header = await headerOf(transcript);
  return header?.sessionKey ?? (await headerOf(new TranscriptFile(trajectory, transcript.sessionId)))?.sessionKey;
}

/** By session id, the key whose row names it, now or among its earlier ones. The first of two rows counts. */
export async function keysOnRecord(sessions: readonly Session[]): Promise<Map<string, string>> {
  const keyOfId = new Map<string, string>();
  for await (const some of inSlices(sessions.toReversed())) {
    for (const { key, row } of some)
      for (const id of [row.sessionId ?? '', ...(row.usageFamilySessionIds ?? [])]) keyOfId.set(id, key);
  }
  return keyOfId;
}

export async function startOf(transcript: Transcript): Promise<number | undefined> {
  const header = await headerOf(transcript);
  return header && entryTime(header);
}

async function mentions(transcript: TranscriptFile, peer: string): Promise<boolean> {
  for await (const { bytes } of transcript.chunks()) return bytes?.includes(peer) ?? false;
  return false;
}

/**
 * OpenClaw's archives do not name their key. Where nothing else does, one counts as a session's when it was archived
 * as its successor began and holds the same peer's id.
 */
async function handedOver(archive: TranscriptFile, { row }: Session, successorStart: number): Promise<boolean> {
  const peer = originOf(row)?.from?.split(':').at(-1);
  const apart = Math.abs((archive.archivedAt ?? 0) - successorStart);
  if (archive.status !== 'reset' || apart > (peer ? HANDOVER_MS : BLIND_HANDOVER_MS)) return false;
  return !peer || mentions(archive, peer);
}

/** The archives that belonged to a session, newest first. `keyOfId` has what the rows record, which no guess overrules. */
export async function ancestorsOf(
  session: Session,
  current: TranscriptFile,
  archives: TranscriptFile[],
  keyOfId: ReadonlyMap<string, string>,
): Promise<TranscriptFile[]> {
  const family = new Set([session.row.sessionId, ...(session.row.usageFamilySessionIds ?? [])]);
  const ancestors: TranscriptFile[] = [];
  let successorStart = (await startOf(current)) ?? session.row.updatedAt ?? 0;
  for (const archive of archives.toSorted(newestFirst)) {
    const key = family.has(archive.sessionId)
      ? session.key
      : (keyOfId.get(archive.sessionId) ?? (await recordedKey(archive)));
    const isOwn = key === undefined ? await handedOver(archive, session, successorStart) : key === session.key;
    if (isOwn && path.basename(archive.file) !== path.basename(current.file)) {
      ancestors.push(archive.ownedBy(session.key, key === undefined));
      if (archive.status === 'reset') successorStart = (await startOf(archive)) ?? 0;
    }
    await breathe();
  }
  return ancestors;
}

/** The same links for all sessions at once: by file, the keys of the `archives` that a handover gives away. */
export async function keysByHandover(
  archives: TranscriptFile[],
  sessions: readonly Session[],
  currentOf: (session: Session) => TranscriptFile,
): Promise<Map<string, string>> {
  const slotOf = (time = 0): number => Math.floor(time / HANDOVER_MS);
  const slots = groupedBy(archives, ({ archivedAt }) => slotOf(archivedAt));
  const keys = new Map<string, string>();
  async function predecessor(session: Session, start: number): Promise<TranscriptFile | undefined> {
    const near = [1, 0, -1].flatMap((offset) => slots.get(slotOf(start) + offset) ?? []);
    for (const archive of near.sort(newestFirst)) {
      if (!keys.has(archive.file) && (await handedOver(archive, session, start).catch(() => false))) return archive;
    }
    return undefined;
  }
  for (const session of sessions) {
    if (keys.size === archives.length) break;
    let archive = await predecessor(session, (await startOf(currentOf(session))) ?? session.row.updatedAt ?? 0);
    for (; archive; archive = await predecessor(session, (await startOf(archive)) ?? 0)) {
      keys.set(archive.file, session.key);
    }
    await breathe();
  }
  return keys;
}
