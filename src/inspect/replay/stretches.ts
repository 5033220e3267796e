import type { Entry } from '../../model/entry.ts';
import type { Transcript } from '../../model/source.ts';
import type { Job } from '../../model/time.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isModelReply } from '../../rules/pruning/markers.ts';
import { isBoundary } from '../../rules/request/window.ts';
import { walkBranch } from '../../storage/branch.ts';
import { LIVE_CONTEXT_CHARS } from '../../storage/live-context.ts';

/** The history from one compaction or reset to the next. No request outside it shares its messages' cache. */
export interface Stretch {
  /** Oldest first. Those before `start` are what the boundary kept, and the boundary itself. */
  entries: Entry[];
  start: number;
  /** Its latest calls, when it is too large to hold whole. */
  unreadCalls: number;
}

interface Gathering {
  newestFirst: { entry: Entry; chars: number }[];
  chars: number;
  unreadCalls: number;
  /** Set once its boundary is read. */
  boundary?: { firstKept?: string; passed: number };
}

const gathering = (): Gathering => ({ newestFirst: [], chars: 0, unreadCalls: 0 });

/** A call's request needs all that came before it, so it is the latest entries that go. */
function dropLatest(one: Gathering): void {
  const count = Math.ceil(one.newestFirst.length / 8);
  for (const { entry, chars } of one.newestFirst.splice(0, count)) {
    one.chars -= chars;
    if (isModelReply(entry.message)) one.unreadCalls++;
  }
}

function stretchOf({ newestFirst, unreadCalls, boundary }: Gathering): Stretch {
  const entries = newestFirst.map(({ entry }) => entry).reverse();
  return { entries, start: boundary ? entries.length - boundary.passed : 0, unreadCalls };
}

/** The active branch, newest stretch first. Only those being gathered are in memory. */
export async function* readStretches(transcript: Transcript, profile: Profile, job: Job): AsyncGenerator<Stretch> {
  let current = gathering();
  /** Stretches that still wait for the first entry that their boundary kept. */
  let waiting: Gathering[] = [];
  const total = transcript.size() ?? 0;
  let read = 0;
  for await (const { entry, text, behindGap } of walkBranch(transcript, profile, { signal: job.signal })) {
    read += text.length;
    job.onProgress?.(Math.min(read, total), total);
    if (!entry) continue;
    if (behindGap) {
      yield* [...waiting.splice(0), current].map(stretchOf);
      current = gathering();
    }
    if (current.chars > LIVE_CONTEXT_CHARS) dropLatest(current);
    const passed = current.newestFirst.length;
    for (const one of [...waiting, current]) {
      one.newestFirst.push({ entry, chars: text.length });
      one.chars += text.length;
    }
    if (isBoundary(entry)) {
      waiting.push({ ...current, boundary: { firstKept: entry.firstKeptEntryId ?? entry.id, passed } });
      current = gathering();
    }
    const isWhole = ({ boundary, chars }: Gathering): boolean =>
      (boundary?.firstKept ?? entry.id) === entry.id || chars > 2 * LIVE_CONTEXT_CHARS;
    if (!waiting.some(isWhole)) continue;
    yield* waiting.filter(isWhole).map(stretchOf);
    waiting = waiting.filter((one) => !isWhole(one));
  }
  yield* [...waiting, current].map(stretchOf);
}
