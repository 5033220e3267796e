import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { type Jump, jumpEntry } from '../../model/jump.ts';
import type { Row } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { countsAfter } from '../../rules/token-count.ts';
import { walkBranch } from '../../storage/branch.ts';
import { liveNameOf } from '../../storage/jsonl/names.ts';
import { TranscriptFile } from '../../storage/jsonl/transcript-file.ts';
import { moveFile, streamAtomically } from '../../storage/write/files.ts';
import { withLock } from '../../storage/write/lock.ts';
import { rowChangeEntry } from '../../storage/write/rebuild.ts';
import type { RowPatch } from '../../storage/write/store.ts';
import { appendEntries, archiveTranscript, headerEntry, toJsonl } from '../../storage/write/transcript.ts';
import { chosenFieldsOf, FRESH_GENERATION, nextGeneration } from './generation.ts';
import type { SessionFiles } from './session-files.ts';

// The three ways to change what a session's model sees. None changes or removes a stored byte. For each, the caller
// holds the lock of the current transcript.

/** The size of the context and the number of compactions, as the branch that ends at `from` has them. */
async function countsOf(transcript: Transcript, profile: Profile, from?: string): Promise<RowPatch> {
  let latest: RowPatch = {};
  let compactionCount = 0;
  for await (const { entry } of walkBranch(transcript, profile, { from })) {
    if (entry?.type === 'compaction') compactionCount++;
    if (entry && !('totalTokens' in latest)) latest = countsAfter(entry, {});
  }
  return { ...latest, compactionCount };
}

/** Makes the conversation go on from the entry `to`, or from nothing. The appended entry is the one step that counts. */
export async function jumpTo(files: SessionFiles, row: Row, to: string | null, jump: Jump): Promise<Row> {
  const { profile } = files.installation;
  const transcript = files.transcript(row);
  const counts = to === null ? { totalTokens: 0, compactionCount: 0 } : await countsOf(transcript, profile, to);
  const { totalTokens, compactionCount } = counts;
  await appendEntries(
    transcript,
    profile,
    [jumpEntry({ ...jump, row: { totalTokens, compactionCount } }, to)],
    files.now(),
  );
  return files.update(({ sessionFile, terminatedAt, systemPromptReport }) => ({
    ...FRESH_GENERATION,
    ...counts,
    sessionFile,
    terminatedAt,
    systemPromptReport,
  }));
}

/**
 * Points the row at `next`, and archives the transcript that it had. The row's change is the one step that counts:
 * a crash before it leaves the old conversation, and one after it the new. `takeBack` runs if that step fails.
 */
async function switchTo(files: SessionFiles, old: Row, next: TranscriptFile, takeBack: () => void): Promise<Row> {
  const { key, rowRules, isNative, installation } = files;
  const { sessionId, file } = next;
  const replaced = files.transcript(old);
  const now = files.now();
  let row: Row;
  try {
    const counts = await countsOf(next, installation.profile);
    const sessionFile = rowRules.hasOpenClawFields || path.basename(file) !== `${sessionId}.jsonl` ? file : undefined;
    row = await files.update((current) => ({
      ...nextGeneration(current, { key, sessionId, sessionFile: file }, rowRules, now),
      ...counts,
      sessionFile,
      terminatedAt: current.terminatedAt,
    }));
  } catch (error) {
    takeBack();
    throw error;
  }
  // It holds the overrides of its own time, which a rebuilt store would otherwise get.
  const chosen = rowChangeEntry({ ...chosenFieldsOf(old), terminatedAt: old.terminatedAt });
  if (isNative) await withLock(file, () => appendEntries(next, installation.profile, [chosen], now));
  if (!files.isShared(old)) archiveTranscript(replaced.file, now);
  return row;
}

/** Makes an earlier transcript the session's current one again, under the name and id that it had. */
export function bringBack(files: SessionFiles, old: Row, { file, sessionId }: Transcript): Promise<Row> {
  const live = new TranscriptFile(liveNameOf(file), sessionId, files.key);
  if (live.file === file) return switchTo(files, old, live, () => {});
  moveFile(file, live.file);
  return switchTo(files, old, live, () => moveFile(live.file, file));
}

/** Puts a mended copy in the transcript's place, under a new session id. `copy` goes into its header. */
export async function replaceByCopy(
  files: SessionFiles,
  old: Row,
  { reason, copy, lines }: { reason: string; copy: object; lines: AsyncIterable<string> },
): Promise<Row> {
  const sessionId = randomUUID();
  const next = files.transcript({ sessionId });
  async function* whole(): AsyncGenerator<string> {
    yield toJsonl([{ ...headerEntry({ ...files.header({ ...old, sessionId }), reason }, files.now()), copy }]);
    yield* lines;
  }
  await streamAtomically(next.file, whole());
  return switchTo(files, old, next, () => fs.rmSync(next.file, { force: true }));
}
