import fs from 'node:fs';
import JSON5 from 'json5';
import { asFailure, Failure } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import { isRecord, own } from '../../model/lenient.ts';
import { inMib, LIMITS } from '../../model/limits.ts';
import { type PromptReport, promptReportParser, REPORT_FIELDS } from '../../model/prompt-report.ts';
import { decode, openToRead, unlessMissing } from '../files.ts';
import { locateRow, reportFieldsIn, rowRuns, withoutBulk } from './store-layout.ts';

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

export function storeProblem(error: unknown, file: string): Finding {
  const { message, hint: fix } = asFailure(error, file);
  const line = error instanceof CorruptStore ? error.line : undefined;
  return {
    code: error instanceof CorruptStore ? 'corrupt-store' : 'unreadable-file',
    severity: 'error',
    message,
    fix,
    file,
    line,
  };
}

type Rows = Record<string, unknown>;

const parseRun = (run: Buffer): Rows => JSON.parse(`{${decode(run)}}`);

function readWhole(file: string): Buffer {
  const fd = openToRead(file);
  if (fd === undefined) return Buffer.from('{}');
  try {
    return fs.readFileSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

const sizeOf = (file: string): number => unlessMissing(() => fs.statSync(file).size) ?? 0;

function parseWhole(file: string): Rows {
  if (sizeOf(file) > LIMITS.unindentedStoreBytes) {
    throw new CorruptStore(file, `is damaged or not indented, and over ${inMib(LIMITS.unindentedStoreBytes)}`);
  }
  const text = decode(readWhole(file));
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

/** Goes by the store's indentation, and parses it in one piece where that misleads. */
async function byLayout<T>(file: string, read: () => Promise<T>, fromWhole: (rows: Rows) => T): Promise<T> {
  if (sizeOf(file) > LIMITS.storeBytes)
    throw new CorruptStore(file, `is over the limit of ${inMib(LIMITS.storeBytes)}`);
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return fromWhole(parseWhole(file));
  }
}

function readRows(file: string, parse: (run: Buffer) => Rows | undefined): Promise<Rows[]> {
  const inRuns = async (): Promise<Rows[]> => {
    const parts: Rows[] = [];
    for await (const { bytes } of rowRuns(file)) parts.push(parse(bytes) ?? {});
    return parts;
  };
  return byLayout(file, inRuns, (rows) => [rows]);
}

/** All rows in file order, in parts, with the bulky fields possibly emptied. A missing store has none. */
export const readStore = (file: string): Promise<Rows[]> => readRows(file, (run) => parseRun(withoutBulk(run)));

/** Throws `CorruptStore` for damage anywhere, also inside the fields that `readStore` skips. */
export async function verifyStore(file: string): Promise<void> {
  // Bytes past ASCII are valid only inside strings, so they need no decoding to be checked.
  await readRows(file, (run) => void JSON.parse(`{${run.toString('latin1')}}`));
}

export const readFullRow = (file: string, key: string): Promise<unknown> =>
  byLayout(
    file,
    async () => (await locateRow(file, key)).row?.value,
    (rows) => own(rows, key),
  );

export function readPromptReports(file: string, signal?: AbortSignal): Promise<Map<string, PromptReport | undefined>> {
  const parse = promptReportParser();
  const inRuns = async (): Promise<Map<string, PromptReport | undefined>> => {
    const reports = new Map<string, PromptReport | undefined>();
    for await (const { bytes } of rowRuns(file, signal)) {
      for (const { key, json } of reportFieldsIn(bytes)) reports.set(key, parse(json));
    }
    return reports;
  };
  const reportOf = (row: unknown): PromptReport | undefined => {
    const report = isRecord(row) && isRecord(row.systemPromptReport) ? row.systemPromptReport : {};
    return parse(JSON.stringify(REPORT_FIELDS.map((field) => report[field])));
  };
  return byLayout(file, inRuns, (rows) => new Map(Object.entries(rows).map(([key, row]) => [key, reportOf(row)])));
}
