import { isGarbled } from '../model/encoding.ts';
import { parseLine, type StoredLine } from '../model/entry.ts';
import { t } from '../model/language.ts';
import { inMib, LIMITS } from '../model/limits.ts';
import type { Transcript } from '../model/source.ts';
import { breathe, type Job } from '../model/time.ts';
import { decode, NEWLINE } from './files.ts';

export const oversizedLine = (position: number): StoredLine => ({
  position,
  text: '',
  damage: t`is over the limit of ${inMib(LIMITS.transcriptLineBytes)}`,
});

export function storedLine(bytes: Buffer, position: number): StoredLine {
  const text = decode(bytes).trimEnd();
  // A failed parse is slow, and some files have a blank line after every other.
  const line = text === '' ? { position, text, damage: 'is blank' } : parseLine(text, position);
  return line.entry && isGarbled(text, bytes) ? { ...line, isGarbled: true } : line;
}

/** The non-blank lines in `bytes`. `positionOf` is given each line's offset and its index, blank lines counted. */
export function parseLines(
  bytes: Buffer,
  positionOf: (offset: number, index: number) => number,
): { lines: StoredLine[]; count: number } {
  const lines: StoredLine[] = [];
  let count = 0;
  for (let start = 0; start < bytes.length; count++) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline < 0 ? bytes.length : newline;
    const line = storedLine(bytes.subarray(start, end), positionOf(start, count));
    if (line.text !== '') lines.push(line);
    start = end + 1;
  }
  return { lines, count };
}

/** Every stored line, oldest first and in batches. Here a line's `position` is its line number. */
export async function* scanLines(transcript: Transcript, job: Job = {}): AsyncGenerator<StoredLine[]> {
  const total = job.onProgress ? (transcript.size() ?? 0) : 0;
  let [done, firstLine] = [0, 1];
  for await (const { bytes } of transcript.chunks()) {
    const { lines, count } = bytes
      ? parseLines(bytes, (_, index) => firstLine + index)
      : { lines: [oversizedLine(firstLine)], count: 1 };
    firstLine += count;
    done += bytes?.length ?? 0;
    yield lines;
    job.onProgress?.(Math.min(done, total), total);
    await breathe(job.signal);
  }
}

/** The first entry, which is the header unless the transcript was cut. */
export async function firstEntry(transcript: Transcript): Promise<StoredLine['entry']> {
  for await (const { bytes } of transcript.chunks()) {
    const start = bytes?.findIndex((byte) => byte > 0x20) ?? 0;
    if (start < 0) continue;
    const end = bytes?.indexOf(NEWLINE, start) ?? 0;
    return bytes && parseLine(decode(bytes.subarray(start, end < 0 ? undefined : end)), 0).entry;
  }
  return undefined;
}
