import type { Entry, StoredLine } from '../model/entry.ts';
import { isJump } from '../model/jump.ts';
import { LIMITS } from '../model/limits.ts';
import { NEWER_LINE, newerEntries, TREE_TYPES } from '../model/newer.ts';
import type { Transcript } from '../model/source.ts';
import { breathe } from '../model/time.ts';
import type { Profile } from '../rules/profiles/profile.ts';

/** A line of the active branch, or a damaged line met on the way. */
export type BranchLine = StoredLine & {
  /** The entry after this one names a parent that cannot be read, so the model gets nothing from here back. */
  behindGap?: boolean;
};

export interface WalkOptions {
  /** Continue with the parent of a line that an earlier walk gave. */
  after?: { position: number; entry: Entry };
  /** Start at this entry instead of the tip, whichever branch it is on. */
  from?: string;
  /** Told of the entries on other branches that lie along the way. */
  onPassed?(entry: Entry): void;
  /** For a reader that only shows the lines. Any other would conclude from half a conversation, so its walk fails. */
  passesNewer?: boolean;
  signal?: AbortSignal;
}

/** An entry id; `TIP` for whichever entry was the tip at that point; null at the root. */
const TIP = Symbol('tip');
type Wanted = string | typeof TIP | null;

function parentOf({ parentId, id }: Entry, tip: Profile['tip']): Wanted {
  // Entries without ids predate the tree, and simply follow one another.
  if (parentId === undefined) return tip === 'tree' || id === undefined ? TIP : null;
  return parentId;
}

function isWanted(entry: Entry, wanted: Wanted, tip: Profile['tip']): boolean {
  if (entry.type === 'session') return false;
  if (tip === 'lastLine') return wanted === TIP || entry.id === wanted;
  if (wanted === TIP) return TREE_TYPES.has(entry.type) && entry.appendMode !== 'side';
  return entry.id === wanted || (entry.type === 'leaf' && entry.appendParentId === wanted);
}

/**
 * The active branch, newest first. Parents precede children, so one wanted id is all the state there is, and
 * only as much is read as the caller takes. A missing parent is bridged, and marked with `behindGap`.
 */
export async function* walkBranch(
  transcript: Transcript,
  { tip }: Pick<Profile, 'tip'>,
  options: WalkOptions = {},
): AsyncGenerator<BranchLine> {
  const { after, from, onPassed, signal } = options;
  let wanted: Wanted = after ? parentOf(after.entry, tip) : (from ?? TIP);
  let resumeAt = after?.position;
  let reportedFrom = resumeAt ?? Infinity;
  let behindGap = false;
  let cameFromLeaf = false;
  let mustFind = from !== undefined && !after;
  // A rewind may lead any distance back.
  let isFar = after !== undefined && after.entry.type === 'custom';

  while (wanted !== null) {
    let passed = 0;
    search: for await (const batch of transcript.backward(resumeAt)) {
      for (const line of batch) {
        const { entry } = line;
        if (line.text === NEWER_LINE) {
          if (!options.passesNewer) throw newerEntries(transcript.sessionKey);
          if (mustFind) continue;
          // Its parent is unknown, and is most likely the line before it.
          wanted = TIP;
          resumeAt = line.position;
          yield line;
        } else if (!entry) {
          if (!mustFind && line.position < reportedFrom) {
            reportedFrom = line.position;
            yield line;
          }
          if (!mustFind && typeof wanted === 'string' && line.text.includes(`"id":"${wanted}"`)) break search;
        } else if (isWanted(entry, wanted, tip)) {
          [resumeAt, passed, mustFind] = [line.position, 0, false];
          cameFromLeaf = tip === 'tree' && entry.type === 'leaf';
          isFar = cameFromLeaf || isJump(entry);
          if (cameFromLeaf) wanted = entry.targetId === undefined ? TIP : entry.targetId;
          else if (tip === 'tree' && entry.appendMode === 'side') wanted = TIP;
          else {
            yield behindGap ? { ...line, behindGap } : line;
            behindGap = false;
            wanted = parentOf(entry, tip);
          }
          if (wanted === null) return;
        } else if (!mustFind && wanted !== TIP && entry.type === 'reset' && tip === 'tree') {
          // OpenClaw ignores a pointer that leads back past a reset, and goes on from the tip.
          cameFromLeaf = true;
          break search;
        } else if (!mustFind) {
          onPassed?.(entry);
          if (wanted !== TIP && !isFar && ++passed > LIMITS.parentSearchEntries) break search;
        }
      }
      await breathe(signal);
    }
    if (wanted === TIP || mustFind) return;
    // A leaf that points nowhere is ignored, and breaks nothing.
    behindGap ||= !cameFromLeaf;
    wanted = TIP;
  }
}
