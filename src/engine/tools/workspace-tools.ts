import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { BadInput } from '../../model/errors.ts';
import { IMAGE_BYTES, imageTypeOf } from '../../model/image.ts';
import { inMib } from '../../model/limits.ts';
import { textBlock } from '../../model/message.ts';
import { readInside, readText } from '../../storage/workspace.ts';
import { saveNote } from '../memory/notes.ts';
import { defineTool } from './tool.ts';

const TEXT_BYTES = 128 * 1024;
const NOTE_CHARS = 20_000;

export const read = defineTool(
  'read',
  'Read a text file or an image in the workspace.',
  z.object({
    path: z.string().describe('Relative to the workspace'),
    offset: z.int().min(0).default(0).describe('The byte to start at, in a long file'),
  }),
  async ({ path: name, offset }, { run }) => {
    const { workspace } = run.files;
    const mimeType = imageTypeOf(readInside(workspace, name, 0, 12).bytes);
    if (!mimeType) {
      const text = readText(workspace, name, offset, TEXT_BYTES);
      if (!text.includes('\0')) return text || '(empty)';
      throw new BadInput('not-text', `${name} is not a text file.`, 'Only text and images can be read.');
    }
    const { bytes, size } = readInside(workspace, name, 0, IMAGE_BYTES);
    if (size > IMAGE_BYTES)
      throw new BadInput('too-large', `${name} is over ${inMib(IMAGE_BYTES)}.`, 'Ask for a smaller image.');
    return [textBlock(`The image ${name}`), { type: 'image', mimeType, data: bytes.toString('base64') }];
  },
);

export const memoryWrite = defineTool(
  'memory_write',
  'Keep a note that outlasts this conversation. Recent notes are shown to you after a reset or a compaction.',
  z.object({ text: z.string().min(1).max(NOTE_CHARS) }),
  async ({ text }, { run }) => `Saved to ${await saveNote(run.files, randomUUID(), text)}.`,
);
