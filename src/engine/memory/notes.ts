import path from 'node:path';
import { localDay } from '../../model/time.ts';
import { LASTING_NOTES, noteOpening, readNotes } from '../../storage/notes.ts';
import { NOTES_DIRECTORY } from '../../storage/workspace.ts';
import { appendLines, makeDirectory } from '../../storage/write/files.ts';
import { withLock } from '../../storage/write/lock.ts';
import type { SessionFiles } from '../sessions/session-files.ts';

/** Adds to the day's file, or the lasting one, and returns its name. A note whose `id` is there already is not added again. */
export async function saveNote(files: SessionFiles, id: string, text: string, isLasting = false): Promise<string> {
  const { workspace, key } = files;
  const name = isLasting ? LASTING_NOTES : `${NOTES_DIRECTORY}/${localDay(files.now())}.md`;
  const file = path.join(workspace, name);
  const opening = noteOpening(id, key);
  makeDirectory(path.dirname(file));
  await withLock(file, () => {
    if (readNotes(workspace, name).notes.some((note) => note.id === id && note.sessionKey === key)) return;
    appendLines(file, `${opening}\n${text.trim().replaceAll('<!--', '<! --')}\n<!-- end of note -->\n\n`, {
      create: true,
    });
  });
  return name;
}
