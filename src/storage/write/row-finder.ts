import fs from 'node:fs';
import { breathe } from '../../model/time.ts';
import { decode, NEWLINE } from '../files.ts';
import { readForward } from '../jsonl/line-reader.ts';

/** Bytes of the store, from `start` up to `end`. */
export interface ByteRange {
  start: number;
  end: number;
}

const FIRST_WINDOW = 64 * 1024;
const ROW_KEY = /^ {2}("(?:[^"\\]|\\.)*")/;
/** A newline never occurs inside a JSON string, so with two-space indentation this is where a row ends. */
const AFTER_ROW = /\n(?: {2}"|\})/;

function readAt(file: string, start: number, length: number): Buffer {
  const fd = fs.openSync(file, 'r');
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, length, start));
  } finally {
    fs.closeSync(fd);
  }
}

/** Where the last row ends, or undefined unless the store starts and ends the way OpenClaw writes it. */
export function endOfRows(file: string, size: number): number | undefined {
  const tailStart = Math.max(0, size - 64);
  const closing = /\}(?=\r?\n\}\s*$)/.exec(readAt(file, tailStart, 64).toString('latin1'));
  const isIndented = /^\{\r?\n {2}"/.test(decode(readAt(file, 0, 16)));
  return isIndented && closing ? tailStart + closing.index + 1 : undefined;
}

async function startOfRow(file: string, key: string): Promise<number | undefined> {
  // Another writer may have escaped the rest of the key differently.
  const plainStart = Buffer.from(`  "${/^[\w:.@+-]*/.exec(key)?.[0]}`);
  let [offset, found]: [number, number | undefined] = [0, undefined];
  for (const { bytes } of readForward(file)) {
    if (!bytes) throw new SyntaxError('a line is too long');
    for (let at = bytes.indexOf(plainStart); at >= 0; at = bytes.indexOf(plainStart, at + 1)) {
      if (at > 0 && bytes[at - 1] !== NEWLINE) continue;
      const quoted = ROW_KEY.exec(decode(bytes.subarray(at, bytes.indexOf(NEWLINE, at))))?.[1];
      // Of two rows with one key, a parser keeps the last.
      if (quoted && JSON.parse(quoted) === key) found = offset + at;
    }
    offset += bytes.length;
    await breathe();
  }
  return found;
}

/** Finds one row of an indented store without parsing the others. Throws a SyntaxError where the layout misleads. */
export async function findRow(file: string, key: string): Promise<(ByteRange & { value: unknown }) | undefined> {
  const start = await startOfRow(file, key);
  if (start === undefined) return undefined;
  for (let length = FIRST_WINDOW; ; length *= 4) {
    const bytes = readAt(file, start, length);
    const next = AFTER_ROW.exec(bytes.toString('latin1'))?.index;
    if (next === undefined && bytes.length === length) continue;
    const row = bytes.subarray(0, bytes.lastIndexOf('}', next) + 1);
    const values = Object.values(JSON.parse(`{${decode(row)}}`));
    if (values.length !== 1) throw new SyntaxError('not one row');
    return { start, end: start + row.length, value: values[0] };
  }
}
