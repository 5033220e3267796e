import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { namesIn } from '../../storage/files.ts';
import { archiveStamp } from '../../storage/jsonl/names.ts';
import { withoutNotesOf } from '../../storage/notes.ts';
import { NOTES_DIRECTORY } from '../../storage/workspace.ts';
import { assertNoLink, makeDirectory, writeAtomically } from '../../storage/write/files.ts';
import { withLock } from '../../storage/write/lock.ts';
import type { SessionFiles } from '../sessions/session-files.ts';

/** Outside the workspace, which the model's `read` tool can reach. */
const FOLDER = 'set-aside';

/** Latin-1 gives back every byte of a file that someone has edited in another encoding. */
const bytesIn = (file: string): string => fs.readFileSync(file, 'latin1');

function holdsNoteOf(file: string, key: string): boolean {
  const text = fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? bytesIn(file) : '';
  return withoutNotesOf(text, key) !== text;
}

/** The files that hold a note of this session, relative to the workspace. */
export function noteFilesOf({ workspace, key }: SessionFiles): string[] {
  return namesIn(path.join(workspace, NOTES_DIRECTORY))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `${NOTES_DIRECTORY}/${name}`)
    .filter((name) => holdsNoteOf(path.join(workspace, name), key));
}

/** Takes a session's notes out of the workspace. Returns the folder that has the files as they were, if any changed. */
export async function setNotesAside(files: SessionFiles): Promise<string | undefined> {
  const { workspace, key, installation } = files;
  const { stateDir } = installation.paths;
  const names = noteFilesOf(files);
  if (names.length === 0) return undefined;
  const folder = path.join(stateDir, FOLDER, `${archiveStamp(files.now())}-${randomUUID().slice(0, 8)}`);
  makeDirectory(stateDir, folder);
  for (const name of names) {
    const file = path.join(workspace, name);
    assertNoLink(file);
    await withLock(file, () => {
      const text = bytesIn(file);
      writeAtomically(path.join(folder, path.basename(name)), Buffer.from(text, 'latin1'));
      writeAtomically(file, Buffer.from(withoutNotesOf(text, key), 'latin1'));
    });
  }
  return folder;
}
