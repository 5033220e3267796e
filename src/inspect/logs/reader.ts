import type { LogEvent } from '../../model/event.ts';
import { parseJson } from '../../model/lenient.ts';
import type { Unsubscribe } from '../../model/source.ts';
import { breathe, SECOND } from '../../model/time.ts';
import type { Installation } from '../../storage/installation.ts';
import { readBackward } from '../../storage/line-reader.ts';
import { watchFiles } from '../../storage/watch.ts';
import { type LogFile, logFiles, logPlaces } from './files.ts';
import { parseConsoleLine, parseLogLine } from './parse.ts';
import { type Subject, subjectOf } from './subject.ts';

/** Finds what no watcher reports: tomorrow's file, or a directory that did not exist yet. */
const RECHECK_MS = SECOND;

interface LogQuery {
  sessionKey?: string;
  /** Only lines that hold this text are read as events. */
  containing?: string;
  /** How many of the latest events the first read gives. */
  limit: number;
}

/** Reads every log from its end, and after that only what has been added. */
export class LogReader {
  /** By inode, the offset up to which a file has been read. */
  private offsets?: Map<number, number>;
  private readonly subject?: Subject;

  constructor(
    private readonly installation: Installation,
    private readonly query: LogQuery,
  ) {
    this.subject = query.sessionKey === undefined ? undefined : subjectOf(installation, query.sessionKey);
  }

  /** The events since the last read, oldest first. */
  async read(signal?: AbortSignal): Promise<LogEvent[]> {
    const limit = this.offsets ? Infinity : this.query.limit;
    const logs = logFiles(this.installation);
    const offsets = new Map(logs.flat().map(({ inode, size }) => [inode, size]));
    const events: LogEvent[][] = [];
    for (const files of logs) {
      const newestFirst: LogEvent[] = [];
      for await (const event of this.unread(files, offsets, signal)) if (newestFirst.push(event) >= limit) break;
      events.push(newestFirst.reverse());
    }
    this.offsets = offsets;
    const all = events.flat();
    if (events.filter((found) => found.length > 0).length > 1) all.sort((a, b) => a.ts.localeCompare(b.ts));
    return all.slice(-limit);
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
    if (logFiles(this.installation).flat().length === 0) {
      const places = logPlaces(this.installation).map(({ file }) => file);
      return `No log yet. Looked for ${places.join(', ')}.`;
    }
    if (!this.query.sessionKey) return 'The log is empty.';
    const advice =
      this.installation.detection.owner === 'openclaw'
        ? ' OpenClaw logs a session\'s messages only with logging.level "debug" and diagnostics.enabled, and 2026.3 never to its file.'
        : '';
    return `No event names ${this.query.sessionKey}.${advice}`;
  }

  private async *unread(
    files: LogFile[],
    offsets: Map<number, number>,
    signal?: AbortSignal,
  ): AsyncGenerator<LogEvent> {
    const { subject } = this;
    const { containing = '' } = this.query;
    let later: LogEvent | undefined;
    for (const { file, inode, size, printedAt } of files) {
      let at = printedAt;
      const seen = this.offsets?.get(inode) ?? 0;
      const start = seen > size ? 0 : seen;
      if (start === size) continue;
      for (const batch of readBackward(file, size)) {
        for (const { position, text } of batch.filter((line) => line.position >= start)) {
          const isGrowing = position + Buffer.byteLength(text) >= size && parseJson(text) === undefined;
          if (isGrowing) offsets.set(inode, position);
          else if (at !== undefined) {
            const printed = parseConsoleLine(text, at);
            at = printed.at;
            if (printed.event && !subject && text.includes(containing)) yield printed.event;
          } else if (text.includes(containing) && (subject?.mayBeIn(text) ?? true)) {
            later = parseLogLine(text, later);
            const event = subject ? subject.claim(later) : later;
            if (event) yield event;
          }
        }
        if (batch.some(({ position }) => position <= start)) break;
        await breathe(signal);
      }
    }
  }
}
