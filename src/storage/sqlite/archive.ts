import fs from 'node:fs';
import { Decompress } from 'fzstd';
import type { StoredLine } from '../../model/entry.ts';
import { Failure } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { LIMITS } from '../../model/limits.ts';
import { unlessMissing } from '../../model/paths.ts';
import type { Chunk, Transcript, Unsubscribe } from '../../model/source.ts';
import { breathe } from '../../model/time.ts';
import { NEWLINE } from '../files.ts';
import { oversizedLine, parseLines } from '../lines.ts';

const BLOCK_BYTES = 32 * 1024;
/** How much of an archive is kept at a time while it is read from the end. */
const WINDOW_BYTES = 32 * 2 ** 20;

/** JSONL that can only be read from its start: a file or a blob, compressed or not. */
export interface Packed {
  file: string;
  isCompressed: boolean;
  /** Stands in for the file. */
  blob?(): Buffer | undefined;
}

async function* storedBlocks({ file, blob }: Packed): AsyncGenerator<Buffer> {
  const bytes = blob?.();
  if (!bytes) yield* fs.createReadStream(file, { highWaterMark: BLOCK_BYTES });
  else for (let start = 0; start < bytes.length; start += BLOCK_BYTES) yield bytes.subarray(start, start + BLOCK_BYTES);
}

async function* plainBlocks(packed: Packed): AsyncGenerator<Buffer> {
  if (!packed.isCompressed) return yield* storedBlocks(packed);
  const ready: Buffer[] = [];
  const decompressor = new Decompress((bytes) => ready.push(Buffer.from(bytes)));
  const push = (block: Uint8Array, isLast: boolean): Buffer[] => {
    try {
      decompressor.push(block, isLast);
    } catch (error) {
      const message = t`${packed.file} is damaged: ${(error as Error).message}.`;
      throw new Failure('corrupt-archive', message, t`Restore it from a backup.`);
    }
    return ready.splice(0);
  };
  for await (const block of storedBlocks(packed)) yield* push(block, false);
  yield* push(new Uint8Array(), true);
}

/** Runs of whole lines, oldest first. */
export async function* unpack(packed: Packed): AsyncGenerator<Chunk> {
  let unfinished: Buffer[] = [];
  let length = 0;
  const isOversized = (): boolean => length > LIMITS.transcriptLineBytes;
  for await (const block of plainBlocks(packed)) {
    const end = block.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      if (isOversized())
        yield* [{ oversized: true }, { bytes: block.subarray(block.indexOf(NEWLINE) + 1, end) }] as const;
      else yield { bytes: Buffer.concat([...unfinished, block.subarray(0, end)]) };
      [unfinished, length] = [[], 0];
    }
    length += block.length - end;
    if (!isOversized()) unfinished.push(block.subarray(end));
  }
  if (length > 0) yield isOversized() ? { oversized: true } : { bytes: Buffer.concat(unfinished) };
}

function countLines({ bytes }: Chunk): number {
  if (!bytes) return 1;
  let count = 0;
  for (let start = 0; start < bytes.length; count++) start = bytes.indexOf(NEWLINE, start) + 1 || bytes.length;
  return count;
}

/**
 * Newest first, from chunks that come only oldest first. Each pass keeps the last stretch in front of `before`.
 * Positions count lines from 0, as `seq` does.
 */
export async function* backwardThrough(
  chunks: () => AsyncIterable<Chunk>,
  before = Infinity,
  windowBytes = WINDOW_BYTES,
): AsyncGenerator<StoredLine[]> {
  for (let end = before; end > 0; ) {
    const kept: { first: number; bytes?: Buffer }[] = [];
    let [next, size] = [0, 0];
    for await (const chunk of chunks()) {
      kept.push({ first: next, bytes: chunk.bytes });
      next += countLines(chunk);
      size += chunk.bytes?.length ?? 0;
      while (size > windowBytes && kept.length > 1) size -= kept.shift()?.bytes?.length ?? 0;
      if (next >= end) break;
      await breathe();
    }
    for (const { first, bytes } of kept.toReversed()) {
      const lines = bytes ? parseLines(bytes, (_, index) => first + index).lines : [oversizedLine(first)];
      yield lines.filter(({ position }) => position < end).reverse();
    }
    end = kept[0]?.first ?? 0;
  }
}

interface ArchiveFacts extends Pick<Transcript, 'sessionId' | 'sessionKey' | 'status' | 'archivedAt'> {
  storedBytes?: number;
}

/** The transcript of a deleted session. It never changes. */
export function archivedTranscript(packed: Packed, { storedBytes, ...facts }: ArchiveFacts): Transcript {
  return {
    ...facts,
    file: packed.file,
    size: () => storedBytes ?? unlessMissing(() => fs.statSync(packed.file).size),
    backward: (before) => backwardThrough(() => unpack(packed), before),
    chunks: () => unpack(packed),
    watch: (): Unsubscribe => () => {},
  };
}
