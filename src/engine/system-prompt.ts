import { Refusal } from '../model/errors.ts';
import { unlessMissing } from '../storage/files.ts';
import { notesFor, recentNoteFiles } from './memory/notes.ts';
import type { SessionFiles } from './session-files.ts';
import { readText } from './workspace.ts';

const STANDING_FILES = ['AGENTS.md', 'SOUL.md', 'IDENTITY.md', 'USER.md', 'MEMORY.md'];
const LONGEST_FILE = 20_000;

const introduction = ({ agentId, key }: SessionFiles): string =>
  `You are the assistant "${agentId}", in the chat session ${key}. Answer in the language you are addressed in.
You can read files in your workspace, keep notes that outlast this conversation, and reach other sessions. You have no shell.`;

/** A file that is missing, or that leads out of the workspace, adds nothing. */
function section(name: string, read: () => string): string | [] {
  try {
    const text = unlessMissing(read)?.trim();
    return text ? `## ${name}\n\n${text}` : [];
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

/** It holds no time and no counter, so that the provider's cache survives from turn to turn. */
export function systemPrompt(files: SessionFiles): string {
  const { workspace } = files;
  return [
    introduction(files),
    ...STANDING_FILES.flatMap((name) => section(name, () => readText(workspace, name, 0, LONGEST_FILE))),
    ...recentNoteFiles(workspace).flatMap((name) => section(name, () => notesFor(files, name).slice(-LONGEST_FILE))),
  ]
    .join('\n\n')
    .replace(/\p{Cs}/gu, '');
}
