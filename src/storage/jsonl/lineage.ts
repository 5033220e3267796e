import path from 'node:path';
import { type Entry, entryTime } from '../../model/entry.ts';
import { originOf, type Session } from '../../model/session.ts';
import { breathe, SECOND } from '../../model/time.ts';
import { firstEntry } from '../lines.ts';
import { TranscriptFile } from './transcript-file.ts';

/** A reset archives one transcript and starts the next within this long. */
const HANDOVER_MS = 5 * SECOND;
/** With no peer to look for, time is the only evidence. */
const BLIND_HANDOVER_MS = 200;

const headerOf = (transcript: TranscriptFile): Promise<Entry | undefined> =>
  firstEntry(transcript).catch(() => undefined);

/** The key that the engine wrote in the header, or OpenClaw in the trajectory that outlives a reset. */
export async function recordedKey(transcript: TranscriptFile): Promise<string | undefined> {
  const trajectory = transcript.file.replace(/\.jsonl(\.[^\\/]*)?$/, '.trajectory.jsonl');
  const header = await headerOf(transcript);
  return header?.sessionKey ?? (await headerOf(new TranscriptFile(trajectory, transcript.sessionId)))?.sessionKey;
}

async function startOf(transcript: TranscriptFile): Promise<number | undefined> {
  const header = await headerOf(transcript);
  return header && entryTime(header);
}

async function mentions(transcript: TranscriptFile, peer: string): Promise<boolean> {
  for await (const { bytes } of transcript.chunks()) return bytes?.includes(peer) ?? false;
  return false;
}

/**
 * The archives that belonged to a session, newest first. OpenClaw's archives do not name their key. Where nothing
 * else does, one counts when it was archived as its successor began and holds the same peer's id.
 */
export async function ancestorsOf(
  session: Session,
  current: TranscriptFile,
  archives: TranscriptFile[],
): Promise<TranscriptFile[]> {
  const family = new Set([session.row.sessionId, ...(session.row.usageFamilySessionIds ?? [])]);
  const peer = originOf(session.row)?.from?.split(':').at(-1);
  const ancestors: TranscriptFile[] = [];
  let successorStart = (await startOf(current)) ?? session.row.updatedAt ?? 0;
  for (const archive of archives.toSorted((a, b) => (b.archivedAt ?? 0) - (a.archivedAt ?? 0))) {
    const key = family.has(archive.sessionId) ? session.key : await recordedKey(archive);
    const apart = Math.abs((archive.archivedAt ?? 0) - successorStart);
    const handedOver = archive.status === 'reset' && apart <= (peer ? HANDOVER_MS : BLIND_HANDOVER_MS);
    const isOwn = key === undefined ? handedOver && (!peer || (await mentions(archive, peer))) : key === session.key;
    if (isOwn && path.basename(archive.file) !== path.basename(current.file)) {
      ancestors.push(
        new TranscriptFile(archive.file, archive.sessionId, session.key, archive.status, archive.archivedAt),
      );
      if (archive.status === 'reset') successorStart = (await startOf(archive)) ?? 0;
    }
    await breathe();
  }
  return ancestors;
}
