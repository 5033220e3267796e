import path from 'node:path';
import * as z from 'zod';
import { asFailure } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { parseJson } from '../../model/lenient.ts';
import { NEWER_LINE, newerForm } from '../../model/newer.ts';
import type { Chunk } from '../../model/source.ts';
import { decode } from '../files.ts';
import { type Packed, unpack } from './archive.ts';
import type { Database } from './database.ts';
import { asBuffer, asText, type Bytes } from './driver.ts';

export const COLD = 'session_transcript_cold_archives';
const PARTS = 'session_transcript_cold_archive_chunks';
const wrapperSchema = z.object({ kind: z.string(), row: z.object({ event_json: z.string().nullish() }).optional() });

export interface ColdTranscript {
  size?: number;
  chunks(): AsyncIterable<Chunk>;
}

/** The entry in an `event` wrapper; nothing for the indexes stored with them; a damaged line as it is. */
function unwrap(line: string): string {
  const value = parseJson(line);
  if (value === undefined) return line && `${line}\n`;
  const { kind = 'event', row } = wrapperSchema.safeParse(value).data ?? {};
  return kind === 'event' ? `${row?.event_json || NEWER_LINE}\n` : '';
}

/** One archive, or the parts that have taken its place. */
function archivesOf(database: Database, directory: string, sessionId: string): Packed[] {
  const namedIn = (table: string, order: string): Packed[] => {
    const rows = `FROM ${table} WHERE session_id = ?`;
    const names = database.all<{ name: string }>(
      `SELECT ${asText('archive_name')} AS name ${rows} ${order}`,
      sessionId,
    );
    const blobSql = `SELECT ${database.columnOrNull(table, 'archive_blob')} AS bytes ${rows} AND archive_name = ?`;
    return names.map(({ name }) => ({
      file: path.join(directory, 'cold', path.basename(name)),
      isCompressed: true,
      blob() {
        const bytes = database.undecoded<{ bytes: Bytes | null }>(blobSql, sessionId, name)[0]?.bytes;
        return bytes ? asBuffer(bytes) : undefined;
      },
    }));
  };
  const parts = database.has(PARTS) ? namedIn(PARTS, 'ORDER BY chunk_index') : [];
  return parts.length > 0 ? parts : namedIn(COLD, '');
}

/** A transcript that OpenClaw has moved into cold storage, if this one has been. Rows without text may stay behind. */
export function coldTranscript(database: Database, directory: string, sessionId: string): ColdTranscript | undefined {
  if (!database.has(COLD, 'session_id')) return undefined;
  const sql = `SELECT ${database.columnOrNull(COLD, 'raw_bytes')} AS size FROM ${COLD} WHERE session_id = ?`;
  const [found] = database.all<{ size: number | null }>(sql, sessionId);
  if (!found) return undefined;
  const newer = (cause: string): Error =>
    newerForm(t`The cold transcript ${sessionId} may be`, t`it cannot be read (${cause})`);
  return {
    size: found.size ?? undefined,
    async *chunks() {
      let hasEntries = false;
      for (const archive of archivesOf(database, directory, sessionId)) {
        try {
          for await (const chunk of unpack(archive)) {
            const text = chunk.bytes && decode(chunk.bytes).split('\n').map(unwrap).join('');
            hasEntries ||= text !== '';
            yield text === undefined ? chunk : { bytes: Buffer.from(text) };
          }
        } catch (error) {
          const { code, message } = asFailure(error, archive.file);
          if (!database.isNewer() || code === 'database-busy') throw error;
          throw newer(code === 'corrupt-archive' ? t`it is not zstd` : message.replace(/\.$/, ''));
        }
      }
      if (!hasEntries) throw newer(t`no entry is found in it`);
    },
  };
}
