import type { Entry } from '../model/entry.ts';
import type { Transcript } from '../model/source.ts';
import type { Profile } from '../rules/profiles/profile.ts';
import { markerIn } from '../rules/pruning/markers.ts';
import { isBoundary } from '../rules/request/window.ts';
import { type WalkOptions, walkBranch } from './branch.ts';

/** Of stored JSON. Eight times what a window of a million tokens holds. */
export const LIVE_CONTEXT_CHARS = 32 * 2 ** 20;

/** The end of the active branch that a model can still be sent. */
export interface LiveContext {
  /** Oldest first, bookkeeping included: from the first entry that the last compaction or reset kept, to the tip. */
  branch: Entry[];
  /** Why it starts later than that: a parent cannot be read, or it is larger than `mostChars`. */
  cutShort?: 'gap' | 'limit';
  /** Cache markers on abandoned branches, oldest first. */
  strayMarkers: Entry[];
  /** An unanswered message whose place on the branch the newest one took. */
  displaced?: Entry;
  damagedLines: number;
  /** The first of `branch`, for a walk that goes on from there. */
  oldest?: WalkOptions['after'];
}

/** Reads from the tail, so its cost follows the size of the context and not that of the transcript. */
export async function readLiveContext(
  transcript: Transcript,
  profile: Profile,
  { mostChars = LIVE_CONTEXT_CHARS, ...options }: WalkOptions & { mostChars?: number } = {},
): Promise<LiveContext> {
  const newestFirst: Entry[] = [];
  let boundary: Entry | undefined;
  let cutShort: LiveContext['cutShort'];
  let [chars, damagedLines] = [0, 0];
  const strayMarkers: Entry[] = [];
  let [prompt, displaced]: (Entry | undefined)[] = [];
  let lastSeen: Entry | undefined;
  let oldest: LiveContext['oldest'];
  const onPassed = (entry: Entry): void => {
    if (markerIn(entry)) strayMarkers.push(entry);
    if (prompt && lastSeen === prompt && entry.message?.role === 'user' && entry.parentId === prompt.parentId)
      displaced = entry;
    lastSeen = entry;
  };
  for await (const { entry, text, position, behindGap } of walkBranch(transcript, profile, { ...options, onPassed })) {
    chars += text.length;
    if (behindGap || (chars > mostChars && newestFirst.length > 0)) {
      cutShort = behindGap ? 'gap' : 'limit';
      break;
    }
    if (!entry) {
      damagedLines++;
      continue;
    }
    newestFirst.push(entry);
    oldest = { entry, position };
    lastSeen = entry;
    prompt ??= entry.message?.role === 'user' ? entry : undefined;
    boundary ??= isBoundary(entry) ? entry : undefined;
    if (boundary && (boundary.firstKeptEntryId ?? entry.id) === entry.id) break;
  }
  return {
    branch: newestFirst.reverse(),
    cutShort,
    strayMarkers: strayMarkers.reverse(),
    displaced,
    damagedLines,
    oldest,
  };
}
