import { decompress } from 'fzstd';
import { parseLine, type StoredLine } from '../../model/entry.ts';
import { asFailure } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import type { Chunk, Transcript, Unsubscribe } from '../../model/source.ts';
import { decode, NEWLINE } from '../files.ts';
import { oversizedLine } from '../lines.ts';
import { backwardThrough } from './archive.ts';
import { type ColdTranscript, coldTranscript } from './cold.ts';
import { type Database, poll } from './database.ts';
import { asBuffer, type Bytes } from './driver.ts';

const PAGE_ROWS = 32;
const BATCH_BYTES = 256 * 1024;
const LINE_END = Buffer.from([NEWLINE]);
const UNDECODABLE = Buffer.from('(a compressed entry that cannot be decoded)');

type EventRow = { seq: number; size: number | null; json: Bytes | null; zstd: Bytes | null };
/** `bytes` is absent when the entry is past the size limit. */
type Event = { seq: number; bytes?: Buffer };

function eventOf({ seq, size, json, zstd }: EventRow): Event {
  if ((size ?? 0) > LIMITS.transcriptLineBytes) return { seq };
  try {
    return { seq, bytes: asBuffer(json ?? decompress(asBuffer(zstd as Bytes))) };
  } catch {
    return { seq, bytes: UNDECODABLE };
  }
}

/** The rows of one session id in `transcript_events`, or in cold storage. Positions are their `seq`. */
export class DatabaseTranscript implements Transcript {
  readonly file: string;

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

  size(): number | undefined {
    const sql = `SELECT sum(${this.sizeColumn()} + 1) AS size FROM transcript_events WHERE session_id = ?`;
    return this.database.all<{ size: number | null }>(sql, this.sessionId)[0]?.size ?? this.cold()?.size;
  }

  async *backward(before?: number): AsyncGenerator<StoredLine[]> {
    const cold = this.cold();
    if (cold) return yield* backwardThrough(cold.chunks, before);
    for (const events of this.batches('seq < ? ORDER BY seq DESC', before ?? Number.MAX_SAFE_INTEGER)) {
      yield events.map(({ seq, bytes }) => (bytes ? parseLine(decode(bytes), seq) : oversizedLine(seq)));
    }
  }

  async *chunks(): AsyncGenerator<Chunk> {
    const cold = this.cold();
    if (cold) return yield* cold.chunks();
    for (const events of this.batches('seq > ? ORDER BY seq', -1)) {
      const lines = events.flatMap(({ bytes }) => (bytes ? [bytes, LINE_END] : []));
      if (lines.length > 0) yield { bytes: Buffer.concat(lines) };
      if (!events.at(-1)?.bytes) yield { oversized: true };
    }
  }

  watch(onChange: () => void): Unsubscribe {
    let [version, tip] = ['', ''];
    return poll(() => {
      const now = this.database.version();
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

  /** Pages through the rows, decoding little more than is taken. An oversized entry ends its batch. */
  private *batches(range: string, from: number): Generator<Event[]> {
    const sql = `SELECT seq, ${this.sizeColumn()} AS size, ${this.optional('event_zstd')} AS zstd,
        CASE WHEN octet_length(event_json) <= ${LIMITS.transcriptLineBytes} THEN CAST(event_json AS BLOB) END AS json
      FROM transcript_events WHERE session_id = ? AND ${range} LIMIT ${PAGE_ROWS}`;
    for (let next: number | undefined = from; next !== undefined; ) {
      const page: EventRow[] = this.database.undecoded<EventRow>(sql, this.sessionId, next);
      const batch: Event[] = [];
      let size = 0;
      for (const row of page) {
        batch.push(eventOf(row));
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
    return `coalesce(octet_length(event_json), ${this.optional('event_utf8_bytes')})`;
  }

  private cold(): ColdTranscript | undefined {
    return coldTranscript(this.database, this.archiveDirectory, this.sessionId);
  }
}
