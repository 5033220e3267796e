import { Refusal } from '../../model/errors.ts';
import { unlessMissing } from '../../model/paths.ts';
import type { Session } from '../../model/session.ts';
import { type PromptSection, type StandingPrompt, systemText } from '../../model/standing-prompt.ts';
import { profileNamed } from '../../rules/profiles/profile.ts';
import type { Installation } from '../../storage/installation.ts';
import { notesInPrompt } from '../../storage/notes.ts';
import { readText, workspaceOf } from '../../storage/workspace.ts';
import type { SessionFiles } from '../sessions/session-files.ts';
import { TOOL_SPECS } from '../tools/tools.ts';

const { files: STANDING_FILES, maxChars: LONGEST_FILE } = profileNamed('native').memory;

type Addressee = Pick<SessionFiles, 'agentId' | 'key' | 'workspace'>;

const introduction = ({ agentId, key }: Addressee): string =>
  `You are the assistant "${agentId}", in the chat session ${key}. Answer in the language you are addressed in.
You can read files in your workspace, keep notes that outlast this conversation, and reach other sessions. You have no shell.
Each message starts with the time at which it came.`;

/** A file that is missing, or that leads out of the workspace, adds nothing. */
function section(name: string, read: () => string): PromptSection | [] {
  try {
    const text = unlessMissing(read)?.trim();
    return text ? { name, text: `## ${name}\n\n${text}` } : [];
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

/** It holds no time and no counter, so that the provider's cache survives from turn to turn. */
export function systemSections(files: Addressee): PromptSection[] {
  const { workspace } = files;
  return [
    { name: 'introduction', text: introduction(files) },
    ...STANDING_FILES.flatMap((name) => section(name, () => readText(workspace, name, 0, LONGEST_FILE))),
    ...notesInPrompt(files).flatMap(({ name, text }) => section(name, () => text)),
  ];
}

export const systemPrompt = (files: Addressee): string => systemText(systemSections(files));

/** What the session's next turn would be given. It only reads. */
export const standingPromptOf = (installation: Installation, { agentId, key }: Session): StandingPrompt => ({
  sections: systemSections({ agentId, key, workspace: workspaceOf(installation, agentId) }),
  tools: TOOL_SPECS.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
});
