import fs from 'node:fs';
import { isSuccessfulCall, promptTokens } from '../model/message.ts';
import type { Row } from '../model/session.ts';
import type { Transcript } from '../model/source.ts';
import type { Profile } from '../rules/profiles/profile.ts';
import { walkBranch } from '../storage/branch.ts';
import { streamAtomically } from '../storage/write/files.ts';
import { withLock } from '../storage/write/lock.ts';
import { rowChangeEntry } from '../storage/write/rebuild.ts';
import type { RowPatch } from '../storage/write/store.ts';
import { appendEntries, archiveTranscript, headerEntry, toJsonl } from '../storage/write/transcript.ts';
import { chosenFieldsOf, nextGeneration } from './generation.ts';
import { sessionIdFrom } from './lifecycle.ts';
import type { SessionFiles } from './session-files.ts';

/** A transcript to take the place of a session's current one. */
export interface Revision {
  reason: string;
  /** Goes into the header. */
  copy: object;
  /** The entries, as whole lines. */
  lines: AsyncIterable<string | Buffer>;
  /** Called under the transcript's lock. Throws if the session is no longer as it was planned on. */
  assertUnchanged(): Promise<void>;
}

/** The size of the context and the number of compactions, as the branch has them. */
async function countsOf(transcript: Transcript, profile: Profile): Promise<RowPatch> {
  let size: RowPatch | undefined;
  let compactionCount = 0;
  for await (const { entry } of walkBranch(transcript, profile)) {
    if (entry?.type === 'compaction') {
      compactionCount++;
      const { tokensAfter } = entry;
      size ??=
        typeof tokensAfter === 'number'
          ? { totalTokens: tokensAfter }
          : { totalTokens: undefined, totalTokensFresh: false };
    } else if (entry?.message && isSuccessfulCall(entry.message)) {
      const { usage = {}, model, provider: modelProvider } = entry.message;
      const { input: inputTokens, output: outputTokens, cacheRead, cacheWrite } = usage;
      size ??= {
        totalTokens: promptTokens(usage),
        inputTokens,
        outputTokens,
        cacheRead,
        cacheWrite,
        model,
        modelProvider,
      };
    }
  }
  return { ...size, compactionCount };
}

/**
 * Writes the new transcript under a new session id, points the row at it, and archives the old one. The row's change
 * is the one step that counts: a crash before it leaves the old conversation, and one after it the new.
 */
export async function revise(
  files: SessionFiles,
  old: Row,
  { reason, copy, lines, assertUnchanged }: Revision,
): Promise<Row> {
  const { key, rowRules, isNative } = files;
  const { profile } = files.installation;
  const replaced = files.transcript(old);
  // The same at a second attempt, which so overwrites what a crash left of the first.
  const sessionId = sessionIdFrom(`${key} ${old.sessionId} revised`);
  const next = files.transcript({ sessionId });
  await files.prepare();
  return withLock(replaced.file, async () => {
    await assertUnchanged();
    const now = files.now();
    async function* whole(): AsyncGenerator<string | Buffer> {
      yield toJsonl([{ ...headerEntry({ ...files.header({ ...old, sessionId }), reason }, now), copy }]);
      yield* lines;
    }
    let row: Row;
    try {
      await streamAtomically(next.file, whole());
      // The copy holds the overrides of its own time, which a rebuilt store would otherwise get.
      const chosen = rowChangeEntry({ ...chosenFieldsOf(old), terminatedAt: old.terminatedAt });
      if (isNative) await appendEntries(next, profile, [chosen], now);
      const counts = await countsOf(next, profile);
      row = await files.update((current) => ({
        ...nextGeneration(current, { key, sessionId, sessionFile: next.file }, rowRules, now),
        ...counts,
        terminatedAt: current.terminatedAt,
      }));
    } catch (error) {
      fs.rmSync(next.file, { force: true });
      throw error;
    }
    if (!files.isShared(old)) archiveTranscript(replaced.file, now);
    return row;
  });
}
