import path from 'node:path';
import { decode, namesIn, unlessMissing } from './files.ts';
import { readInside } from './workspace.ts';

export const NOTES_DIRECTORY = 'memory';
const RECENT_FILES = 3;
const SEARCHED_BYTES = 2 ** 20;
const NOTE = /<!-- note (\S+) of (\S+) -->\r?\n(.*?)<!-- end of note -->/gs;
/** What is left of a note when a read starts inside it. */
const CUT_NOTE = /^(?:(?!<!-- note ).)*?<!-- end of note -->/s;

const tag = (text: string): string => text.replace(/[\s>]/g, encodeURIComponent);

export const noteOpening = (id: string, key: string): string => `<!-- note ${tag(id)} of ${tag(key)} -->`;

export const endOfNotes = (workspace: string, name: string): string =>
  decode(unlessMissing(() => readInside(workspace, name, -SEARCHED_BYTES, SEARCHED_BYTES).bytes) ?? Buffer.of());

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
export const notesFor = ({ workspace, key }: { workspace: string; key: string }, name: string): string =>
  endOfNotes(workspace, name)
    .replace(CUT_NOTE, '')
    .replace(NOTE, (_, _id, owner: string, body: string) => (owner === tag(key) ? body : ''))
    .replace(/\n{3,}/g, '\n\n');

export interface MemoryNote {
  id: string;
  sessionKey: string;
  text: string;
}

/** The notes that the engine has written to a file, and whether it holds other text, which every session gets. */
export function readNotes(workspace: string, name: string): { notes: MemoryNote[]; hasOtherText: boolean } {
  const stored = endOfNotes(workspace, name).replace(CUT_NOTE, '');
  const notes = [...stored.matchAll(NOTE)].map(([, id = '', owner = '', text = '']) => ({
    id,
    sessionKey: owner.replace(/%(?:20|3E|0[9AD])/g, decodeURIComponent),
    text,
  }));
  return { notes, hasOtherText: stored.replace(NOTE, '').trim() !== '' };
}
