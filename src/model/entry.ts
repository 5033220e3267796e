import * as z from 'zod';
import { nulDamage } from './encoding.ts';
import { t } from './language.ts';
import { bulkParser, lenient, nestsDeeperThan, number, text } from './lenient.ts';
import { LIMITS } from './limits.ts';
import { contentSchema, messageSchema } from './message.ts';
import { NEWER_LINE, NEWER_WORDS } from './newer.ts';
import { savedTime } from './saved-numbers.ts';

/** One transcript line. Which fields it has depends on `type`; unknown types and fields are kept. */
const entrySchema = z.looseObject({
  type: z.string(),
  id: text,
  parentId: lenient(z.string().nullable()),
  timestamp: lenient(z.union([z.string(), z.number()])),
  message: lenient(messageSchema),
  /** `session`: the key, recorded by the built-in engine only. */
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

/**
 * A stored line, readable or not. Positions grow with the order of storage, and mean nothing else to a reader.
 * One that `isGarbled` is not UTF-8, and was read as far as it goes, as OpenClaw reads it.
 */
export type StoredLine =
  | { position: number; text: string; entry: Entry; damage?: undefined; isGarbled?: true }
  | { position: number; text: string; entry?: undefined; damage: string; isGarbled?: undefined };

export const NO_ENTRY = t`is not a transcript entry`;

export function parseLine(line: string, position: number): StoredLine {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    if (line === NEWER_LINE) return { position, text: line, damage: t`is in a form ${NEWER_WORDS}` };
    return { position, text: line, damage: nulDamage(line) ?? t`is not valid JSON` };
  }
  // JSON.parse takes any depth, but JSON.stringify overflows the stack on the way out.
  if (line.length > 2 * LIMITS.entryNesting && nestsDeeperThan(value, LIMITS.entryNesting)) {
    return { position, text: line, damage: t`nests over ${LIMITS.entryNesting} levels deep` };
  }
  const entry = parseEntry(value);
  return entry ? { position, text: line, entry } : { position, text: line, damage: NO_ENTRY };
}

/** When it was written. A message's own time is when it was sent, or when its call began. */
export const storedTime = (entry: Entry): number | undefined =>
  entryTime({ type: entry.type, timestamp: entry.timestamp }) ?? entryTime(entry);

export function entryTime(entry: Entry): number | undefined {
  const { message, timestamp } = entry;
  const time =
    message?.timestamp ?? savedTime(timestamp) ?? (typeof timestamp === 'string' ? Date.parse(timestamp) : Number.NaN);
  return Number.isNaN(time) ? undefined : time;
}
