import fs from 'node:fs';
import path from 'node:path';
import { groupedBy } from '../../model/collections.ts';
import { asFailure } from '../../model/errors.ts';
import { isSameSession, type Session } from '../../model/session.ts';
import { breathe } from '../../model/time.ts';
import { namesIn } from '../../storage/files.ts';
import { chosenAgent, type Installation, requireFiles } from '../../storage/installation.ts';
import { noteFiles, readNotes } from '../../storage/notes.ts';
import { NOTES_DIRECTORY, workspaceOf } from '../../storage/workspace.ts';
import { changesBetween } from '../sessions/changes.ts';
import { chosenSources } from '../sessions/why-empty.ts';
import { charsIn, type MemoryFile } from './files.ts';
import { BootstrapReader } from './reader.ts';

export interface Memory {
  /** Each agent's bootstrap files, then its notes, newest first. */
  files: MemoryFile[];
  workspaces: { agentId: string; path: string }[];
  /** What could not be read. */
  skipped: string[];
}

type WorkspaceFile = Pick<MemoryFile, 'path' | 'name' | 'agentId'>;
type OnSkipped = (message: string) => void;

/** Newest first. */
function noteFilesOf(workspace: string, agentId: string, onSkipped: OnSkipped): WorkspaceFile[] {
  const directory = path.join(workspace, NOTES_DIRECTORY);
  try {
    const names = namesIn(directory).filter((name) => name.endsWith('.md'));
    return names
      .sort()
      .reverse()
      .map((name) => ({ path: path.join(directory, name), name: `${NOTES_DIRECTORY}/${name}`, agentId }));
  } catch (error) {
    onSkipped(asFailure(error, directory).message);
    return [];
  }
}

/** The memory and bootstrap files that the chosen agents have on disk, each once. It reads no row. */
export function listWorkspaceFiles(installation: Installation, onSkipped: OnSkipped): WorkspaceFile[] {
  const agents = new Map(
    chosenSources(installation).map(({ agentId }) => [workspaceOf(installation, agentId), agentId]),
  );
  return [...agents].flatMap(([workspace, agentId]) => [
    ...installation.profile.memory.files
      .map((name) => ({ path: path.join(workspace, name), name, agentId }))
      .filter((file) => fs.existsSync(file.path)),
    ...noteFilesOf(workspace, agentId, onSkipped),
  ]);
}

/** In native state, those with a note in the file, or everyone if it is recent and holds other text. */
function receiversOf(
  workspace: string,
  { name, isRecent }: { name: string; isRecent: boolean },
  sessions: Session[],
): Session[] {
  const { notes, hasOtherText } = readNotes(workspace, name);
  const owners = new Set(notes.map(({ sessionKey }) => sessionKey));
  return hasOtherText && isRecent ? sessions : sessions.filter(({ key }) => owners.has(key));
}

/** Every memory and bootstrap file, or those that one session's agent has. */
export async function readMemory(installation: Installation, only?: Session, signal?: AbortSignal): Promise<Memory> {
  requireFiles(installation);
  const { files: bootstrap, problem } = await new BootstrapReader().read(
    installation,
    changesBetween([], installation.sessions),
    signal,
  );
  const byAgent = groupedBy(installation.sessions, ({ agentId }) => agentId);
  const agents = only ? [only.agentId] : [...new Set([chosenAgent(installation), ...byAgent.keys()])];
  const memory: Memory = { files: [], workspaces: [], skipped: problem ? [problem] : [] };
  for (const agentId of agents) {
    const workspace = workspaceOf(installation, agentId);
    memory.workspaces.push({ agentId, path: workspace });
    memory.files.push(...bootstrap.filter((file) => file.agentId === agentId));
    const listed = installation.profile.memory.hasOwnedNotes ? noteFiles(workspace) : [];
    for (const file of noteFilesOf(workspace, agentId, (message) => memory.skipped.push(message))) {
      const chars = charsIn(file.path);
      if (chars === undefined) continue;
      const sent = listed.find(({ name }) => name === file.name);
      const sessions = sent ? receiversOf(workspace, sent, byAgent.get(agentId) ?? []) : [];
      memory.files.push({ ...file, chars, isOnDisk: true, sessions, recorded: 0 });
      await breathe(signal);
    }
  }
  return memory;
}

export const isInPromptOf = ({ sessions }: MemoryFile, session: Session): boolean =>
  sessions.some((one) => isSameSession(one, session));

export function memoryFileJson({ sessions, recorded, ...file }: MemoryFile): object {
  const evidence = recorded === 0 ? 'rules' : recorded === sessions.length ? 'recorded' : 'both';
  return { ...file, sessionKeys: sessions.map(({ key }) => key), evidence };
}
