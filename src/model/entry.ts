import * as z from 'zod';
import { bulkParser, lenient, nestsDeeperThan, number, text } from './lenient.ts';
import { LIMITS } from './limits.ts';
import { contentSchema, messageSchema } from './message.ts';

/** One transcript line. Which fields it has depends on `type`; unknown types and fields are kept. */
const entrySchema = z.looseObject({
  type: z.string(),
  id: text,
  parentId: lenient(z.string().nullable()),
  timestamp: lenient(z.union([z.string(), z.number()])),
  message: lenient(messageSchema),
  /** `session`: the key, recorded by the embedded engine only. */
  sessionKey: text,
  /** `compaction`, `reset`, `branch_summary` */
  summary: text,
  firstKeptEntryId: text,
  tokensBefore: number,
  reason: text,
  /** `custom`, `custom_message` */
  customType: text,
  data: z.unknown().optional(),
  content: contentSchema,
  /** `leaf` */
  targetId: lenient(z.string().nullable()),
  appendParentId: text,
  appendMode: text,
});

export type Entry = z.infer<typeof entrySchema>;

const parseEntry = bulkParser(entrySchema);

/** A stored line, readable or not. Positions grow with the order of storage, and mean nothing else to a reader. */
export type StoredLine =
  | { position: number; text: string; entry: Entry; damage?: undefined }
  | { position: number; text: string; entry?: undefined; damage: string };

export function parseLine(line: string, position: number): StoredLine {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    const damage = line.includes('\0') ? 'holds NUL bytes, as after a power cut' : 'is not valid JSON';
    return { position, text: line, damage };
  }
  // JSON.parse takes any depth, but JSON.stringify overflows the stack on the way out.
  if (line.length > 2 * LIMITS.entryNesting && nestsDeeperThan(value, LIMITS.entryNesting)) {
    return { position, text: line, damage: `nests over ${LIMITS.entryNesting} levels deep` };
  }
  const entry = parseEntry(value);
  return entry ? { position, text: line, entry } : { position, text: line, damage: 'is not a transcript entry' };
}

export function entryTime(entry: Entry): number | undefined {
  const time = entry.message?.timestamp ?? new Date(entry.timestamp ?? Number.NaN).getTime();
  return Number.isNaN(time) ? undefined : time;
}
