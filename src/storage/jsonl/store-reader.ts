import fs from 'node:fs';
import JSON5 from 'json5';
import { HOW_TO_CONVERT, isGarbled, NOT_UTF8, nulDamage } from '../../model/encoding.ts';
import { asFailure, Failure } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { isRecord, own } from '../../model/lenient.ts';
import { inMib, LIMITS } from '../../model/limits.ts';
import { unlessMissing } from '../../model/paths.ts';
import { type PromptReport, promptReportParser, REPORT_FIELDS } from '../../model/prompt-report.ts';
import { decode, openToRead } from '../files.ts';
import { salvageRows } from './salvage.ts';
import { locateRow, reportFieldsIn, rowRuns, withoutBulk } from './store-layout.ts';

type Rows = Record<string, unknown>;

type Decoder = (bytes: Buffer) => string;

const RESTORE = t`Restore it from a backup before OpenClaw next writes to it. In clawscope's own state, the next write rebuilds it. The transcripts are untouched.`;
const MAKE_PLAIN = t`Remove comments and trailing commas, and use double quotes, before anything next writes to it.`;

export class CorruptStore extends Failure {
  constructor(
    readonly file: string,
    cause: string,
    readonly line?: number,
    /** What can be read of it all the same. */
    readonly rows?: Rows,
    /** `rows` are all of its rows. */
    readonly isWhole = false,
  ) {
    const fix = isWhole ? MAKE_PLAIN : cause === NOT_UTF8 ? HOW_TO_CONVERT : RESTORE;
    super('corrupt-store', t`${file}${line ? `:${line}` : ''} ${cause}.`, fix);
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

/** JSON.parse gives no position for a comment, a single quote, or a comma at the end of a list. */
function lineOfAddition(text: string): number | undefined {
  const bare = text.replace(/"(?:[^"\\\n]|\\.)*"/g, '""');
  const at = bare.search(/[/']|,\s*\]/);
  return at < 0 ? undefined : bare.slice(0, at).split('\n').length;
}

/** json5 reads what people add by hand, and names the line of any other fault. It is too slow for a large store. */
function whyNotJson(file: string, text: string, error: Error): CorruptStore {
  const position = /position (\d+)/.exec(error.message)?.[1];
  let line = position === undefined ? undefined : text.slice(0, Number(position)).split('\n').length;
  const damage = nulDamage(text);
  try {
    const rows = !damage && text.length <= LIMITS.handEditedStoreBytes && JSON5.parse(text);
    if (isRecord(rows))
      return new CorruptStore(
        file,
        t`is not valid JSON, though its rows can be made out`,
        line ?? lineOfAddition(text),
        rows,
        true,
      );
  } catch (fault) {
    line ??= (fault as { lineNumber?: number }).lineNumber;
  }
  return new CorruptStore(
    file,
    damage ?? t`is not valid JSON`,
    line,
    damage === NOT_UTF8 ? undefined : salvageRows(text),
  );
}

function parseWhole(file: string, textOf: Decoder): Rows {
  if (sizeOf(file) > LIMITS.unindentedStoreBytes) {
    throw new CorruptStore(file, t`is damaged or not indented, and over ${inMib(LIMITS.unindentedStoreBytes)}`);
  }
  const text = textOf(readWhole(file));
  if (text.trim() === '') throw new CorruptStore(file, t`is empty`, undefined, {});
  let rows: unknown;
  try {
    rows = JSON.parse(text);
  } catch (error) {
    throw whyNotJson(file, text, error as Error);
  }
  if (!isRecord(rows)) throw new CorruptStore(file, t`is not an object of sessions`, 1, salvageRows(text));
  return rows;
}

interface Reading<T> {
  /** Throws a SyntaxError where the store's indentation misleads. It is then parsed in one piece. */
  byRuns(): Promise<T>;
  fromWhole(rows: Rows): T;
  textOf?: Decoder;
  /** Told of a fault that does not keep the rows from being read. */
  onFault?(fault: CorruptStore): void;
}

async function read<T>(file: string, { byRuns, fromWhole, textOf = decode, onFault }: Reading<T>): Promise<T> {
  if (sizeOf(file) > LIMITS.storeBytes)
    throw new CorruptStore(file, t`is over the limit of ${inMib(LIMITS.storeBytes)}`);
  try {
    return await byRuns();
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  try {
    return fromWhole(parseWhole(file, textOf));
  } catch (error) {
    if (!(error instanceof CorruptStore && error.rows)) throw error;
    onFault?.(error);
    return fromWhole(error.rows);
  }
}

/** All rows in file order, in parts, with the bulky fields possibly emptied. A missing store has none. */
export async function readStore(file: string): Promise<{ parts: Rows[]; problems: Finding[] }> {
  const problems: Finding[] = [];
  let wasGarbled = false;
  const textOf = (bytes: Buffer): string => {
    const text = decode(bytes);
    wasGarbled ||= isGarbled(text, bytes);
    return text;
  };
  const parts = await read<Rows[]>(file, {
    async byRuns() {
      const runs: Rows[] = [];
      for await (const { bytes } of rowRuns(file)) runs.push(JSON.parse(`{${textOf(withoutBulk(bytes))}}`));
      return runs;
    },
    fromWhole: (rows) => [rows],
    textOf,
    onFault: (fault) => problems.push(storeProblem(fault, file)),
  });
  const message = t`${file} ${NOT_UTF8}, so names in it are garbled.`;
  if (wasGarbled) problems.push({ code: 'not-utf8', severity: 'warning', message, fix: HOW_TO_CONVERT, file });
  return { parts, problems };
}

/** Throws `CorruptStore` for damage anywhere, also inside the fields that `readStore` skips. */
export const verifyStore = (file: string): Promise<void> =>
  read(file, {
    async byRuns() {
      // Bytes past ASCII are valid only inside strings, so they need no decoding to be checked.
      for await (const { bytes } of rowRuns(file)) JSON.parse(`{${bytes.toString('latin1')}}`);
    },
    fromWhole() {},
    onFault(fault) {
      throw fault;
    },
  });

/** What is wrong with a store, with its readable rows in full. A missing store has no fault. */
export async function faultOfStore(file: string): Promise<CorruptStore | undefined> {
  try {
    await verifyStore(file);
    return undefined;
  } catch (error) {
    if (error instanceof CorruptStore) return error;
    throw error;
  }
}

export const readFullRow = (file: string, key: string, signal?: AbortSignal): Promise<unknown> =>
  read(file, {
    byRuns: async () => (await locateRow(file, key, signal)).row?.value,
    fromWhole: (rows) => own(rows, key),
  });

export function readPromptReports(file: string, signal?: AbortSignal): Promise<Map<string, PromptReport | undefined>> {
  const parse = promptReportParser();
  const byRuns = async (): Promise<Map<string, PromptReport | undefined>> => {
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
  return read(file, {
    byRuns,
    fromWhole: (rows) => new Map(Object.entries(rows).map(([key, row]) => [key, reportOf(row)])),
  });
}
