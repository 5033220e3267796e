import fs from 'node:fs';
import type { StoredLine } from '../model/entry.ts';
import { LIMITS } from '../model/limits.ts';
import type { Chunk } from '../model/source.ts';
import { NEWLINE, openToRead } from './files.ts';
import { oversizedLine, parseLines } from './lines.ts';

interface ReadSizes {
  block: number;
  longestLine: number;
}

const BACKWARD: ReadSizes = { block: 64 * 1024, longestLine: LIMITS.transcriptLineBytes };
const FORWARD: ReadSizes = { block: 256 * 1024, longestLine: LIMITS.transcriptLineBytes };

function readRange(fd: number, start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafe(end - start);
  return bytes.subarray(0, fs.readSync(fd, bytes, 0, bytes.length, start));
}

/** The start of the line that holds the byte before `offset`. */
function lineStartBefore(fd: number, offset: number, block: number): number {
  for (let end = offset; end > 0; end -= block) {
    const start = Math.max(0, end - block);
    const newline = readRange(fd, start, end).lastIndexOf(NEWLINE);
    if (newline >= 0) return start + newline + 1;
  }
  return 0;
}

/** Lines from the end of the file, newest first. Their positions are byte offsets. */
export function* readBackward(file: string, before = Infinity, sizes: ReadSizes = BACKWARD): Generator<StoredLine[]> {
  for (const { start, bytes } of chunksBackward(file, before, sizes))
    yield bytes ? parseLines(bytes, (offset) => start + offset).lines.reverse() : [oversizedLine(start)];
}

/** The same in runs of whole lines, unparsed. */
export function* chunksBackward(
  file: string,
  before: number,
  sizes: ReadSizes = FORWARD,
): Generator<Chunk & { start: number }> {
  const fd = openToRead(file);
  if (fd === undefined) return;
  try {
    for (let end = Math.min(before, fs.fstatSync(fd).size); end > 0; ) {
      const blockStart = Math.max(0, end - sizes.block);
      const block = readRange(fd, blockStart, end);
      const firstWhole = blockStart === 0 ? 0 : block.indexOf(NEWLINE) + 1;
      const holdsWholeLine = blockStart === 0 || (firstWhole > 0 && firstWhole < block.length);
      const start = holdsWholeLine ? blockStart + firstWhole : lineStartBefore(fd, blockStart, sizes.block);
      if (end - start > sizes.longestLine) yield { start, oversized: true };
      else yield { start, bytes: holdsWholeLine ? block.subarray(firstWhole) : readRange(fd, start, end) };
      end = start;
    }
  } finally {
    fs.closeSync(fd);
  }
}

/** The offset after the next newline, or the end of the file. */
function lineEndAfter(fd: number, offset: number, size: number, block: number): number {
  for (let start = offset; start < size; start += block) {
    const newline = readRange(fd, start, Math.min(size, start + block)).indexOf(NEWLINE);
    if (newline >= 0) return start + newline + 1;
  }
  return size;
}

/** The file from its start in runs of whole lines, through one reused buffer. */
export function* readForward(file: string, sizes: ReadSizes = FORWARD): Generator<Chunk> {
  const fd = openToRead(file);
  if (fd === undefined) return;
  try {
    const { size } = fs.fstatSync(fd);
    const buffer = Buffer.allocUnsafe(Math.min(size, sizes.block));
    for (let start = 0; start < size; ) {
      const filled = fs.readSync(fd, buffer, 0, Math.min(buffer.length, size - start), start);
      if (filled === 0) return;
      const whole = start + filled === size ? filled : buffer.lastIndexOf(NEWLINE, filled - 1) + 1;
      const end = whole > 0 ? start + whole : lineEndAfter(fd, start + filled, size, sizes.block);
      if (end - start > sizes.longestLine) yield { oversized: true };
      else yield { bytes: whole > 0 ? buffer.subarray(0, whole) : readRange(fd, start, end) };
      start = end;
    }
  } finally {
    fs.closeSync(fd);
  }
}
