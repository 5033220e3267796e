import path from 'node:path';
import { groupedBy } from '../../model/collections.ts';
import { asFailure } from '../../model/errors.ts';
import { isSameJson } from '../../model/lenient.ts';
import type { PromptReport } from '../../model/prompt-report.ts';
import type { Row, Session } from '../../model/session.ts';
import { MINUTE } from '../../model/time.ts';
import { hasHadTurn } from '../../rules/lifecycle.ts';
import { fileVersion } from '../../storage/files.ts';
import { chosenAgent, type Installation } from '../../storage/installation.ts';
import { workspaceOf } from '../../storage/workspace.ts';
import type { SessionChanges } from '../sessions/changes.ts';
import { bootstrapFilesOf, type MemoryFile } from './files.ts';

/** A database's own column may trail the time in the row. */
const CLOCK_SLACK_MS = MINUTE;

export interface BootstrapFiles {
  files: readonly MemoryFile[];
  /** Why the rows' reports could not be read. */
  problem?: string;
}

/** Finds each agent's bootstrap files. Asked again, it gives the same answer unless something that bears on it changed. */
export class BootstrapReader {
  /** By store and key. */
  private readonly reports = new Map<string, Map<string, PromptReport | undefined>>();
  /** Sessions whose reports are still to be read. */
  private readonly unread = new Set<Session>();
  private agents: string[] = [];
  private known?: BootstrapFiles & { config: Installation['config']; version: string };

  async read(installation: Installation, changes: SessionChanges, signal?: AbortSignal): Promise<BootstrapFiles> {
    const { sessions, config, can } = installation;
    if (!can.readFiles) return { files: [] };
    for (const session of [...changes.added, ...changes.updated.map(({ after }) => after)]) this.unread.add(session);
    let hasChanged = changes.added.length + changes.removed.length > 0;
    let problem: string | undefined;
    try {
      hasChanged = (await this.readReports(installation, this.unread, signal)) || hasChanged;
      this.unread.clear();
    } catch (error) {
      signal?.throwIfAborted();
      problem = asFailure(error).message;
    }
    const { known } = this;
    if (known?.config === config && !hasChanged && known.problem === problem) {
      if (known.version === this.versionOf(installation)) return known;
    }
    const byAgent = groupedBy(sessions, ({ agentId }) => agentId);
    this.agents = [...new Set([chosenAgent(installation), ...byAgent.keys()])];
    const version = this.versionOf(installation);
    const files = this.agents.flatMap((agentId) =>
      bootstrapFilesOf(installation, agentId, byAgent.get(agentId) ?? [], ({ store, key, row }) =>
        mayHaveReport(row, store) ? this.reports.get(store)?.get(key) : undefined,
      ),
    );
    this.known = { files, problem, config, version };
    return this.known;
  }

  private versionOf(installation: Installation): string {
    const workspaces = this.agents.map((agentId) => workspaceOf(installation, agentId));
    const { files } = installation.profile.memory;
    return workspaces.flatMap((workspace) => files.map((name) => fileVersion(path.join(workspace, name)))).join();
  }

  /** True if any differs from what was known. */
  private async readReports({ sources }: Installation, changed: Set<Session>, signal?: AbortSignal): Promise<boolean> {
    const reporting = groupedBy(
      [...changed].filter(({ row, store }) => mayHaveReport(row, store)),
      ({ store }) => store,
    );
    let hasChanged = false;
    for (const source of sources) {
      const sessions = reporting.get(source.location);
      if (!sessions) continue;
      const known = this.reports.get(source.location);
      const oldest = sessions.reduce((time, { row }) => Math.min(time, row.updatedAt ?? 0), Infinity);
      const read = (await source.promptReports?.(known ? oldest - CLOCK_SLACK_MS : 0, signal)) ?? new Map();
      for (const { key } of known ? sessions : []) {
        if (isSameJson(known?.get(key), read.get(key))) continue;
        known?.set(key, read.get(key));
        hasChanged = true;
      }
      if (!known) this.reports.set(source.location, read);
      hasChanged ||= !known;
    }
    return hasChanged;
  }
}

/** A database may keep it apart from the row. */
function mayHaveReport(row: Row, store: string): boolean {
  return Boolean(row.systemPromptReport) || (store.endsWith('.sqlite') && hasHadTurn(row));
}
