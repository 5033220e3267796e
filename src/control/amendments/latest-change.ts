import path from 'node:path';
import * as z from 'zod';
import { PARTED } from '../../model/cure.ts';
import { type Entry, entryTime } from '../../model/entry.ts';
import { jumpIn } from '../../model/jump.ts';
import type { Transcript } from '../../model/source.ts';
import { breathe } from '../../model/time.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isBoundary } from '../../rules/request/window.ts';
import { startOf } from '../../storage/jsonl/lineage.ts';
import { liveNameOf, parseTranscriptName } from '../../storage/jsonl/names.ts';
import { TranscriptFile } from '../../storage/jsonl/transcript-file.ts';
import { firstEntry } from '../../storage/lines.ts';
import { entriesOf, type Placed } from './cut.ts';

/** How a transcript came to replace another, which an undo brings back. `lastId` ends what it took over. */
const replacementSchema = z.object({ by: z.string(), at: z.number(), file: z.string(), lastId: z.string().optional() });

/** In the header of a transcript that starts as a copy. */
const copySchema = z.object({ replaced: replacementSchema.optional() });

export type Replacement = z.infer<typeof replacementSchema>;

type CopyRecord = z.infer<typeof copySchema>;

const copyRecordOf = (header: Entry | undefined): CopyRecord | undefined => copySchema.safeParse(header?.copy).data;

/** What an undo of the transcript's beginning would bring back. */
interface Predecessor extends Omit<Replacement, 'file'> {
  transcript?: Transcript;
}

/** It still has its live name if a crash came just before it was archived, or if another row uses it. */
function named(file: string, beside: Transcript, earlier: readonly Transcript[]): Transcript | undefined {
  const live = path.join(path.dirname(beside.file), liveNameOf(path.basename(file)));
  const unarchived = new TranscriptFile(live, parseTranscriptName(path.basename(live))?.sessionId ?? '');
  if (unarchived.size()) return unarchived;
  return earlier.find((one) => one.status === 'reset' && liveNameOf(one.file) === live);
}

/** `earlier` are the key's archives, newest first. A transcript that is no copy began with a reset. */
export async function predecessorOf(
  transcript: Transcript,
  earlier: readonly Transcript[],
): Promise<Predecessor | undefined> {
  const header = await firstEntry(transcript);
  const copy = copyRecordOf(header);
  if (copy) return copy.replaced && { ...copy.replaced, transcript: named(copy.replaced.file, transcript, earlier) };
  const startedAt = header && entryTime(header);
  const by = header?.reason === PARTED ? PARTED : 'reset';
  if (typeof header?.previous === 'string')
    return { by, at: startedAt ?? 0, transcript: named(header.previous, transcript, earlier) };
  // One that began later was left by an undo.
  for (const archive of earlier.filter(({ status }) => status === 'reset')) {
    if (((await startOf(archive)) ?? 0) < (startedAt ?? Infinity))
      return { by, at: archive.archivedAt ?? 0, transcript: archive };
  }
  return undefined;
}

/** The latest compaction, reset entry or rewind on the branch, unless it came with a copy that ends at `lastId`. */
export async function latestChange(
  transcript: Transcript,
  profile: Profile,
  lastId?: string,
): Promise<Placed | undefined> {
  for await (const placed of entriesOf(transcript, profile)) {
    const { entry } = placed;
    if (entry.id !== undefined && entry.id === lastId) return undefined;
    const jump = jumpIn(entry);
    if (isBoundary(entry) || (jump && jump.undoes === undefined)) return placed;
  }
  return undefined;
}

/** A `leaf` entry that moved the tip. */
interface Leaf extends Placed {
  /** The tip before it. */
  fromId: string;
}

/** The latest rewind after `position` that a gateway has made, and not taken back since. */
export async function latestLeaf(transcript: Transcript, profile: Profile, position = -1): Promise<Leaf | undefined> {
  const leaves: Placed[] = [];
  for await (const lines of transcript.backward()) {
    for (const { entry, position: at } of lines)
      if (at > position && entry?.type === 'leaf') leaves.unshift({ entry, position: at });
    if (lines.some((line) => line.position <= position)) break;
    await breathe();
  }
  const standing: Leaf[] = [];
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
