import fs from 'node:fs';
import { type OutgoingReply, REPLY_LIFE_MS } from '../../model/outbox.ts';
import { adapterMark, type Outbox, outboxFile, readOutbox } from '../outbox.ts';
import { appendLines, assertStillThere, writeAtomically } from './files.ts';
import { withLock } from './lock.ts';
import { toJsonl } from './transcript.ts';

/** An expired reply stays in the file for as long again, so that the doctor can tell of it. */
const KEPT_MS = 2 * REPLY_LIFE_MS;
const TIDY_FROM_ACKNOWLEDGED = 200;

/** Rewrites the file without what was acknowledged or made before `since`, and returns the latter. */
function tidy(stateDir: string, { waiting, expired }: Outbox, since = -Infinity): OutgoingReply[] {
  writeAtomically(
    outboxFile(stateDir),
    toJsonl([...expired.filter(({ createdAt }) => createdAt >= since), ...waiting]),
  );
  return expired.filter(({ createdAt }) => createdAt < since);
}

function oldestTime(file: string): number | undefined {
  const [fd, start] = [fs.openSync(file, 'r'), Buffer.alloc(128)];
  try {
    fs.readSync(fd, start);
    return Number(/"createdAt":(\d+)/.exec(start.toString())?.[1]) || undefined;
  } finally {
    fs.closeSync(fd);
  }
}

/** Returns the long-expired replies that left the file, for the log. The transcripts keep every reply. */
export function addReplies(stateDir: string, replies: readonly OutgoingReply[], now: number): Promise<OutgoingReply[]> {
  const file = outboxFile(stateDir);
  assertStillThere(stateDir);
  return withLock(file, () => {
    appendLines(file, toJsonl(replies), { create: true });
    const isDue = now - (oldestTime(file) ?? now) > KEPT_MS;
    // With a margin, or the next reply would find the oldest overdue again.
    return isDue ? tidy(stateDir, readOutbox(stateDir, now), now - KEPT_MS * 0.9) : [];
  });
}

/** Returns the ids that were waiting. Any other was acknowledged before, or never was a reply's. */
export async function acknowledgeReplies(stateDir: string, ids: readonly string[], now: number): Promise<string[]> {
  const file = outboxFile(stateDir);
  if (!fs.existsSync(file)) return [];
  return withLock(file, () => {
    const { waiting, expired, acknowledged: earlier } = readOutbox(stateDir, now);
    const [open, named] = [[...expired, ...waiting], new Set(ids)];
    const acknowledged = open.map(({ id }) => id).filter((id) => named.has(id));
    if (acknowledged.length === 0) return [];
    appendLines(file, toJsonl([{ acknowledged }]));
    if (!fs.existsSync(adapterMark(stateDir))) writeAtomically(adapterMark(stateDir), '');
    if (earlier.size > Math.max(TIDY_FROM_ACKNOWLEDGED, open.length)) tidy(stateDir, readOutbox(stateDir, now));
    return acknowledged;
  });
}
