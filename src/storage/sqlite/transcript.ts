import type { StoredLine } from '../../model/entry.ts';
import { asFailure } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import { NEWER_LINE, newerEntries } from '../../model/newer.ts';
import type { Chunk, Transcript, Unsubscribe } from '../../model/source.ts';
import { NEWLINE } from '../files.ts';
import { oversizedLine, storedLine } from '../lines.ts';
import { backwardThrough } from './archive.ts';
import { type ColdTranscript, coldTranscript } from './cold.ts';
import type { Database } from './database.ts';
import { asBuffer, type Bytes } from './driver.ts';
import { poll } from './poll.ts';
import { decompressEntry, isZstd } from './zstd.ts';

const PAGE_ROWS = 32;
const RUN_ROWS = 64;
const BATCH_BYTES = 256 * 1024;
const LINE_END = Buffer.from([NEWLINE]);

type EventRow = { seq: number; size: number | null; json: Bytes | null; zstd: Bytes | null };
/** `bytes` is absent when the entry is past the size limit. */
type Event = { seq: number; bytes?: Buffer };

/** `stored` holds the entries, each on a line. `lengths` gives the bytes of each, and for a frame those of its text too. */
type Run = { stored: Bytes | null; lengths: string | null; largest: number | null; next: number | null };

type Decoder = (frame: Buffer, size: number) => Buffer;

function eventOf({ seq, size, json, zstd }: EventRow, decoded: Decoder): Event {
  if ((size ?? 0) > LIMITS.transcriptLineBytes) return { seq };
  return {
    seq,
    bytes: json?.byteLength ? asBuffer(json) : decoded(zstd ? asBuffer(zstd) : Buffer.alloc(0), size ?? 0),
  };
}

/** The run as JSONL, with its frames decoded. */
function linesOf(stored: Buffer, lengths: (number | [frame: number, text: number])[], decoded: Decoder): Buffer {
  const parts: Buffer[] = [];
  let [copied, at] = [0, 0];
  for (const length of lengths) {
    if (typeof length === 'number') at += length + 1;
    else {
      const end = at + length[0];
      parts.push(stored.subarray(copied, at), decoded(stored.subarray(at, end), length[1]));
      [copied, at] = [end, end + 1];
    }
  }
  return Buffer.concat([...parts, stored.subarray(copied), LINE_END]);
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
      const { stored, lengths, largest, next } = this.run(from);
      if ((largest ?? 0) > BATCH_BYTES) yield* this.entryByEntry(from);
      else if (lengths !== null)
        yield { bytes: linesOf(stored ? asBuffer(stored) : Buffer.alloc(0), JSON.parse(`[${lengths}]`), this.decoded) };
      from = next;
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
    const [frame, size] = [this.optional('event_zstd'), this.sizeColumn()];
    const sql = `SELECT max(${size}) AS largest,
        CAST(group_concat(iif(${size} > ${BATCH_BYTES}, '', coalesce(nullif(event_json, ''), ${frame}, '')), char(10)) AS BLOB) AS stored,
        group_concat(coalesce(nullif(octet_length(event_json), 0), json_array(ifnull(octet_length(${frame}), 0), ifnull(${size}, 0)))) AS lengths,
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
