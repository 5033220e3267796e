import path from 'node:path';
import * as z from 'zod';
import type { Entry } from '../../model/entry.ts';
import { Refusal } from '../../model/errors.ts';
import type { Transcript } from '../../model/source.ts';
import { breathe, roughDuration } from '../../model/time.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isBoundary } from '../../rules/request/window.ts';
import { firstEntry } from '../../storage/lines.ts';
import { entriesOf, type Placed } from './cut.ts';

/** How a transcript came to replace another, which an undo brings back. `lastId` ends what it took over. */
const replacementSchema = z.object({ by: z.string(), at: z.number(), file: z.string(), lastId: z.string().optional() });

/** In the header of a transcript that starts as a copy. */
const copySchema = z.object({ replaced: replacementSchema.optional() });

export type Replacement = z.infer<typeof replacementSchema>;
type CopyRecord = z.infer<typeof copySchema>;

export const nothingToUndo = (key: string): Refusal =>
  new Refusal(
    'nothing-to-undo',
    `${key} has no reset, rewind or compaction to take back, or its archive is gone.`,
    '"clawscope session show" lists its earlier transcripts.',
  );

export const takesBack = (what: string, at: number | undefined, now: number): string =>
  `It takes back the ${what}${at === undefined ? '' : ` of ${roughDuration(Math.max(0, now - at))} ago`}.`;

const copyRecordOf = (header: Entry | undefined): CopyRecord | undefined => copySchema.safeParse(header?.copy).data;

/** `earlier` are the key's archives, newest first. A transcript that is no copy began with a reset. */
export async function replacementBy(
  transcript: Transcript,
  earlier: readonly Transcript[],
): Promise<Replacement | undefined> {
  const copy = copyRecordOf(await firstEntry(transcript));
  if (copy) return copy.replaced;
  const older = earlier.slice(earlier.findIndex(({ file }) => file === transcript.file) + 1);
  const archive = older.find(({ status }) => status === 'reset');
  return archive && { by: 'reset', at: archive.archivedAt ?? 0, file: path.basename(archive.file) };
}

/** The latest compaction or reset entry on the branch, unless it came with the copy that `replaced` made. */
export async function latestBoundary(
  transcript: Transcript,
  profile: Profile,
  replaced?: Replacement,
): Promise<Placed | undefined> {
  for await (const placed of entriesOf(transcript, profile)) {
    if (placed.entry.id !== undefined && placed.entry.id === replaced?.lastId) return undefined;
    if (isBoundary(placed.entry)) return placed;
  }
  return undefined;
}

/** A `leaf` entry that moved the tip. */
export interface Jump extends Placed {
  /** The tip before it. */
  fromId: string;
}

/** The latest rewind after `position` that a gateway has made, and not taken back since. */
export async function latestJump(transcript: Transcript, profile: Profile, position = -1): Promise<Jump | undefined> {
  const leaves: Placed[] = [];
  for await (const lines of transcript.backward()) {
    for (const { entry, position: at } of lines)
      if (at > position && entry?.type === 'leaf') leaves.unshift({ entry, position: at });
    if (lines.some((line) => line.position <= position)) break;
    await breathe();
  }
  const standing: Jump[] = [];
  for (const leaf of leaves) {
    const { parentId, targetId } = leaf.entry;
    for await (const { entry } of parentId ? entriesOf(transcript, profile, parentId) : []) {
      if (targetId === standing.at(-1)?.fromId) standing.pop();
      else if (entry.id !== undefined && entry.id !== targetId) standing.push({ ...leaf, fromId: entry.id });
      break;
    }
  }
  return standing.at(-1);
}
