import path from 'node:path';
import { groupedBy } from '../../model/collections.ts';
import { originOf, type Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { identityOf, membersOf, plainId } from '../../rules/identity-links.ts';
import { kindOf, peerOfKey } from '../../rules/keys.ts';
import type { SeenSender } from '../../rules/turns/senders.ts';
import { fileVersion } from '../../storage/files.ts';
import { type Installation, sourceOf } from '../../storage/installation.ts';
import { type MemoryNote, noteFiles, readNotes } from '../../storage/notes.ts';
import { workspaceOf } from '../../storage/workspace.ts';
import { readSenders } from '../routes/read-senders.ts';

const MOST_ARCHIVES = 20;
const COMPARED_CHARS = 200;

/** Notes in one file that a session's prompt gets, and that were taken while several people shared it. */
export interface SharedNotes {
  file: string;
  session: Session;
  count: number;
}

/** A flush names its note after an entry, and the memory tool's call holds the text. */
async function notesFrom(transcript: Transcript, notes: readonly MemoryNote[]): Promise<MemoryNote[]> {
  const found = new Set<MemoryNote>();
  for await (const { bytes } of transcript.chunks()) {
    for (const note of notes) {
      const opening = JSON.stringify(note.text.trim().slice(0, COMPARED_CHARS)).slice(0, -1);
      if (bytes?.includes(`"id":"${note.id}"`) || bytes?.includes(`"arguments":{"text":${opening}`)) found.add(note);
    }
  }
  return [...found];
}

const isOnePersons = ({ key, row }: Session): boolean =>
  kindOf(key, row) !== 'main' || peerOfKey(key) === plainId(originOf(row)?.from?.replace(/^[^:]+:/, '') ?? '');

/** A reset ends the cross-talk in a transcript, but the engine's notes outlast it. So this also asks the archives. */
export class SharedNoteFinder {
  private readonly archiveSenders = new Map<string, SeenSender[]>();
  private known?: { version: string; config: Installation['config']; found: SharedNotes[] };

  /** `sharedKeys`: the sessions that are shared now. */
  async find(
    installation: Installation,
    sharedKeys: ReadonlySet<string>,
    signal?: AbortSignal,
  ): Promise<SharedNotes[]> {
    const { profile, sessions, sources, config } = installation;
    if (!profile.memory.hasOwnedNotes) return [];
    const workspaces = new Set(sources.map(({ agentId }) => workspaceOf(installation, agentId)));
    const files = [...workspaces].flatMap((workspace) => noteFiles(workspace).map(({ name }) => ({ workspace, name })));
    const version = [
      ...files.map(({ workspace, name }) => fileVersion(path.join(workspace, name))),
      ...sharedKeys,
    ].join();
    if (this.known?.version === version && this.known.config === config) return this.known.found;
    const found: SharedNotes[] = [];
    for (const { workspace, name } of files) {
      const byOwner = groupedBy(readNotes(workspace, name).notes, ({ sessionKey }) => sessionKey);
      for (const session of sessions.filter((one) => byOwner.has(one.key))) {
        const notes = byOwner.get(session.key) ?? [];
        const shared = sharedKeys.has(session.key)
          ? notes
          : await this.fromArchives(installation, session, notes, signal);
        if (shared.length > 0) found.push({ file: path.join(workspace, name), session, count: shared.length });
      }
    }
    this.known = { version, config, found };
    return found;
  }

  private async fromArchives(
    installation: Installation,
    session: Session,
    notes: readonly MemoryNote[],
    signal?: AbortSignal,
  ): Promise<MemoryNote[]> {
    if (isOnePersons(session)) return [];
    const members = membersOf(installation.config.settings);
    const archives = await sourceOf(installation, session).earlierTranscripts(session);
    const shared = new Set<MemoryNote>();
    for (const archive of archives.slice(0, MOST_ARCHIVES)) {
      const senders =
        this.archiveSenders.get(archive.file) ?? (await readSenders(archive, installation.profile, signal)).senders;
      this.archiveSenders.set(archive.file, senders);
      if (new Set(senders.map((sender) => identityOf(sender, members))).size < 2) continue;
      for (const note of await notesFrom(archive, notes)) shared.add(note);
    }
    return [...shared];
  }
}
