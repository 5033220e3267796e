import path from 'node:path';
import { decode, namesIn, unlessMissing } from '../../storage/files.ts';
import { appendLines, makeDirectory } from '../../storage/write/files.ts';
import { withLock } from '../../storage/write/lock.ts';
import type { SessionFiles } from '../session-files.ts';
import { readInside } from '../workspace.ts';

export const NOTES_DIRECTORY = 'memory';
const RECENT_FILES = 3;
const SEARCHED_BYTES = 2 ** 20;
const NOTE = /<!-- note (\S+) of (\S+) -->\r?\n(.*?)<!-- end of note -->/gs;
/** What is left of a note when a read starts inside it. */
const CUT_NOTE = /^(?:(?!<!-- note ).)*?<!-- end of note -->/s;

const tag = (text: string): string => text.replace(/[\s>]/g, encodeURIComponent);

function localDay(now: number): string {
  const offset = new Date(now).getTimezoneOffset() * 60_000;
  return new Date(now - offset).toISOString().slice(0, 10);
}

const endOf = (workspace: string, name: string): string =>
  decode(unlessMissing(() => readInside(workspace, name, -SEARCHED_BYTES, SEARCHED_BYTES).bytes) ?? Buffer.of());

/** Adds to the day's file and returns its name. A note whose `id` is there already is not added again. */
export async function saveNote(files: SessionFiles, id: string, text: string): Promise<string> {
  const { workspace, key } = files;
  const name = `${NOTES_DIRECTORY}/${localDay(files.now())}.md`;
  const file = path.join(workspace, name);
  const opening = `<!-- note ${tag(id)} of ${tag(key)} -->`;
  makeDirectory(workspace, path.dirname(file));
  await withLock(file, () => {
    if (endOf(workspace, name).includes(opening)) return;
    appendLines(file, `${opening}\n${text.trim().replaceAll('<!--', '<! --')}\n<!-- end of note -->\n\n`, {
      create: true,
    });
  });
  return name;
}

/** `text` is a file's bytes, read as Latin-1. */
export const withoutNotesOf = (text: string, key: string): string =>
  text.replace(NOTE, (note, _id, owner: string) => (Buffer.from(owner, 'latin1').toString() === tag(key) ? '' : note));

/** The latest files of notes, oldest first. */
export function recentNoteFiles(workspace: string): string[] {
  const names = namesIn(path.join(workspace, NOTES_DIRECTORY)).filter((name) => name.endsWith('.md'));
  const dated = names.filter((name) => /^\d{4}-\d\d-\d\d/.test(name));
  return dated
    .sort()
    .slice(-RECENT_FILES)
    .map((name) => `${NOTES_DIRECTORY}/${name}`);
}

/** A file of notes without those of other sessions, which would otherwise carry one person's chat into another's. */
export const notesFor = ({ workspace, key }: Pick<SessionFiles, 'workspace' | 'key'>, name: string): string =>
  endOf(workspace, name)
    .replace(CUT_NOTE, '')
    .replace(NOTE, (_, _id, owner: string, body: string) => (owner === tag(key) ? body : ''))
    .replace(/\n{3,}/g, '\n\n');
