import path from 'node:path';
import { decodeFile } from '../model/encoding.ts';
import { Refusal } from '../model/errors.ts';
import { sumOf } from '../model/numbers.ts';
import { unlessMissing } from '../model/paths.ts';
import { fileVersion, namesIn } from './files.ts';
import { NOTES_DIRECTORY, readInside } from './workspace.ts';

// The files in memory/ hold notes, each marked with the session that owns it, and text that the operator adds.

/** Facts that stay in their owner's prompt however much is noted later. */
export const LASTING_NOTES = `${NOTES_DIRECTORY}/lasting.md`;
const RECENT_FILES = 3;
const FILE_CHARS = 20_000;
const OLDER_CHARS = 40_000;
const LARGEST_FILE_BYTES = 64 * 2 ** 20;
const CACHED_BYTES = 32 * 2 ** 20;
/** A note that a crash tore off ends where the next begins. */
const NOTE = /<!-- note (\S+) of (\S+) -->\r?\n(.*?)(?:<!-- end of note -->|(?=<!-- note )|$)/gs;
const OWNER = /<!-- note \S+ of \S+ -->/g;
/** What is left of a note when a read starts inside it, or a crash tore its opening. */
const CUT_NOTE = /^.*<!-- end of note -->|<!-- note [^\n]*/gs;

const tag = (text: string): string => text.replace(/[\s>]/g, encodeURIComponent);

export const noteOpening = (id: string, key: string): string => `<!-- note ${tag(id)} of ${tag(key)} -->`;

/** `text` is a file's bytes, read as Latin-1. */
export const withoutNotesOf = (text: string, key: string): string =>
  text.replace(NOTE, (note, _id, owner: string) => (Buffer.from(owner, 'latin1').toString() === tag(key) ? '' : note));

export interface MemoryNote {
  id: string;
  sessionKey: string;
  text: string;
}

/** A string is the operator's text. */
type Part = MemoryNote | string;

function partsIn(stored: string): Part[] {
  const [parts, pieces]: [Part[], string[]] = [[], stored.split(NOTE)];
  for (let at = 0; at < pieces.length; at += 4) {
    const [between = '', id, owner = '', text = ''] = pieces.slice(at, at + 4);
    const other = between.replace(CUT_NOTE, '').trim();
    if (other !== '') parts.push(other);
    if (id !== undefined) parts.push({ id, sessionKey: owner.replace(/%(?:20|3E|0[9AD])/g, decodeURIComponent), text });
  }
  return parts;
}

function storedText(workspace: string, name: string): string {
  const bytes = unlessMissing(() => readInside(workspace, name, -LARGEST_FILE_BYTES, LARGEST_FILE_BYTES).bytes);
  return decodeFile(bytes ?? Buffer.of()).text;
}

/** Every turn looks through all the files, and most hold no note of its session. `owners` is a line for each note. */
const indexed = new Map<string, { version: string; owners: string }>();

function holdsNoteOf({ workspace, key }: Owner, name: string): boolean {
  const file = path.resolve(workspace, name);
  const version = fileVersion(file);
  if (indexed.get(file)?.version !== version)
    indexed.set(file, { version, owners: storedText(workspace, name).match(OWNER)?.join('\n') ?? '' });
  return indexed.get(file)?.owners.includes(` of ${tag(key)} -->`) === true;
}
const parsed = new Map<string, { version: string; size: number; parts: Part[] }>();

function partsOf(workspace: string, name: string): Part[] {
  const file = path.resolve(workspace, name);
  const [version, known] = [fileVersion(file), parsed.get(file)];
  if (known?.version === version) return known.parts;
  const text = storedText(workspace, name);
  const parts = partsIn(text);
  parsed.delete(file);
  if (sumOf([...parsed.values()], ({ size }) => size) < CACHED_BYTES)
    parsed.set(file, { version, size: text.length, parts });
  return parts;
}

/** The files that prompts take notes from, newest first, and whether every session gets the operator's text in each. */
export function noteFiles(workspace: string): { name: string; isRecent: boolean }[] {
  const names = namesIn(path.join(workspace, NOTES_DIRECTORY)).map((name) => `${NOTES_DIRECTORY}/${name}`);
  const dated = names
    .filter((name) => /^\d{4}-\d\d-\d\d.*\.md$/.test(path.basename(name)))
    .sort()
    .reverse();
  return [
    ...dated.map((name, age) => ({ name, isRecent: age < RECENT_FILES })),
    ...(names.includes(LASTING_NOTES) ? [{ name: LASTING_NOTES, isRecent: true }] : []),
  ];
}

interface Owner {
  workspace: string;
  key: string;
}

/** A file without the notes of other sessions, which would otherwise carry one person's chat into another's. */
export const notesFor = ({ workspace, key }: Owner, name: string, withOtherText = true): string =>
  partsOf(workspace, name)
    .flatMap((part) => {
      if (typeof part === 'string') return withOtherText ? part : [];
      return part.sessionKey === key ? part.text.trim() : [];
    })
    .join('\n\n');

/** What a session's prompt gets, oldest first. Only its own newer notes can push a note out. */
export function notesInPrompt(owner: Owner): { name: string; text: string }[] {
  const found: { name: string; text: string }[] = [];
  let room = OLDER_CHARS;
  for (const { name, isRecent } of noteFiles(owner.workspace)) {
    const most = isRecent ? FILE_CHARS : Math.min(FILE_CHARS, room);
    try {
      const text =
        most > 0 && (isRecent || holdsNoteOf(owner, name)) ? notesFor(owner, name, isRecent).slice(-most) : '';
      if (text !== '') found.unshift({ name, text });
      if (!isRecent) room -= text.length;
    } catch (error) {
      // It is no file, or leads out of the workspace.
      if (!(error instanceof Refusal)) throw error;
    }
  }
  return found;
}

/** The notes that the engine has written to a file, and whether it holds other text. */
export function readNotes(workspace: string, name: string): { notes: MemoryNote[]; hasOtherText: boolean } {
  const parts = partsOf(workspace, name);
  const notes = parts.filter((part) => typeof part !== 'string');
  return { notes, hasOtherText: notes.length < parts.length };
}
