import zlib from 'node:zlib';
import { decompress } from 'fzstd';
import { asBuffer } from './driver.ts';

/** From Node 22.15. */
const builtIn = (zlib as { zstdDecompressSync?: (bytes: Buffer, options: zlib.ZlibOptions) => Buffer })
  .zstdDecompressSync;
/** More room than the text needs, so that it comes in one piece. */
const SPARE_BYTES = 64;

/** An entry whose text is recorded as `size` bytes long. Throws if it cannot be decoded. */
export function decompressEntry(packed: Buffer, size: number): Buffer {
  const plain = builtIn?.(packed, { chunkSize: size + SPARE_BYTES });
  // Node's decoder stops, without a word, after the first frame and at a cut.
  return plain?.length === size ? plain : asBuffer(decompress(packed));
}
