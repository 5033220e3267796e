import type { Job } from '../model/time.ts';
import type { BranchLine, WalkOptions } from './branch.ts';

const PAGE_CHARS = 2 ** 20;

/**
 * Turns a backward walk around without holding all of it: one pass notes where each page starts, and a second reads
 * the pages again, the oldest first.
 */
export async function* oldestFirst<Line extends BranchLine>(
  walk: (options: WalkOptions) => AsyncIterable<Line>,
  { from, signal, onProgress, size = 0 }: Job & { from?: string; size?: number },
): AsyncGenerator<Line[]> {
  // The newest page is kept, because the tip may have moved by the time it is wanted.
  const newest: Line[] = [];
  const older: { after: WalkOptions['after']; count: number }[] = [];
  let [chars, done] = [0, 0];
  const advance = ({ text }: Line): void => {
    done += text.length;
    onProgress?.(Math.min(done, 2 * size), 2 * size);
  };
  for await (const line of walk({ from, signal })) {
    const page = older.at(-1);
    if (page) page.count++;
    else newest.push(line);
    advance(line);
    chars += line.text.length;
    if (chars < PAGE_CHARS || !line.entry) continue;
    const { type, id, parentId } = line.entry;
    older.push({ after: { position: line.position, entry: { type, id, parentId } }, count: 0 });
    chars = 0;
  }
  for (const { after, count } of older.reverse().filter((page) => page.count > 0)) {
    const lines: Line[] = [];
    for await (const line of walk({ after, signal })) {
      advance(line);
      if (lines.push(line) === count) break;
    }
    yield lines.reverse();
  }
  yield newest.reverse();
}
