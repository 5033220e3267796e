import { expect, test } from 'vitest';
import { decompressEntry } from '../../../src/storage/sqlite/zstd.ts';

/** A frame of one block that is stored as it is. */
const frameOf = (text) =>
  Buffer.concat([
    Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, text.length, (text.length << 3) | 1, 0, 0]),
    Buffer.from(text),
  ]);

const [one, two] = [frameOf('first'), frameOf('second')];

test.each([
  ['two frames', Buffer.concat([one, two]), 11, /^firstsecond$/],
  ['two frames, with the size of the first', Buffer.concat([one, two]), 5, /^firstsecond$/],
  ['a recorded size that is too small', two, 5, /^second$/],
  ['a recorded size that is too large', two, 60, /^second$/],
  ['a frame that is cut', two.subarray(0, -2), 6, /cannot be decoded/],
  ['no frame', Buffer.from('junk'), 4, /cannot be decoded/],
])('an entry of %s is read whole or not at all, and the next is not harmed', (_, stored, size, expected) => {
  expect(`${decompressEntry(stored, size)}`).toMatch(expected);
  expect(`${decompressEntry(one, 5)}`).toBe('first');
});
