import path from 'node:path';
import * as z from 'zod';
import type { Chunk } from '../../model/source.ts';
import { decode } from '../files.ts';
import { unpack } from './archive.ts';
import type { Database } from './database.ts';
import { asBuffer, asText, type Bytes } from './driver.ts';

const TABLE = 'session_transcript_cold_archives';
const wrapperSchema = z.object({ kind: z.string(), row: z.object({ event_json: z.string().optional() }).optional() });

export interface ColdTranscript {
  size?: number;
  chunks(): AsyncIterable<Chunk>;
}

/** The entry in an `event` wrapper; nothing for the indexes stored with them; a damaged line as it is. */
function unwrap(line: string): string {
  try {
    const { kind, row } = wrapperSchema.parse(JSON.parse(line));
    return kind === 'event' ? `${row?.event_json}\n` : '';
  } catch {
    return line && `${line}\n`;
  }
}

/** A transcript that OpenClaw has moved out of `transcript_events`, if this one has been. */
export function coldTranscript(database: Database, directory: string, sessionId: string): ColdTranscript | undefined {
  if (!database.has(TABLE, 'session_id', 'archive_name')) return undefined;
  const select = (columns: string): string => `SELECT ${columns} FROM ${TABLE} WHERE session_id = ?`;
  const facts = select(`${asText('archive_name')} AS name, ${database.columnOrNull(TABLE, 'raw_bytes')} AS size`);
  const [found] = database.all<{ name: string; size: number | null }>(facts, sessionId);
  if (!found) return undefined;
  const file = path.join(directory, 'cold', path.basename(found.name));
  const blob = (): Buffer | undefined => {
    const sql = select(`${database.columnOrNull(TABLE, 'archive_blob')} AS bytes`);
    const bytes = database.undecoded<{ bytes: Bytes | null }>(sql, sessionId)[0]?.bytes;
    return bytes ? asBuffer(bytes) : undefined;
  };
  return {
    size: found.size ?? undefined,
    async *chunks() {
      for await (const chunk of unpack({ file, isCompressed: true, blob })) {
        yield chunk.bytes ? { bytes: Buffer.from(decode(chunk.bytes).split('\n').map(unwrap).join('')) } : chunk;
      }
    },
  };
}
