import path from 'node:path';
import { endOfNotes, NOTES_DIRECTORY, noteOpening } from '../../storage/notes.ts';
import { appendLines, makeDirectory } from '../../storage/write/files.ts';
import { withLock } from '../../storage/write/lock.ts';
import type { SessionFiles } from '../session-files.ts';

function localDay(now: number): string {
  const offset = new Date(now).getTimezoneOffset() * 60_000;
  return new Date(now - offset).toISOString().slice(0, 10);
}

/** Adds to the day's file and returns its name. A note whose `id` is there already is not added again. */
export async function saveNote(files: SessionFiles, id: string, text: string): Promise<string> {
  const { workspace, key } = files;
  const name = `${NOTES_DIRECTORY}/${localDay(files.now())}.md`;
  const file = path.join(workspace, name);
  const opening = noteOpening(id, key);
  makeDirectory(workspace, path.dirname(file));
  await withLock(file, () => {
    if (endOfNotes(workspace, name).includes(opening)) return;
    appendLines(file, `${opening}\n${text.trim().replaceAll('<!--', '<! --')}\n<!-- end of note -->\n\n`, {
      create: true,
    });
  });
  return name;
}
