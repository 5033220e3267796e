import fs from 'node:fs';
import JSON5 from 'json5';
import { Failure } from '../../model/errors.ts';
import { isRecord, own } from '../../model/lenient.ts';
import { inMib, LIMITS } from '../../model/limits.ts';
import { breathe } from '../../model/time.ts';
import { decode, openToRead } from '../files.ts';

export class CorruptStore extends Failure {
  constructor(
    readonly file: string,
    cause: string,
    readonly line?: number,
  ) {
    const fix =
      "Restore it from a backup before OpenClaw next writes to it. In clawscope's own state, the next write rebuilds it. The transcripts are untouched.";
    super('corrupt-store', `${file}${line ? `:${line}` : ''} ${cause}.`, fix);
  }
}

type Rows = Record<string, unknown>;

/** Small enough that V8 keeps a block, as text, out of its slow space for large objects. */
const BLOCK_BYTES = 96 * 1024;

// A newline never occurs inside a JSON string, so in a store indented by two spaces these mark structure.
const INDENTED_START = /^\{\r?\n {2}"/;
const ROW_END = Buffer.from('\n  },');
const BULKY_FIELDS = ['skillsSnapshot', 'systemPromptReport'].map((name) => Buffer.from(`\n    "${name}": {`));
const FIELD_END = Buffer.from('\n    }');

/** Runs of whole rows, without the braces around them. Throws unless the store is indented as OpenClaw writes it. */
function* rowRuns(fd: number): Generator<Buffer> {
  let buffer = Buffer.allocUnsafe(BLOCK_BYTES);
  fs.readSync(fd, buffer, 0, 16, 0);
  if (!INDENTED_START.test(decode(buffer.subarray(0, 16)))) throw new SyntaxError('not indented');
  for (let start = buffer.indexOf('{') + 1; ; ) {
    const bytes = buffer.subarray(0, fs.readSync(fd, buffer, 0, buffer.length, start));
    if (bytes.length < buffer.length) {
      const close = bytes.lastIndexOf('}');
      if (close < 0 || decode(bytes.subarray(close + 1)).trim() !== '') throw new SyntaxError('no closing brace');
      yield bytes.subarray(0, close);
      return;
    }
    const end = bytes.lastIndexOf(ROW_END);
    if (end < 0) {
      if (buffer.length >= LIMITS.transcriptLineBytes) throw new SyntaxError('no end of row');
      buffer = Buffer.allocUnsafe(buffer.length * 4);
      continue;
    }
    yield bytes.subarray(0, end + ROW_END.length - 1);
    start += end + ROW_END.length;
  }
}

/** Empties the bulky fields in place. They are nine tenths of a row, and a list never needs them. */
function withoutBulk(run: Buffer): Buffer {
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

const parseRun = (run: Buffer): Rows => JSON.parse(`{${decode(run)}}`);

function parseWhole(file: string, fd: number, size: number): Rows {
  if (size > LIMITS.unindentedStoreBytes) {
    throw new CorruptStore(file, `is damaged or not indented, and over ${inMib(LIMITS.unindentedStoreBytes)}`);
  }
  const text = decode(fs.readFileSync(fd));
  if (text.trim() === '') throw new CorruptStore(file, 'is empty');
  let rows: unknown;
  try {
    rows = JSON.parse(text);
  } catch (error) {
    const position = /position (\d+)/.exec((error as Error).message)?.[1];
    const line = position === undefined ? lineOfFault(text) : text.slice(0, Number(position)).split('\n').length;
    throw new CorruptStore(file, text.includes('\0') ? 'holds NUL bytes' : 'is not valid JSON', line);
  }
  if (!isRecord(rows)) throw new CorruptStore(file, 'is not an object of sessions', 1);
  return rows;
}

/** JSON.parse gives no position for some faults. json5 always does, but is slow, so it is asked only for small stores. */
function lineOfFault(text: string): number | undefined {
  try {
    if (text.length <= LIMITS.configFileBytes) JSON5.parse(text);
    return undefined;
  } catch (error) {
    return (error as { lineNumber?: number }).lineNumber;
  }
}

/** Reads the store a block at a time. `parse` may skip or thin out a run. */
async function readRows(file: string, parse: (run: Buffer) => Rows | undefined): Promise<Rows[]> {
  const fd = openToRead(file);
  if (fd === undefined) return [];
  try {
    const { size } = fs.fstatSync(fd);
    if (size > LIMITS.storeBytes) throw new CorruptStore(file, `is over the limit of ${inMib(LIMITS.storeBytes)}`);
    const parts: Rows[] = [];
    try {
      for (const run of rowRuns(fd)) {
        parts.push(parse(run) ?? {});
        await breathe();
      }
      return parts;
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      return [parseWhole(file, fd, size)];
    }
  } finally {
    fs.closeSync(fd);
  }
}

/** All rows in file order, in parts, with the bulky fields possibly emptied. A missing store has none. */
export const readStore = (file: string): Promise<Rows[]> => readRows(file, (run) => parseRun(withoutBulk(run)));

/** Throws `CorruptStore` for damage anywhere, also inside the fields that `readStore` skips. */
export async function verifyStore(file: string): Promise<void> {
  // Bytes past ASCII are valid only inside strings, so they need no decoding to be checked.
  await readRows(file, (run) => void JSON.parse(`{${run.toString('latin1')}}`));
}

export async function readFullRow(file: string, key: string): Promise<unknown> {
  // Another writer may have escaped what JSON.stringify leaves as it is, so only the plain start is looked for.
  const start = `\n  "${/^[\w:.@+-]*/.exec(key)?.[0]}`;
  const parts = await readRows(file, (run) => (run.includes(start) ? { [key]: own(parseRun(run), key) } : undefined));
  return parts.map((rows) => own(rows, key)).findLast((row) => row !== undefined);
}
