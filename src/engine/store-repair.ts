import fs from 'node:fs';
import { CorruptStore } from '../storage/jsonl/store-reader.ts';
import { isMarkedNative } from '../storage/write/marker.ts';
import { rebuildStore } from '../storage/write/rebuild.ts';
import { logEvent } from './event-log.ts';
import type { Writer } from './session-files.ts';

/** Only the marker counts here: OpenClaw's directory looks native too, once the store that gave it away is lost. */
async function mend(writer: Writer, store: string): Promise<void> {
  const { paths, detection } = writer.installation();
  const rebuilt = detection.owner === 'native' && isMarkedNative(paths.stateDir) && (await rebuildStore(store));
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

/** Rebuilds every store that the last look could not read, so that sessions can be found by name again. */
export async function mendStores(writer: Writer): Promise<void> {
  const { sources, problems } = writer.installation();
  for (const { kind, location } of sources) {
    const isLost =
      !fs.existsSync(location) || problems.some(({ code, file }) => code === 'corrupt-store' && file === location);
    if (kind === 'jsonl' && isLost) await mend(writer, location);
  }
}
