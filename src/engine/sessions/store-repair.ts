import fs from 'node:fs';
import { own } from '../../model/lenient.ts';
import { parseRow, type Row } from '../../model/session.ts';
import type { Installation } from '../../storage/installation.ts';
import { CorruptStore } from '../../storage/jsonl/store-reader.ts';
import { isMarkedNative } from '../../storage/layout.ts';
import { rebuildStore, restoreRows, rowFromTranscripts } from '../../storage/write/rebuild.ts';
import { readRow } from '../../storage/write/store.ts';
import { logEvent } from '../event-log.ts';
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
