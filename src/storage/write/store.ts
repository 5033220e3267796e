import fs from 'node:fs';
import { decodeFile, HOW_TO_CONVERT, NOT_UTF8 } from '../../model/encoding.ts';
import { asFailure, Failure } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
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
  /** Where it is, if it can be replaced in place. */
  range?: ByteRange;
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

/** Copies the store with each text in place of its range, so that no other row changes by a byte. */
async function splice(store: string, ...pieces: (ByteRange & { text: string })[]): Promise<void> {
  const temporary = freshTemporary(store);
  const copy = await fs.promises.open(temporary, 'wx', PRIVATE_FILE);
  const part = (range: { start: number; end?: number }): fs.ReadStream =>
    fs.createReadStream(store, { ...range, highWaterMark: COPY_BLOCK_BYTES });
  try {
    inherit(temporary, store);
    let copied = 0;
    for (const { start, end, text } of pieces.sort((a, b) => a.start - b.start)) {
      await fs.promises.writeFile(copy, part({ start: copied, end: start - 1 }));
      await copy.writeFile(text);
      copied = end;
    }
    await fs.promises.writeFile(copy, part({ start: copied }));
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
  if (found)
    return { value: found.value, range: found, replace: (row) => splice(store, { ...found, text: rowText(key, row) }) };
  if (size <= SMALL_STORE_BYTES) return undefined;
  return { value: undefined, replace: (row) => splice(store, { start: end, end, text: `,\n${rowText(key, row)}` }) };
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
    if (badLine) throw new Failure('not-utf8', t`${store}:${badLine} ${NOT_UTF8}.`, HOW_TO_CONVERT);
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

interface Update {
  key: string;
  change(row: Row): RowPatch;
  resolve(row: Row): void;
  reject(error: unknown): void;
}

/** By store, the updates that wait for its lock, oldest first. */
const waiting = new Map<string, Update[]>();

function changedRow({ value }: Slot, { change }: Update): object {
  const stored = isRecord(value) ? value : {};
  return { ...stored, ...change(rowSchema.parse(stored)) };
}

/** Copying the store is the cost of a write, so the first update takes along those behind it that change other rows in place. */
async function writeWaiting(store: string, queue: Update[]): Promise<void> {
  const taken: { update: Update; slot: Slot; row: object }[] = [];
  for (let update = queue[0]; update && !taken.some((one) => one.update.key === update?.key); update = queue[0]) {
    try {
      const slot = await slotOf(store, update.key);
      if (taken.length > 0 && !slot.range) break;
      taken.push({ update, slot, row: changedRow(slot, update) });
    } catch (error) {
      update.reject(error);
    }
    queue.shift();
    if (taken[0] && !taken[0].slot.range) break;
  }
  const pieces = taken.flatMap(({ update, slot: { range }, row }) =>
    range ? { ...range, text: rowText(update.key, row) } : [],
  );
  try {
    await (pieces.length > 0 ? splice(store, ...pieces) : taken[0]?.slot.replace(taken[0].row));
    for (const { update, row } of taken) update.resolve(rowSchema.parse(row));
  } catch (error) {
    for (const { update } of taken) update.reject(error);
  }
}

/** Changes one row under the store's lock, creating it if need be. Fields that the patch does not name stay as stored. */
export async function updateRow(store: string, key: string, change: (row: Row) => RowPatch): Promise<Row> {
  const queue = waiting.get(store) ?? [];
  waiting.set(store, queue);
  const outcome = new Promise<Row>((resolve, reject) => queue.push({ key, change, resolve, reject }));
  const update = queue.at(-1) as Update;
  const turn = withLock(store, () => (queue.includes(update) ? writeWaiting(store, queue) : undefined)).catch(
    (error) => {
      // One that was taken along is done, whoever has the lock by now.
      if (queue.includes(update)) queue.splice(queue.indexOf(update), 1)[0]?.reject(error);
    },
  );
  await Promise.allSettled([outcome, turn]);
  return outcome;
}
