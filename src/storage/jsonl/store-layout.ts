import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { LIMITS } from '../../model/limits.ts';
import { REPORT_FIELDS } from '../../model/prompt-report.ts';
import { breathe } from '../../model/time.ts';
import { decode, fileVersion, NEWLINE, openToRead } from '../files.ts';

/** Bytes of the store, from `start` up to `end`. */
export interface ByteRange {
  start: number;
  end: number;
}

/** Some whole rows, without braces around them. The bytes are valid only until the next run is asked for. */
interface RowRun {
  bytes: Buffer;
  offset: number;
}

/** Small enough that V8 keeps a block, as text, out of its slow space for large objects. */
const BLOCK_BYTES = 96 * 1024;

// A newline never occurs inside a JSON string, so in a store indented by two spaces these mark structure.
const INDENTED_START = /^\{\r?\n {2}"/;
const ROW_START = '\n  "';
const ROW_KEY = /^ {2}("(?:[^"\\]|\\.)*")/;
const ROW_END = Buffer.from('\n  },');
const BULKY_FIELDS = ['skillsSnapshot', 'systemPromptReport'].map((name) => Buffer.from(`\n    "${name}": {`));
const FIELD_END = Buffer.from('\n    }');

/** A missing store has no runs. Throws a SyntaxError unless the store is indented as OpenClaw writes it. */
export async function* rowRuns(file: string, signal?: AbortSignal): AsyncGenerator<RowRun> {
  const fd = openToRead(file);
  if (fd === undefined) return;
  try {
    let buffer = Buffer.allocUnsafe(BLOCK_BYTES);
    const head = buffer.subarray(0, fs.readSync(fd, buffer, 0, 16, 0));
    if (!INDENTED_START.test(decode(head))) throw new SyntaxError('not indented');
    for (let offset = head.indexOf('{') + 1; ; await breathe(signal)) {
      const bytes = buffer.subarray(0, fs.readSync(fd, buffer, 0, buffer.length, offset));
      if (bytes.length < buffer.length) {
        const close = bytes.lastIndexOf('}');
        if (close < 0 || decode(bytes.subarray(close + 1)).trim() !== '') throw new SyntaxError('no closing brace');
        if (decode(bytes.subarray(0, close)).trim() === '') throw new SyntaxError('a comma after the last row');
        yield { bytes: bytes.subarray(0, close), offset };
        return;
      }
      const end = bytes.lastIndexOf(ROW_END);
      if (end >= 0) {
        yield { bytes: bytes.subarray(0, end + ROW_END.length - 1), offset };
        offset += end + ROW_END.length;
      } else if (buffer.length < LIMITS.transcriptLineBytes) buffer = Buffer.allocUnsafe(buffer.length * 4);
      else throw new SyntaxError('no end of row');
    }
  } finally {
    fs.closeSync(fd);
  }
}

/** Empties the bulky fields in place. They are nine tenths of a row, and a list never needs them. */
export function withoutBulk(run: Buffer): Buffer {
  const cuts: [from: number, to: number][] = [];
  for (const field of BULKY_FIELDS) {
    for (let at = run.indexOf(field); at >= 0; ) {
      const from = at + field.length;
      const isSpread = run[from] === 0x0a || run[from] === 0x0d;
      const to = isSpread ? run.indexOf(FIELD_END, from) : -1;
      if (to >= 0) cuts.push([from, to]);
      at = run.indexOf(field, Math.max(from, to));
    }
  }
  let [length, next] = [0, 0];
  for (const [from, to] of cuts.sort(([a], [b]) => a - b)) {
    length += run.copy(run, length, next, Math.max(next, from));
    next = Math.max(next, to);
  }
  return run.subarray(0, length + run.copy(run, length, next));
}

/** Where the rows of a run start. Given `wanted`, most other keys are passed over without being decoded. */
function* keysIn(run: Buffer, wanted = ''): Generator<{ key: string; at: number }> {
  // Another writer may have escaped what JSON.stringify leaves as it is, so only the plain start is looked for.
  const start = Buffer.from(ROW_START + /^[\w:.@+-]*/.exec(wanted)?.[0]);
  for (let at = run.indexOf(start) + 1; at > 0; at = run.indexOf(start, at) + 1) {
    const quoted = ROW_KEY.exec(decode(run.subarray(at, run.indexOf(NEWLINE, at))))?.[1];
    if (quoted) yield { key: JSON.parse(quoted), at };
  }
}

const REPORT_STARTS = REPORT_FIELDS.map((name) => Buffer.from(`\n      "${name}": `));
const LIST_END = '\n      ]';

function valueAfter(row: Buffer, start: Buffer): string {
  const from = row.indexOf(start) + start.length;
  if (from < start.length) return 'null';
  const line = row.toString('utf8', from, row.indexOf(NEWLINE, from)).trim();
  return line === '['
    ? row.toString('utf8', from, row.indexOf(LIST_END, from) + LIST_END.length)
    : line.replace(/,$/, '');
}

/** For each row of a run, the values of `REPORT_FIELDS` as a JSON array. The rest of the row is not parsed. */
export function* reportFieldsIn(run: Buffer): Generator<{ key: string; json: string }> {
  const rows = [...keysIn(run)];
  for (const [index, { key, at }] of rows.entries()) {
    const row = run.subarray(at, rows[index + 1]?.at);
    const report = row.subarray(Math.max(0, row.indexOf('\n    "systemPromptReport": {')));
    yield { key, json: `[${REPORT_STARTS.map((start) => valueAfter(report, start))}]` };
  }
}

function rangeAt({ bytes, offset }: RowRun, at: number): ByteRange {
  return { start: offset + at, end: offset + bytes.lastIndexOf('}', bytes.indexOf(ROW_START, at)) + 1 };
}

function rowIn(row: Buffer): unknown {
  if (!isUtf8(row)) throw new SyntaxError('not UTF-8');
  const values = Object.values(JSON.parse(`{${decode(row)}}`));
  if (values.length !== 1) throw new SyntaxError('not one row');
  return values[0];
}

interface LocatedRow {
  row?: ByteRange & { value: unknown };
  /** Where the last row of the store ends, and a new one would go. */
  endOfRows: number;
}

/** Calls `take` for the rows whose key may be `wanted`, or for all. Returns where the last row ends. */
async function eachRow(
  file: string,
  wanted: string | undefined,
  take: (key: string, range: ByteRange, run: RowRun) => void,
  signal?: AbortSignal,
): Promise<number> {
  let endOfRows = 0;
  for await (const run of rowRuns(file, signal)) {
    for (const { key, at } of keysIn(run.bytes, wanted)) take(key, rangeAt(run, at), run);
    const end = run.bytes.lastIndexOf('}') + 1;
    if (decode(run.bytes.subarray(end)).trim() !== '') throw new SyntaxError('the last row is not an object');
    endOfRows = run.offset + end;
  }
  return endOfRows;
}

/** Noting where every row is takes as long as looking for this many. */
const LOOKS_BEFORE_INDEX = 4;
let latest:
  | { version: string; looks: number; index?: Promise<{ ranges: Map<string, ByteRange>; endOfRows: number }> }
  | undefined;

async function indexOf(file: string): NonNullable<NonNullable<typeof latest>['index']> {
  const ranges = new Map<string, ByteRange>();
  return { ranges, endOfRows: await eachRow(file, undefined, (key, range) => ranges.set(key, range)) };
}

function bytesOf(file: string, { start, end }: ByteRange): Buffer {
  const fd = fs.openSync(file, 'r');
  try {
    const bytes = Buffer.alloc(Math.max(0, end - start));
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, bytes.length, start));
  } finally {
    fs.closeSync(fd);
  }
}

/** Finds one row without parsing the others. Throws a SyntaxError where the layout misleads. */
export async function locateRow(file: string, wanted: string, signal?: AbortSignal): Promise<LocatedRow> {
  const versionNow = (): string => `${file} ${fileVersion(file)}`;
  const known = latest?.version === versionNow() ? latest : { version: versionNow(), looks: 0 };
  latest = known;
  if (++known.looks > LOOKS_BEFORE_INDEX) {
    latest.index ??= indexOf(file);
    const { ranges, endOfRows } = await latest.index.catch((error) => {
      latest = undefined;
      throw error;
    });
    const range = ranges.get(wanted);
    const bytes = range && bytesOf(file, range);
    if (known.version === versionNow()) return { row: range && bytes && { ...range, value: rowIn(bytes) }, endOfRows };
  }
  let row: LocatedRow['row'];
  // Of two rows with one key, a parser keeps the last.
  const take = (key: string, range: ByteRange, { bytes, offset }: RowRun): void => {
    if (key === wanted) row = { ...range, value: rowIn(bytes.subarray(range.start - offset, range.end - offset)) };
  };
  const endOfRows = await eachRow(file, wanted, take, signal);
  return { row, endOfRows };
}

/** The line on which each of these rows starts, as far as the layout tells. */
export async function linesOfRows(
  file: string,
  keys: readonly string[],
  signal?: AbortSignal,
): Promise<Map<string, number>> {
  const wanted = new Set(keys);
  const found = new Map<string, number>();
  let line = 1;
  try {
    for await (const { bytes } of rowRuns(file, signal)) {
      let newline = bytes.indexOf(NEWLINE);
      const countUpTo = (end: number): number => {
        for (; newline >= 0 && newline < end; newline = bytes.indexOf(NEWLINE, newline + 1)) line++;
        return line;
      };
      for (const { key, at } of keysIn(bytes)) if (wanted.has(key)) found.set(key, countUpTo(at));
      if (found.size === wanted.size) break;
      countUpTo(bytes.length);
    }
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  return found;
}
