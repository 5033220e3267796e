import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import * as z from 'zod';
import { BadInput } from '../../model/errors.ts';
import { own } from '../../model/lenient.ts';
import { inMib } from '../../model/limits.ts';
import { textBlock } from '../../model/message.ts';
import { saveNote } from '../memory/notes.ts';
import { readInside } from '../workspace.ts';
import { defineTool } from './tool.ts';

const TEXT_BYTES = 128 * 1024;
const IMAGE_BYTES = 3 * 2 ** 20;
const NOTE_CHARS = 20_000;
const IMAGE_TYPES = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
};

export const read = defineTool(
  'read',
  'Read a text file or an image in the workspace.',
  z.object({
    path: z.string().describe('Relative to the workspace'),
    offset: z.int().min(0).default(0).describe('The byte to start at, in a long file'),
  }),
  async ({ path: name, offset }, { run }) => {
    const mimeType = own(IMAGE_TYPES, path.extname(name).toLowerCase());
    const { bytes, size } = readInside(
      run.files.workspace,
      name,
      mimeType ? 0 : offset,
      mimeType ? IMAGE_BYTES : TEXT_BYTES,
    );
    if (mimeType) {
      if (size > IMAGE_BYTES)
        throw new BadInput('too-large', `${name} is over ${inMib(IMAGE_BYTES)}.`, 'Ask for a smaller image.');
      return [textBlock(`The image ${name}`), { type: 'image', mimeType, data: bytes.toString('base64') }];
    }
    if (bytes.includes(0))
      throw new BadInput('not-text', `${name} is not a text file.`, 'Only text and images can be read.');
    const text = new StringDecoder().write(bytes);
    if (offset + bytes.length >= size) return text || '(empty)';
    return `${text}\n[The file has ${size} bytes. Go on with offset ${offset + Math.min(bytes.length, Buffer.byteLength(text))}.]`;
  },
);

export const memoryWrite = defineTool(
  'memory_write',
  'Keep a note that outlasts this conversation. Recent notes are shown to you after a reset or a compaction.',
  z.object({ text: z.string().min(1).max(NOTE_CHARS) }),
  async ({ text }, { run }) => `Saved to ${await saveNote(run.files, randomUUID(), text)}.`,
);
