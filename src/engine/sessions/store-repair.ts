import fs from 'node:fs';
import type { Item } from '../../model/inbox.ts';
import { own } from '../../model/lenient.ts';
import { parseRow, type Row } from '../../model/session.ts';
import { hasHadTurn } from '../../rules/lifecycle.ts';
import type { Installation } from '../../storage/installation.ts';
import { CorruptStore } from '../../storage/jsonl/store-reader.ts';
import { isMarkedNative } from '../../storage/layout.ts';
import { rebuildStore, restoreRows, rowFromTranscripts } from '../../storage/write/rebuild.ts';
import { readRow } from '../../storage/write/store.ts';
import { logEvent } from '../event-log.ts';
import { sessionIdFrom } from './lifecycle.ts';
import type { SessionFiles } from './session-files.ts';
import type { Writer } from './writer.ts';

/** Only the marker counts here: OpenClaw's directory looks native too, once the store that gave it away is lost. */
const mayMend = ({ paths, detection }: Installation): boolean =>
  detection.owner === 'native' && isMarkedNative(paths.stateDir);

async function mend(writer: Writer, store: string): Promise<void> {
  const rebuilt = mayMend(writer.installation()) && (await rebuildStore(store));
  if (rebuilt) logEvent(writer, 'store.rebuilt', null, undefined, { level: 'warn', store, ...rebuilt });
}

/** Does `work` on a store, which is rebuilt first if it turns out to be missing or damaged. */
export async function withSoundStore<T>(writer: Writer, store: string, work: () => Promise<T>): Promise<T> {
  if (!fs.existsSync(store)) await mend(writer, store);
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof CorruptStore)) throw error;
    await mend(writer, store);
    return work();
  }
}

/** A row as it is, or as it will be once the next write has rebuilt its store. */
export async function rowDespiteDamage(writer: Writer, store: string, key: string): Promise<Row | undefined> {
  const willBeMended = mayMend(writer.installation());
  try {
    if (!willBeMended || fs.existsSync(store)) return await readRow(store, key);
  } catch (error) {
    if (!(willBeMended && error instanceof CorruptStore)) throw error;
    const kept = parseRow(own(error.rows, key));
    if (kept || error.isWhole) return kept;
  }
  return rowFromTranscripts(store, key);
}

/** Mends what the last look found missing, so that sessions can be found by name again. */
export async function mendStores(writer: Writer): Promise<void> {
  const installation = writer.installation();
  if (!mayMend(installation)) return;
  for (const source of installation.sources) {
    const { location: store } = source;
    const { sessions, problems } = await source.list();
    const codes = problems.map(({ code }) => code);
    if (!fs.existsSync(store) || codes.includes('corrupt-store')) await mend(writer, store);
    else if (!codes.includes('unreadable-file')) {
      for (const key of await restoreRows(store, sessions))
        logEvent(writer, 'store.rebuilt', key, undefined, { level: 'warn', store });
    }
  }
}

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
