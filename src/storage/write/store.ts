import fs from 'node:fs';
import { decodeFile, HOW_TO_CONVERT, NOT_UTF8 } from '../../model/encoding.ts';
import { asFailure, Failure } from '../../model/errors.ts';
import { isRecord, own } from '../../model/lenient.ts';
import { unlessMissing } from '../../model/paths.ts';
import { type Row, rowSchema } from '../../model/session.ts';
import { fileVersion } from '../files.ts';
import { type ByteRange, locateRow } from '../jsonl/store-layout.ts';
import { verifyStore } from '../jsonl/store-reader.ts';
import { freshTemporary, inherit, PRIVATE_FILE, writeAtomically } from './files.ts';
import { assertStillLocked } from './held-locks.ts';
import { withLock } from './lock.ts';

/** Fields to set on a row. One that is undefined is removed. */
export type RowPatch = Partial<Row>;

/** A row as it is stored, and the way to put another in its place. */
interface Slot {
  value: unknown;
  replace(row: object): Promise<void> | void;
}

/** Up to this size a parse is quick, and it also finds a row that someone added in a layout of their own. */
const SMALL_STORE_BYTES = 1024 * 1024;
const COPY_BLOCK_BYTES = 1024 * 1024;

export const writeStore = (store: string, rows: object): void =>
  writeAtomically(store, `${JSON.stringify(rows, undefined, 2)}\n`);

/** From then on, a missing store is a lost one. */
export async function ensureStore(store: string): Promise<void> {
  if (!fs.existsSync(store)) await withLock(store, () => fs.existsSync(store) || writeStore(store, {}));
}

const rowText = (key: string, row: object): string => JSON.stringify({ [key]: row }, undefined, 2).slice(2, -2);

/** Copies the store with `text` in place of `range`, so that no other row changes by a byte. */
async function splice(store: string, { start, end }: ByteRange, text: string): Promise<void> {
  const temporary = freshTemporary(store);
  const copy = await fs.promises.open(temporary, 'wx', PRIVATE_FILE);
  const part = (range: { start: number; end?: number }): fs.ReadStream =>
    fs.createReadStream(store, { ...range, highWaterMark: COPY_BLOCK_BYTES });
  try {
    inherit(temporary, store);
    await fs.promises.writeFile(copy, part({ start: 0, end: start - 1 }));
    await copy.writeFile(text);
    await fs.promises.writeFile(copy, part({ start: end }));
    await copy.sync();
    assertStillLocked(store);
    await fs.promises.rename(temporary, store);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw asFailure(error, store);
  } finally {
    await copy.close();
  }
}

async function slotInPlace(store: string, key: string, size: number): Promise<Slot | undefined> {
  const { row: found, endOfRows: end } = await locateRow(store, key);
  if (found) return { value: found.value, replace: (row) => splice(store, found, rowText(key, row)) };
  if (size <= SMALL_STORE_BYTES) return undefined;
  return { value: undefined, replace: (row) => splice(store, { start: end, end }, `,\n${rowText(key, row)}`) };
}

async function slotOf(store: string, key: string): Promise<Slot> {
  const size = unlessMissing(() => fs.statSync(store).size);
  if (size === undefined) return { value: undefined, replace: (row) => writeStore(store, { [key]: row }) };
  try {
    const slot = await slotInPlace(store, key, size);
    if (slot) return slot;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  await verifyStore(store);
  const { text, badLine } = decodeFile(fs.readFileSync(store));
  const rows: Record<string, unknown> = JSON.parse(text);
  const replace = (row: object): void => {
    // Writing it back would lose the names for good.
    if (badLine) throw new Failure('not-utf8', `${store}:${badLine} ${NOT_UTF8}.`, HOW_TO_CONVERT);
    writeStore(store, { ...rows, [key]: row });
  };
  return { value: own(rows, key), replace };
}

/** One row as it is now, at a fraction of the cost of a listing. It takes no lock and changes nothing. */
export async function readRow(store: string, key: string): Promise<Row | undefined> {
  for (;;) {
    const version = fileVersion(store);
    const { value } = await slotOf(store, key);
    if (fileVersion(store) === version) return rowSchema.safeParse(value).data;
  }
}

/** Changes one row under the store's lock, creating it if need be. Fields that the patch does not name stay as stored. */
export function updateRow(store: string, key: string, change: (row: Row) => RowPatch): Promise<Row> {
  return withLock(store, async () => {
    const { value, replace } = await slotOf(store, key);
    const stored = isRecord(value) ? value : {};
    const changed = { ...stored, ...change(rowSchema.parse(stored)) };
    await replace(changed);
    return rowSchema.parse(changed);
  });
}
