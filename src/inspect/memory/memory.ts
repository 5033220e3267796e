import path from 'node:path';
import { groupedBy } from '../../model/collections.ts';
import { asFailure } from '../../model/errors.ts';
import { isSameSession, type Session } from '../../model/session.ts';
import { breathe } from '../../model/time.ts';
import { namesIn } from '../../storage/files.ts';
import { chosenAgent, type Installation, requireFiles } from '../../storage/installation.ts';
import { NOTES_DIRECTORY, noteFiles, readNotes } from '../../storage/notes.ts';
import { workspaceOf } from '../../storage/workspace.ts';
import { charsIn, type MemoryFile } from './files.ts';
import { BootstrapReader } from './reader.ts';

export interface Memory {
  /** Each agent's bootstrap files, then its notes, newest first. */
  files: MemoryFile[];
  workspaces: { agentId: string; path: string }[];
  /** What could not be read. */
  skipped: string[];
}

/** In native state, those with a note in the file, or everyone if it is recent and holds other text. */
function receiversOf(workspace: string, name: string, sessions: Session[]): Session[] {
  const listed = noteFiles(workspace).find((one) => one.name === name);
  if (!listed) return [];
  const { notes, hasOtherText } = readNotes(workspace, name);
  const owners = new Set(notes.map(({ sessionKey }) => sessionKey));
  return hasOtherText && listed.isRecent ? sessions : sessions.filter(({ key }) => owners.has(key));
}

/** Every memory and bootstrap file, or those that one session's agent has. */
export async function readMemory(installation: Installation, only?: Session, signal?: AbortSignal): Promise<Memory> {
  requireFiles(installation);
  const { files: bootstrap, problem } = await new BootstrapReader().read(installation, signal);
  const byAgent = groupedBy(installation.sessions, ({ agentId }) => agentId);
  const agents = only ? [only.agentId] : [...new Set([chosenAgent(installation), ...byAgent.keys()])];
  const memory: Memory = { files: [], workspaces: [], skipped: problem ? [problem] : [] };
  for (const agentId of agents) {
    const workspace = workspaceOf(installation, agentId);
    memory.workspaces.push({ agentId, path: workspace });
    memory.files.push(...bootstrap.filter((file) => file.agentId === agentId));
    const directory = path.join(workspace, NOTES_DIRECTORY);
    try {
      for (const base of namesIn(directory).sort().reverse()) {
        const [file, name] = [path.join(directory, base), `${NOTES_DIRECTORY}/${base}`];
        const chars = base.endsWith('.md') ? charsIn(file) : undefined;
        if (chars === undefined) continue;
        const { hasOwnedNotes } = installation.profile.memory;
        const sessions = hasOwnedNotes ? receiversOf(workspace, name, byAgent.get(agentId) ?? []) : [];
        memory.files.push({ path: file, name, agentId, chars, isOnDisk: true, sessions, recorded: 0 });
        await breathe(signal);
      }
    } catch (error) {
      signal?.throwIfAborted();
      memory.skipped.push(asFailure(error, directory).message);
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
