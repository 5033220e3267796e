import { audienceOf } from '../inspect/memory/audience.ts';
import type { MemoryFile } from '../inspect/memory/files.ts';
import { type BootstrapFiles, BootstrapReader } from '../inspect/memory/reader.ts';
import { SharedNoteFinder } from '../inspect/memory/shared-notes.ts';
import type { SessionChanges } from '../inspect/sessions/changes.ts';
import { groupedBy } from '../model/collections.ts';
import { asFailure } from '../model/errors.ts';
import type { Finding } from '../model/finding.ts';
import { agentOfKey } from '../rules/keys.ts';
import { chosenAgent, type Installation } from '../storage/installation.ts';
import { bootstrapTruncated } from './checks/context.ts';
import { openSessionTools, sharedMemory, sharedNotes } from './checks/privacy.ts';

const isLeak = ({ code, severity }: Finding): boolean =>
  severity !== 'info' && ['cross-talk', 'suspect-link'].includes(code);

/** OpenClaw records what a prompt had, so there a finding does not rest on what the rules only predict. */
const asRecorded = (file: MemoryFile): MemoryFile => ({
  ...file,
  sessions: file.sessions.slice(0, file.recorded),
  cut: file.cut?.isPredicted ? undefined : file.cut,
});

function checkAgents(
  installation: Installation,
  { files }: BootstrapFiles,
  leakingAgents: ReadonlySet<string>,
): Finding[] {
  const byPath = [
    ...groupedBy(
      installation.detection.owner === 'native' ? files : files.map(asRecorded),
      ({ path }) => path,
    ).values(),
  ];
  const byAgent = [...groupedBy(installation.sessions, ({ agentId }) => agentId)];
  return [
    ...byPath.flatMap((same) => same.flatMap(bootstrapTruncated).slice(0, 1)),
    ...byPath.flatMap((same) => sharedMemory(installation, same, leakingAgents)),
    ...byAgent.flatMap(([agentId, sessions]) => {
      const { people } = audienceOf(sessions, installation.config.settings);
      return openSessionTools(installation, agentId, people.length, leakingAgents.has(agentId));
    }),
  ];
}

/**
 * Checks what reaches a model from outside its transcript: workspace files, notes and session tools. How much these
 * matter depends on the cross-talk that the other checks have found, so they come last.
 */
export class WorkspaceChecks {
  private readonly bootstrap = new BootstrapReader();
  private readonly notes = new SharedNoteFinder();
  private known?: { files: BootstrapFiles; leaks: string; findings: Finding[] };

  /** `problem` says what could not be read. */
  async examine(
    installation: Installation,
    changes: SessionChanges,
    found: readonly Finding[],
    signal?: AbortSignal,
  ): Promise<{ findings: Finding[]; problem?: string }> {
    const sharedKeys = new Set(found.filter(isLeak).flatMap(({ sessionKey }) => sessionKey ?? []));
    const agents = new Set([...sharedKeys].map((key) => agentOfKey(key) ?? chosenAgent(installation)));
    const files = await this.bootstrap.read(installation, changes, signal);
    const leaks = [...agents].join();
    if (this.known?.files !== files || this.known.leaks !== leaks || !installation.can.readFiles) {
      this.known = { files, leaks, findings: checkAgents(installation, files, agents) };
    }
    const { findings } = this.known;
    try {
      const notes = await this.notes.find(installation, sharedKeys, signal);
      return { findings: [...findings, ...notes.map(sharedNotes)], problem: files.problem };
    } catch (error) {
      signal?.throwIfAborted();
      return { findings, problem: asFailure(error).message };
    }
  }
}
