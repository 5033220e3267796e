import type { Entry } from '../../model/entry.ts';
import { t } from '../../model/language.ts';
import { grouped } from '../../model/numbers.ts';
import { type Edit, isHistory, type Step } from './step.ts';
import { isBoundary } from './window.ts';

const BYTES_PER_TOKEN = 8;
const MOST_BYTES = 64 * 2 ** 20;
const MOST_ENTRIES = 10_000;
/** The transcript's header counts too. Its size varies with the path of the workspace. */
const HEADER_BYTES = 170;

/** A replay asks about the same entries for every turn. */
const sizes = new WeakMap<Entry, number>();

function storedBytes(entry: Entry): number {
  let size = sizes.get(entry);
  if (size === undefined) {
    const loaded = entry.message?.__openclaw?.media?.reduce((sum, file) => sum + (file?.data?.length ?? 0), 0);
    size = Buffer.byteLength(JSON.stringify(entry)) + 1 - (loaded ?? 0);
    sizes.set(entry, size);
  }
  return size;
}

/** A turn starts by reading only the end of the transcript, bookkeeping included, and the summary if that still fits. */
export const limitReading: Step = (messages, { branch, model }) => {
  const limit = Math.min(MOST_BYTES, model.window * BYTES_PER_TOKEN);
  const prompt = messages.find(({ age }) => age === 'prompt')?.entry;
  const end = prompt ? branch.lastIndexOf(prompt) : branch.length;
  let [first, room] = [end, limit - HEADER_BYTES];
  for (; first > 0 && end - first < MOST_ENTRIES; first--) {
    const entry = branch[first - 1];
    const size = entry && entry.message?.excludeFromContext !== true ? storedBytes(entry) : 0;
    if (size > room) break;
    room -= size;
  }
  if (first <= 0) return [];
  const unread = new Set<Entry | undefined>(branch.slice(0, first));
  const boundary = branch.findLast(isBoundary);
  if (boundary && storedBytes(boundary) <= room) unread.delete(boundary);
  const reason = t`before the last ${grouped(limit)} bytes or ${grouped(MOST_ENTRIES)} entries, which is all that is read`;
  return messages.flatMap((pending, at): Edit | [] =>
    isHistory(pending) && unread.has(pending.entry) ? { at, action: 'dropped', reason } : [],
  );
};
