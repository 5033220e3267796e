import type { Item } from '../../model/inbox.ts';
import { hasHadTurn } from '../../rules/lifecycle.ts';
import { isMarkedNative } from '../../storage/layout.ts';
import { rowFromTranscripts } from '../../storage/write/rebuild.ts';
import { sessionIdFrom } from './lifecycle.ts';
import type { SessionFiles } from './session-files.ts';

/** Points a row whose transcript is missing at the one whose header names its key. Returns what the operator should hear. */
export async function findLostTranscript(files: SessionFiles, item: Item): Promise<string | undefined> {
  const row = await files.row();
  const transcript = files.transcript(row);
  if (row.sessionId === undefined || transcript.size()) return undefined;
  const isOurs = files.isNative && isMarkedNative(files.installation.paths.stateDir);
  const found = isOurs ? await rowFromTranscripts(files.store, files.key) : undefined;
  // A killed process was in the middle of this item's own reset, which is about to be finished.
  if (found?.sessionId === sessionIdFrom(item.id)) return undefined;
  if (found) {
    const { sessionId, sessionFile, sessionStartedAt, compactionCount, totalTokens } = found;
    await files.update(({ updatedAt }) => ({
      sessionId,
      sessionFile,
      sessionStartedAt,
      compactionCount,
      totalTokens,
      updatedAt,
    }));
    files.log('transcript.found', item, { level: 'warn', sessionId, previous: row.sessionId });
    return `The row named a transcript that is missing. The session goes on in ${files.transcript(found).file}, whose header names it.`;
  }
  if (!hasHadTurn(row) || item.kind !== 'message') return undefined;
  files.log('transcript.missing', item, { level: 'warn', file: transcript.file });
  return `${transcript.file} was missing or empty, so the session started afresh and the model saw none of its history.`;
}
