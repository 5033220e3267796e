import type { LogEvent } from '../../model/event.ts';
import { t } from '../../model/language.ts';
import { parseJson } from '../../model/lenient.ts';
import type { Unsubscribe } from '../../model/source.ts';
import { breathe, SECOND } from '../../model/time.ts';
import { decode, NEWLINE } from '../../storage/files.ts';
import { type Installation, servedBy } from '../../storage/installation.ts';
import { chunksBackward } from '../../storage/line-reader.ts';
import { watchFiles } from '../../storage/watch.ts';
import { type LogFile, logFiles, logPlaces } from './files.ts';
import { parseConsoleLine, parseLogLine } from './parse.ts';
import { type Subject, subjectOf } from './subject.ts';

/** Finds what no watcher reports: tomorrow's file, or a directory that did not exist yet. */
const RECHECK_MS = SECOND;

/** The gateway's notes of calls that only read, such as clawscope's own. */
export const POLLING =
  /res ✓ (?:health|status|[\w.]+\.(?:list|get|status|history|describe|lanes|tail|runs|usage|search|(?:un)?subscribe)) /;
const LOGGED_AT = /"(?:ts|date|time)":"(\d{4}-[^"]+)"/;

/** The lines of a chunk, or only those that hold a match, newest first. */
function linesIn(bytes: Buffer, matching = /\S/): string[] {
  const raw = bytes.toString('latin1');
  const finder = new RegExp(matching.source, `g${matching.flags}`);
  const lines = [];
  for (let match = finder.exec(raw); match; match = finder.exec(raw)) {
    const offset = raw.lastIndexOf('\n', match.index) + 1;
    const newline = raw.indexOf('\n', match.index);
    const end = newline < 0 ? raw.length : newline;
    lines.push(decode(bytes.subarray(offset, end)).trimEnd());
    finder.lastIndex = end;
  }
  return lines.reverse();
}

const firstTimeIn = (bytes: Buffer): number =>
  Date.parse(LOGGED_AT.exec(bytes.toString('latin1', 0, 16_384))?.[1] ?? '');

interface LogQuery {
  sessionKey?: string;
  /** Only lines that hold a match are read as events. It is tried on bytes, so it is ASCII. */
  matching?: RegExp;
  /** Leaves out OpenClaw's logs. */
  isOwnOnly?: boolean;
  /** The first read goes back no further than about this time. */
  since?: number;
  /** Lines that hold a match are left out. */
  except?: RegExp;
  /** How many of the latest events the first read gives. */
  limit: number;
}

/** Reads every log from its end, and after that only what has been added. */
export class LogReader {
  /** By inode, the offset up to which a file has been read. */
  private offsets?: Map<number, number>;
  /** How far a gateway has served its log. */
  private cursor?: number;
  private readonly subject?: Subject;
  /** The last read left out older events, because of the limit. */
  isCut = false;

  constructor(
    private readonly installation: Installation,
    private readonly query: LogQuery,
  ) {
    this.subject = query.sessionKey === undefined ? undefined : subjectOf(installation, query.sessionKey);
  }

  /** The events since the last read, oldest first. */
  async read(signal?: AbortSignal): Promise<LogEvent[]> {
    if (!this.installation.can.readFiles) return this.readServed();
    const limit = this.offsets ? Infinity : this.query.limit;
    const logs = logFiles(this.installation, this.query.isOwnOnly ? 'clawscope' : undefined);
    this.isCut = false;
    const offsets = new Map(logs.flat().map(({ inode, size }) => [inode, size]));
    const events: LogEvent[][] = [];
    for (const files of logs) {
      const newestFirst: LogEvent[] = [];
      for await (const event of this.unread(files, offsets, signal)) if (newestFirst.push(event) >= limit) break;
      this.isCut ||= newestFirst.length >= limit;
      events.push(newestFirst.reverse());
    }
    this.offsets = offsets;
    const all = events.flat();
    if (events.filter((found) => found.length > 0).length > 1) all.sort((a, b) => a.ts.localeCompare(b.ts));
    return all.slice(-limit);
  }

  private async readServed(): Promise<LogEvent[]> {
    const { matching, limit, since = -Infinity } = this.query;
    const isFirst = this.cursor === undefined;
    const { lines, cursor, isCut } = await servedBy(this.installation).log(this.cursor);
    this.cursor = cursor;
    this.isCut = isCut && !(firstTimeIn(Buffer.from(lines[0] ?? '')) < since);
    const events: LogEvent[] = [];
    // Asking for the log is logged, and would keep it growing.
    for (const text of lines
      .toReversed()
      .filter((line) => (matching?.test(line) ?? true) && !line.includes('res ✓ logs.tail')))
      events.push(...this.eventIn(text, events.at(-1)));
    return events.slice(0, isFirst ? limit : undefined).reverse();
  }

  /** A line without a time of its own takes that of the `later` one. */
  private eventIn(text: string, later: LogEvent | undefined): LogEvent[] {
    const { subject, query } = this;
    if (subject?.mayBeIn(text) === false || query.except?.test(text)) return [];
    const event = parseLogLine(text, later);
    return [(subject ? subject.claim(event) : event) ?? []].flat();
  }

  watch(onChange: () => void): Unsubscribe {
    const timer = setInterval(onChange, RECHECK_MS);
    const files = logFiles(this.installation).flatMap(([newest]) => newest?.file ?? []);
    const unwatch = watchFiles(files, onChange);
    return () => {
      clearInterval(timer);
      unwatch();
    };
  }

  /** Why a read found nothing. */
  whyEmpty(): string {
    if (!this.installation.can.readFiles)
      return t`Nothing fits in the log's last megabyte, which is all that a gateway serves.`;
    if (logFiles(this.installation).flat().length === 0) {
      const places = logPlaces(this.installation).map(({ file }) => file);
      return t`No log yet. Looked for ${places.join(', ')}.`;
    }
    if (!this.query.sessionKey) return t`The log is empty.`;
    const advice =
      this.installation.detection.owner === 'openclaw'
        ? t` OpenClaw logs a session's messages only with logging.level "debug" and diagnostics.enabled, and 2026.3 never to its file.`
        : '';
    return t`No event names ${this.query.sessionKey}.${advice}`;
  }

  private async *unread(
    files: LogFile[],
    offsets: Map<number, number>,
    signal?: AbortSignal,
  ): AsyncGenerator<LogEvent> {
    const { subject } = this;
    const { matching, since = -Infinity } = this.query;
    let later: LogEvent | undefined;
    for (const { file, inode, size, printedAt } of files) {
      let at = printedAt;
      const seen = this.offsets?.get(inode) ?? 0;
      const start = seen > size ? 0 : seen;
      if (start === size) continue;
      for (const { start: position, bytes = Buffer.of() } of chunksBackward(file, size)) {
        const unseen = bytes.subarray(Math.max(0, start - position));
        const whole = unseen.lastIndexOf(NEWLINE) + 1;
        const isGrowing = whole < unseen.length && parseJson(decode(unseen.subarray(whole))) === undefined;
        if (isGrowing) offsets.set(inode, size - unseen.length + whole);
        for (const text of linesIn(isGrowing ? unseen.subarray(0, whole) : unseen, matching)) {
          if (at !== undefined) {
            const printed = parseConsoleLine(text, at);
            at = printed.at;
            if (printed.event && !subject) yield printed.event;
          } else {
            const [event] = this.eventIn(text, later);
            later = event ?? later;
            if (event) yield event;
          }
        }
        if (firstTimeIn(bytes) < since || (at ?? Infinity) < since) return;
        if (position <= start) break;
        await breathe(signal);
      }
    }
  }
}
