import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { BadInput } from '../../model/errors.ts';
import { inMib } from '../../model/limits.ts';
import { textBlock } from '../../model/message.ts';
import { saveNote } from '../memory/notes.ts';
import { readInside, readText } from '../workspace.ts';
import { defineTool } from './tool.ts';

const TEXT_BYTES = 128 * 1024;
const IMAGE_BYTES = 3 * 2 ** 20;
const NOTE_CHARS = 20_000;
/** By content, never by name: a provider refuses a mislabelled image, and would at every later turn. */
const IMAGE_STARTS = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
};

function imageTypeOf(workspace: string, name: string): string | undefined {
  const start = readInside(workspace, name, 0, 12).bytes.toString('hex');
  return Object.entries(IMAGE_STARTS).find(([, pattern]) => pattern.test(start))?.[0];
}

export const read = defineTool(
  'read',
  'Read a text file or an image in the workspace.',
  z.object({
    path: z.string().describe('Relative to the workspace'),
    offset: z.int().min(0).default(0).describe('The byte to start at, in a long file'),
  }),
  async ({ path: name, offset }, { run }) => {
    const { workspace } = run.files;
    const mimeType = imageTypeOf(workspace, name);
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
