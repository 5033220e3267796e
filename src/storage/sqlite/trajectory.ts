import type { WantedEvents } from '../../model/source.ts';
import { breathe } from '../../model/time.ts';
import { decode } from '../files.ts';
import type { Database } from './database.ts';
import { asBuffer, asText, type Bytes } from './driver.ts';

const TABLE = 'trajectory_runtime_events';
const PAGE_ROWS = 100;
const MOST_PAGES = 30;
const MOST_BYTES = 2 ** 20;

type Row = { seq: number; json: Bytes | null; brotli: Bytes | null };

function textOf({ json, brotli }: Row): string {
  try {
    const { brotliDecompressSync } = process.getBuiltinModule('node:zlib');
    if (brotli) return decode(brotliDecompressSync(asBuffer(brotli), { maxOutputLength: MOST_BYTES }));
    return json ? decode(asBuffer(json)) : '';
  } catch {
    // A trajectory only adds detail, and without it an outcome is called unknown.
    return '';
  }
}

/** Newest first. SQLite cannot look into a compressed event, so each of those is read. */
export async function queryTrajectory(
  database: Database,
  sessionId: string,
  { holding, most, since = 0 }: WantedEvents,
): Promise<string[]> {
  if (!database.has(TABLE, 'session_id', 'seq', 'created_at', 'event_json')) return [];
  const brotli = database.has(TABLE, 'event_codec', 'event_payload')
    ? "iif(event_codec = 'br', event_payload, NULL)"
    : 'NULL';
  const sql = `SELECT seq, ${asText('event_json')} AS json, ${brotli} AS brotli FROM ${TABLE}
    WHERE session_id = ? AND seq < ? AND created_at >= ? AND (instr(event_json, ?) OR ${brotli} IS NOT NULL)
    ORDER BY seq DESC LIMIT ${PAGE_ROWS}`;
  const events: string[] = [];
  let before: number | undefined = Number.MAX_SAFE_INTEGER;
  for (let page = 0; before !== undefined && page < MOST_PAGES && events.length < most; page++) {
    const rows: Row[] = database.undecoded<Row>(sql, sessionId, before, since, holding);
    events.push(...rows.map(textOf).filter((text) => text.includes(holding)));
    before = rows[PAGE_ROWS - 1]?.seq;
    await breathe();
  }
  return events.slice(0, most);
}
