import path from 'node:path';
import * as z from 'zod';
import type { Chunk } from '../../model/source.ts';
import { decode } from '../files.ts';
import { unpack } from './archive.ts';
import type { Database } from './database.ts';
import { asBuffer, type Bytes } from './driver.ts';

const TABLE = 'session_transcript_cold_archives';
const wrapperSchema = z.object({ kind: z.string(), row: z.object({ event_json: z.string().optional() }).optional() });

export interface ColdTranscript {
  size: number;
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
  if (!database.has(TABLE)) return undefined;
  const select = <Row>(columns: string): Row | undefined =>
    database.all<Row>(`SELECT ${columns} FROM ${TABLE} WHERE session_id = ?`, sessionId)[0];
  const found = select<{ name: string; size: number }>('archive_name AS name, raw_bytes AS size');
  if (!found) return undefined;
  const file = path.join(directory, 'cold', path.basename(found.name));
  const blob = (): Buffer | undefined => {
    const bytes = select<{ bytes: Bytes | null }>('archive_blob AS bytes')?.bytes;
    return bytes ? asBuffer(bytes) : undefined;
  };
  return {
    size: found.size,
    async *chunks() {
      for await (const chunk of unpack({ file, isCompressed: true, blob })) {
        yield chunk.bytes ? { bytes: Buffer.from(decode(chunk.bytes).split('\n').map(unwrap).join('')) } : chunk;
      }
    },
  };
}
