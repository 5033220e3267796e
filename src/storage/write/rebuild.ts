import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { HOW_TO_CONVERT, NOT_UTF8 } from '../../model/encoding.ts';
import { type Entry, entryTime } from '../../model/entry.ts';
import { Refusal } from '../../model/errors.ts';
import { isJump } from '../../model/jump.ts';
import { t } from '../../model/language.ts';
import { isRecord } from '../../model/lenient.ts';
import { parseRow, type Row, type Session } from '../../model/session.ts';
import { countsAfter } from '../../rules/token-count.ts';
import { namesIn } from '../files.ts';
import { recordedKey } from '../jsonl/lineage.ts';
import { parseTranscriptName } from '../jsonl/names.ts';
import { faultOfStore } from '../jsonl/store-reader.ts';
import { TranscriptFile } from '../jsonl/transcript-file.ts';
import { firstEntry, scanLines } from '../lines.ts';
import { copyAside } from './files.ts';
import { withLock } from './lock.ts';
import { type RowPatch, updateRow, writeStore } from './store.ts';

const ROW_CHANGE = 'clawscope.row';

/** Records a change to the row that no message shows, for a rebuild to replay. A removed field is written as null. */
export const rowChangeEntry = (patch: RowPatch): Entry => ({
  type: 'custom',
  customType: ROW_CHANGE,
  data: Object.fromEntries(Object.entries(patch).map(([field, value]) => [field, value ?? null])),
});

function patchFrom(entry: Entry, row: Row): RowPatch {
  const { type, customType, data, message } = entry;
  if (type === 'session' && isRecord(entry.row)) return entry.row;
  if (customType === ROW_CHANGE && isRecord(data)) {
    return Object.fromEntries(Object.entries(data).map(([field, value]) => [field, value ?? undefined]));
  }
  if (isJump(entry) && isRecord(data) && isRecord(data.row)) return data.row;
  const transport = message?.__openclaw?.transport;
  return transport
    ? { lastInteractionAt: entryTime(entry), lastChannel: transport.channel ?? row.lastChannel }
    : countsAfter(entry, row);
}

async function replay(transcript: TranscriptFile, sessionStartedAt: number): Promise<Row> {
  const row: Row = { sessionStartedAt, compactionCount: 0 };
  for await (const lines of scanLines(transcript)) {
    for (const { entry } of lines) {
      if (entry) Object.assign(row, patchFrom(entry, row), { updatedAt: entryTime(entry) ?? row.updatedAt });
    }
  }
  const isPlainName = path.basename(transcript.file) === `${transcript.sessionId}.jsonl`;
  return { sessionId: transcript.sessionId, ...row, sessionFile: isPlainName ? undefined : transcript.file };
}

/** For each key that a header or a trajectory names, the row of the transcript that was written to last. */
async function rowsFromTranscripts(
  directory: string,
  names: string[],
  isWanted = (_key: string): boolean => true,
  onNameless?: () => void,
): Promise<Map<string, Row>> {
  const rows = new Map<string, Row>();
  for (const name of names) {
    const parsed = parseTranscriptName(name);
    if (parsed?.status !== 'live') continue;
    const transcript = new TranscriptFile(path.join(directory, name), parsed.sessionId);
    const key = await recordedKey(transcript);
    if (key === undefined) onNameless?.();
    if (key === undefined || !isWanted(key)) continue;
    const header = await firstEntry(transcript);
    const row = await replay(transcript, (header && entryTime(header)) ?? 0);
    const { updatedAt = 0, sessionStartedAt = 0 } = rows.get(key) ?? {};
    if (((row.updatedAt ?? 0) - updatedAt || (row.sessionStartedAt ?? 0) - sessionStartedAt) >= 0) rows.set(key, row);
  }
  return rows;
}

export async function rowFromTranscripts(store: string, key: string): Promise<Row | undefined> {
  const directory = path.dirname(store);
  return (await rowsFromTranscripts(directory, namesIn(directory), (one) => one === key)).get(key);
}

/** What would take the place of a missing or damaged store. */
interface Mending {
  /** As they are stored. */
  kept: Record<string, unknown>;
  /** For the other keys, from their transcripts. */
  made: Map<string, Row>;
  /** Transcripts that have no row, and whose key is recorded nowhere. */
  nameless: number;
}

/** Undefined for a sound store. Changes nothing. */
export async function mendingOf(store: string): Promise<Mending | undefined> {
  const fault = await faultOfStore(store);
  if (!fault && fs.existsSync(store)) return undefined;
  // It is too large to take apart, or in another encoding, so nobody knows what a rebuild would lose.
  if (fault && !fault.rows) {
    const hint = fault.hint === HOW_TO_CONVERT ? fault.hint : t`Restore the store from a backup.`;
    throw new Refusal('not-rebuildable', fault.message, hint);
  }
  const kept = fault?.rows ?? {};
  if (JSON.stringify(kept).includes('\uFFFD') && !isUtf8(fs.readFileSync(store)))
    throw new Refusal('not-utf8', t`${store} ${NOT_UTF8}, so a rebuild would garble its names.`, HOW_TO_CONVERT);
  if (fault?.isWhole) return { kept, made: new Map(), nameless: 0 };
  const listed = Object.entries(kept).map(([key, value]) => ({ key, row: parseRow(value) ?? {} }));
  const { rows: made, nameless } = await lostRows(store, listed, { skipsLocked: false });
  return { kept, made, nameless };
}

/** Replaces a missing or damaged store. Undefined if there was nothing to do. */
export async function rebuildStore(store: string): Promise<{ rows: number; keptAs?: string } | undefined> {
  const directory = path.dirname(store);
  if (!fs.existsSync(directory)) return undefined;
  return withLock(store, async () => {
    const mending = await mendingOf(store);
    if (!mending) return undefined;
    const rows = new Map([...Object.entries(mending.kept), ...mending.made]);
    const keptAs = fs.existsSync(store) ? copyAside(store) : undefined;
    if (!keptAs && rows.size === 0) return undefined;
    writeStore(store, Object.fromEntries(rows));
    return { rows: rows.size, keptAs };
  });
}

/** The rows that the transcripts can give and `listed` lacks. Only unlisted transcripts are opened. */
export async function lostRows(
  store: string,
  listed: readonly Pick<Session, 'key' | 'row'>[],
  { skipsLocked = true } = {},
): Promise<{ rows: Map<string, Row>; nameless: number }> {
  const directory = path.dirname(store);
  const sound = listed.filter(({ row }) => row.sessionId !== undefined);
  const [keys, taken] = [
    new Set(sound.map(({ key }) => key)),
    new Set(sound.map(({ row }) => `${row.sessionId}.jsonl`)),
  ];
  const unlisted = new Set(namesIn(directory).filter((name) => !taken.has(name)));
  // A locked one is about to get its row.
  const orphans = [...unlisted].filter((name) => !(skipsLocked && unlisted.has(`${name}.lock`)));
  let nameless = 0;
  const rows = await rowsFromTranscripts(
    directory,
    orphans,
    (key) => !keys.has(key),
    () => nameless++,
  );
  return { rows, nameless };
}

/** Puts back the rows that an edit removed or emptied, and returns their keys. */
export async function restoreRows(store: string, listed: readonly Session[]): Promise<string[]> {
  const restored: string[] = [];
  for (const [key, row] of (await lostRows(store, listed)).rows) {
    await updateRow(store, key, ({ sessionId }) => (sessionId === undefined && restored.push(key) ? row : {}));
  }
  return restored;
}
