import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { BadInput } from '../../model/errors.ts';
import { IMAGE_BYTES, imageTypeOf } from '../../model/image.ts';
import { inMib } from '../../model/limits.ts';
import { textBlock } from '../../model/message.ts';
import { isInside, unlessMissing } from '../../model/paths.ts';
import { LASTING_NOTES, notesFor } from '../../storage/notes.ts';
import { NOTES_DIRECTORY, pageText, readInside, readText } from '../../storage/workspace.ts';
import { saveNote } from '../memory/notes.ts';
import type { SessionFiles } from '../sessions/session-files.ts';
import { assertOpenToModel } from './closed-places.ts';
import { defineTool } from './tool.ts';

const TEXT_BYTES = 128 * 1024;
const NOTE_CHARS = 20_000;

/** Goes by where the name leads, however it is spelt. Lasting notes are always private. */
function holdsPrivateNotes({ workspace, installation }: SessionFiles, name: string): boolean {
  const guarded = installation.config.settings.tools?.notes?.visibility === 'all' ? LASTING_NOTES : NOTES_DIRECTORY;
  // The native call also gives the stored spelling where the file system ignores case.
  const [root, file] = [guarded, name].map((one) =>
    unlessMissing(() => fs.realpathSync.native(path.resolve(workspace, one))),
  );
  return root !== undefined && file !== undefined && isInside(root, file);
}

function textFor(files: SessionFiles, name: string, offset: number): string {
  if (!holdsPrivateNotes(files, name)) return readText(files.workspace, name, offset, TEXT_BYTES);
  const own = Buffer.from(notesFor(files, name));
  return pageText({ bytes: own.subarray(offset, offset + TEXT_BYTES), size: own.length }, offset);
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
    assertOpenToModel(run.files, name);
    const mimeType = imageTypeOf(readInside(workspace, name, 0, 12).bytes);
    if (!mimeType) {
      const text = textFor(run.files, name, offset);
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
  'Keep a note that outlasts this conversation. Your notes from this chat are shown to you after a reset or a compaction.',
  z.object({
    text: z.string().min(1).max(NOTE_CHARS),
    lasting: z.boolean().optional().describe('For a fact that must never give way to newer notes'),
  }),
  async ({ text, lasting }, { run }) => `Saved to ${await saveNote(run.files, randomUUID(), text, lasting)}.`,
);
