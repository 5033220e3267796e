import type { Entry } from '../../model/entry.ts';
import { jumpIn } from '../../model/jump.ts';
import type { Transcript } from '../../model/source.ts';
import type { Job } from '../../model/time.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { isBoundary } from '../../rules/request/window.ts';
import { isModelReply } from '../../rules/turns/calls.ts';
import type { Copies } from '../../rules/turns/copies.ts';
import { walkBranch } from '../../storage/branch.ts';
import { LIVE_CONTEXT_CHARS } from '../../storage/live-context.ts';
import { readHeader } from '../transcripts/sifting.ts';

/** The history from one compaction or reset to the next. No request outside it shares its messages' cache. */
export interface Segment {
  /** Its replies that were paid for elsewhere. */
  repeated?: ReadonlySet<Entry>;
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

function segmentOf({ newestFirst, unreadCalls, boundary }: Gathering): Segment {
  const entries = newestFirst.map(({ entry }) => entry).reverse();
  return { entries, start: boundary ? entries.length - boundary.passed : 0, unreadCalls };
}

/**
 * The active branch, and then those that rewinds have left: their calls were paid for too. A call that `copies` has met
 * is only the history of those after it.
 */
export async function* readSegments(
  transcript: Transcript,
  profile: Profile,
  copies: Copies,
  job: Job,
): AsyncGenerator<Segment> {
  await readHeader(copies, transcript);
  const tips = new Set<string | undefined>([undefined]);
  for (const from of tips) {
    const branchJob = from === undefined ? job : { signal: job.signal };
    for await (const segment of segmentsOfBranch(transcript, profile, { ...branchJob, from }, (tip) => tips.add(tip))) {
      const replies = segment.entries.slice(segment.start).filter(({ message }) => isModelReply(message));
      const repeated = new Set(replies.filter((entry) => copies.isRepeat(entry, transcript)));
      if (from === undefined || repeated.size < replies.length) yield { ...segment, repeated };
    }
  }
}

/** Newest segment first. Only those being gathered are in memory. */
async function* segmentsOfBranch(
  transcript: Transcript,
  profile: Profile,
  job: Job & { from?: string },
  onLeft: (tip: string) => void,
): AsyncGenerator<Segment> {
  let current = gathering();
  /** Segments that still wait for the first entry that their boundary kept. */
  let waiting: Gathering[] = [];
  const total = transcript.size() ?? 0;
  let read = 0;
  for await (const { entry, text, behindGap } of walkBranch(transcript, profile, {
    signal: job.signal,
    from: job.from,
  })) {
    read += text.length;
    job.onProgress?.(Math.min(read, total), total);
    if (!entry) continue;
    const left = jumpIn(entry)?.from;
    if (left !== undefined) onLeft(left);
    if (behindGap) {
      yield* [...waiting.splice(0), current].map(segmentOf);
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
    yield* waiting.filter(isWhole).map(segmentOf);
    waiting = waiting.filter((one) => !isWhole(one));
  }
  yield* [...waiting, current].map(segmentOf);
}
