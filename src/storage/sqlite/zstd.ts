import { decompress } from 'fzstd';
import { t } from '../../model/language.ts';

/** What stands behind Node's zstd streams. It is not documented, so nothing here counts on it being there. */
interface Engine {
  _handle?: { writeSync?(flush: 0, ...inputThenOutput: [Buffer, number, number, Buffer, number, number]): void };
  _writeState?: [outputLeft: number, inputLeft: number];
  on(event: 'error', listener: () => void): Engine;
  destroy(): void;
}

let engine: Engine | undefined;

/**
 * From Node 22.15. `zstdDecompressSync` would make a decoder for each entry, which costs more than decoding it, and
 * stops without a word after the first frame. So one decoder is kept, and believed only where the lengths come out.
 */
export function decodeNatively(frame: Buffer, size: number, target: Buffer, at = 0): boolean {
  engine ??= (process.getBuiltinModule('node:zlib') as { createZstdDecompress?(): Engine })
    .createZstdDecompress?.()
    .on('error', () => {});
  engine?._writeState?.fill(0);
  engine?._handle?.writeSync?.(0, frame, 0, frame.length, target, at, size + 1);
  if (engine?._writeState?.[0] === 1 && engine._writeState[1] === 0) return true;
  engine?.destroy();
  engine = undefined;
  return false;
}

export const isZstd = (frame: Buffer): boolean => frame.length >= 4 && frame.readUInt32LE(0) === 0xfd2fb528;

const UNDECODABLE = t`(a compressed entry that cannot be decoded)`;

/** The text of an entry, which is recorded as `size` bytes long, or a note that is no JSON. */
export function decompressEntry(frame: Buffer, size: number): Buffer {
  const text = Buffer.allocUnsafe(Math.max(0, size) + 1);
  try {
    if (size > 0 && decodeNatively(frame, size, text)) return text.subarray(0, size);
    return Buffer.from(decompress(frame));
  } catch {
    return Buffer.from(UNDECODABLE);
  }
}
