import { type Entry, entryTime } from '../../../model/entry.ts';
import type { Transcript } from '../../../model/source.ts';
import type { Profile } from '../../../rules/profiles/profile.ts';
import { walkBranch } from '../../../storage/branch.ts';
import { type BranchHistory, historyAfter, NO_HISTORY } from './history.ts';

const MOST_CHARS = 16_000_000;

/** Reads the active branch from its end, for a transcript that was rewound further than a scan remembers. */
export async function readBranchHistory(
  transcript: Transcript,
  profile: Profile,
  signal?: AbortSignal,
): Promise<BranchHistory> {
  const newestFirst: Entry[] = [];
  let chars = 0;
  for await (const { entry, text, behindGap } of walkBranch(transcript, profile, { signal })) {
    chars += text.length;
    if (behindGap || entry?.type === 'reset' || chars > MOST_CHARS) break;
    if (entry) newestFirst.push(entry);
  }
  return newestFirst.reduceRight(
    (history, entry) => historyAfter(history, entry, { entryId: entry.id, at: entryTime(entry) }),
    NO_HISTORY,
  );
}
