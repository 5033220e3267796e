import type { StoredLine } from '../../model/entry.ts';
import { asFailure } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import { NEWER_LINE, newerEntries } from '../../model/newer.ts';
import { sumOf } from '../../model/numbers.ts';
import type { Chunk, Transcript, Unsubscribe } from '../../model/source.ts';
import { NEWLINE } from '../files.ts';
import { oversizedLine, storedLine } from '../lines.ts';
import { backwardThrough } from './archive.ts';
import { type ColdTranscript, coldTranscript } from './cold.ts';
import type { Database } from './database.ts';
import { asBuffer, type Bytes } from './driver.ts';
import { poll } from './poll.ts';
import { decodeNatively, decompressEntry, isZstd } from './zstd.ts';

const PAGE_ROWS = 32;
const RUN_ROWS = 128;
const BATCH_BYTES = 256 * 1024;
const LINE_END = Buffer.from([NEWLINE]);

type EventRow = { seq: number; size: number | null; json: Bytes | null; zstd: Bytes | null };
/** `bytes` is absent when the entry is past the size limit. */
type Event = { seq: number; bytes?: Buffer };

/** `stored` holds the entries, each on a line, and `lengths` the bytes of each. A frame's is negative: see `FRAME_UNIT`. */
type Run = { stored: Bytes | null; lengths: string | null; next: number | null };

/** A frame's bytes times this, and those of its text, make one number. */
const FRAME_UNIT = 2 ** 28;

const textBytes = (length: number): number => (length > 0 ? length : -length % FRAME_UNIT);

type Decoder = (frame: Buffer, size: number) => Buffer;

function eventOf({ seq, size, json, zstd }: EventRow, decoded: Decoder): Event {
  if ((size ?? 0) > LIMITS.transcriptLineBytes) return { seq };
  return {
    seq,
    bytes: json?.byteLength ? asBuffer(json) : decoded(zstd ? asBuffer(zstd) : Buffer.alloc(0), size ?? 0),
  };
}

/** The run as JSONL, with its frames decoded. */
function linesOf(stored: Buffer, lengths: readonly number[], decoded: Decoder): Buffer {
  let lines = Buffer.allocUnsafe(sumOf(lengths, (length) => textBytes(length) + 1));
  let filled = 0;
  let copied = 0;
  let at = 0;
  for (const length of lengths) {
    if (length > 0) {
      at += length + 1;
      continue;
    }
    filled += stored.copy(lines, filled, copied, at);
    copied = at + Math.floor(-length / FRAME_UNIT);
    const frame = stored.subarray(at, copied);
    const size = textBytes(length);
    at = copied + 1;
    if (size > 0 && isZstd(frame) && decodeNatively(frame, size, lines, filled)) filled += size;
    else {
      const text = decoded(frame, size);
      if (text.length > size) lines = Buffer.concat([lines], lines.length + text.length - size);
      filled += text.copy(lines, filled);
    }
  }
  filled += stored.copy(lines, filled, copied);
  lines[filled] = NEWLINE;
  return lines.subarray(0, filled + 1);
}

const withoutNewerLines = (bytes: Buffer): Buffer =>
  Buffer.from(bytes.toString('latin1').replaceAll(`${NEWER_LINE}\n`, '\n'), 'latin1');

/** The rows of one session id in `transcript_events`, or in cold storage. Positions are their `seq`. */
export class DatabaseTranscript implements Transcript {
  readonly file: string;
  private hasNewer = false;

  constructor(
    private readonly database: Database,
    private readonly archiveDirectory: string,
    readonly sessionId: string,
    readonly sessionKey?: string,
    readonly status: Transcript['status'] = 'live',
    readonly archivedAt?: number,
  ) {
    this.file = database.file;
  }

  changedAt(): number | undefined {
    if (!this.database.has('transcript_events', 'created_at')) return undefined;
    const sql = 'SELECT created_at AS at FROM transcript_events WHERE session_id = ? ORDER BY seq DESC LIMIT 1';
    return this.database.all<{ at: number }>(sql, this.sessionId)[0]?.at ?? 0;
  }

  size(): number | undefined {
    const sql = `SELECT sum(ifnull(${this.sizeColumn()}, 0) + 1) AS size FROM transcript_events WHERE session_id = ?`;
    return this.cold()?.size ?? this.database.all<{ size: number | null }>(sql, this.sessionId)[0]?.size ?? undefined;
  }

  async *backward(before?: number): AsyncGenerator<StoredLine[]> {
    const cold = this.cold();
    if (cold) return yield* backwardThrough(cold.chunks, before);
    for (const events of this.batches('seq < ? ORDER BY seq DESC', before ?? Number.MAX_SAFE_INTEGER)) {
      yield events.map(({ seq, bytes }) => (bytes ? storedLine(bytes, seq) : oversizedLine(seq)));
    }
  }

  /** Entries in a newer form fail the scan, but only after it has had all the others. */
  async *chunks(): AsyncGenerator<Chunk> {
    const cold = this.cold();
    this.hasNewer = false;
    for await (const chunk of cold?.chunks() ?? this.hotChunks()) {
      this.hasNewer ||= cold !== undefined && chunk.bytes?.includes(NEWER_LINE) === true;
      yield this.hasNewer && chunk.bytes ? { bytes: withoutNewerLines(chunk.bytes) } : chunk;
    }
    if (this.hasNewer) throw newerEntries(this.sessionKey);
  }

  private *hotChunks(): Generator<Chunk> {
    for (let from: number | null = 0; from !== null; ) {
      const run = this.run(from);
      const lengths: number[] = JSON.parse(`[${run.lengths ?? ''}]`);
      if (lengths.some((length) => textBytes(length) > BATCH_BYTES)) yield* this.entryByEntry(from);
      else if (lengths.length > 0)
        yield { bytes: linesOf(run.stored ? asBuffer(run.stored) : Buffer.alloc(0), lengths, this.decoded) };
      from = run.next;
    }
  }

  /** A row with no text that is known here has it somewhere else. */
  private readonly decoded: Decoder = (frame, size) => {
    if (isZstd(frame) || (frame.length > 0 && !this.database.isNewer())) return decompressEntry(frame, size);
    this.hasNewer = true;
    return Buffer.from(NEWER_LINE);
  };

  watch(onChange: () => void): Unsubscribe {
    let [version, tip] = ['', ''];
    return poll(() => {
      const now = this.database.polledVersion();
      if (now !== version) [version, tip] = [now, this.tip()];
      return tip;
    }, onChange);
  }

  /** Differs after an append, and after the history was rewritten. */
  private tip(): string {
    try {
      const generation = this.database.has('transcript_rewrite_watermarks', 'generation')
        ? '(SELECT hex(generation) FROM transcript_rewrite_watermarks WHERE session_id = ?)'
        : '?';
      const sql = `SELECT ${generation} AS generation, max(seq) AS seq FROM transcript_events WHERE session_id = ?`;
      return JSON.stringify(this.database.all(sql, this.sessionId, this.sessionId));
    } catch (error) {
      // The reader meets the same error, and can show it.
      return asFailure(error).message;
    }
  }

  /** Many entries as one value, since a value costs more than its bytes. They come in the order of the primary key. */
  private run(from: number): Run {
    const frame = this.optional('event_zstd');
    const size = this.optional('event_utf8_bytes');
    this.database.shareTransaction();
    const sql = `SELECT CAST(group_concat(CASE WHEN octet_length(event_json) BETWEEN 1 AND ${BATCH_BYTES} THEN event_json
          WHEN ${size} <= ${BATCH_BYTES} THEN ifnull(${frame}, '') ELSE '' END, char(10)) AS BLOB) AS stored,
        group_concat(coalesce(nullif(octet_length(event_json), 0),
          -iif(${size} IS NULL, 0, ifnull(octet_length(${frame}), 0) * ${FRAME_UNIT} + min(max(${size}, 0), ${FRAME_UNIT - 1})))) AS lengths,
        (SELECT min(seq) FROM transcript_events WHERE session_id = ? AND seq >= ?) AS next
      FROM transcript_events WHERE session_id = ? AND seq >= ? AND seq < ?`;
    const [{ sessionId }, end] = [this, from + RUN_ROWS];
    return this.database.undecoded<Run>(sql, sessionId, end, sessionId, from, end)[0] as Run;
  }

  private *entryByEntry(from: number): Generator<Chunk> {
    for (const events of this.batches('seq > ? AND seq < ? ORDER BY seq', from - 1, from + RUN_ROWS)) {
      const lines = events.flatMap(({ bytes }) => (bytes ? [bytes, LINE_END] : []));
      if (lines.length > 0) yield { bytes: Buffer.concat(lines) };
      if (!events.at(-1)?.bytes) yield { oversized: true };
    }
  }

  /** Pages through the rows, decoding little more than is taken. An oversized entry ends its batch. */
  private *batches(range: string, from: number, ...limit: number[]): Generator<Event[]> {
    const sql = `SELECT seq, ${this.sizeColumn()} AS size, ${this.optional('event_zstd')} AS zstd,
        CASE WHEN octet_length(event_json) <= ${LIMITS.transcriptLineBytes} THEN CAST(event_json AS BLOB) END AS json
      FROM transcript_events WHERE session_id = ? AND ${range} LIMIT ${PAGE_ROWS}`;
    for (let next: number | undefined = from; next !== undefined; ) {
      const page: EventRow[] = this.database.undecoded<EventRow>(sql, this.sessionId, next, ...limit);
      const batch: Event[] = [];
      let size = 0;
      for (const row of page) {
        batch.push(eventOf(row, this.decoded));
        size += row.size ?? 0;
        if (size < BATCH_BYTES && row !== page.at(-1)) continue;
        yield batch.splice(0);
        size = 0;
      }
      next = page[PAGE_ROWS - 1]?.seq;
    }
  }

  /** The columns for compressed entries came with schema 23. */
  private optional(column: string): string {
    return this.database.columnOrNull('transcript_events', column);
  }

  private sizeColumn(): string {
    return `coalesce(nullif(octet_length(event_json), 0),  ${this.optional('event_utf8_bytes')})`;
  }

  private cold(): ColdTranscript | undefined {
    return coldTranscript(this.database, this.archiveDirectory, this.sessionId);
  }
}
