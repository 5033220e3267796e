import fs from 'node:fs';
import path from 'node:path';
import { byteSize } from '../../model/bytes.ts';
import { groupedBy } from '../../model/collections.ts';
import { BadInput } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import type { InjectedFile, PromptReport } from '../../model/prompt-report.ts';
import type { Session } from '../../model/session.ts';
import { rosterOf } from '../../rules/agents.ts';
import { kindOf, restOfKey } from '../../rules/keys.ts';
import type { MemoryRules } from '../../rules/profiles/memory.ts';
import { decode } from '../../storage/files.ts';
import type { Installation } from '../../storage/installation.ts';
import { workspaceOf } from '../../storage/workspace.ts';

/** A larger file is measured in bytes, and not read. */
const LARGEST_MEMORY_BYTES = 8 * 2 ** 20;

interface MemoryCut {
  rawChars: number;
  injectedChars: number;
  /** Undefined for a limit that no setting changes. */
  setting?: 'bootstrapMaxChars' | 'bootstrapTotalMaxChars';
  limit?: number;
  /** A later prompt had all of the file. */
  isOutdated?: boolean;
  /** No row records it: it follows from the file's size. */
  isPredicted?: boolean;
}

/** A file of an agent's workspace, and whose system prompts get it. */
export interface MemoryFile {
  path: string;
  /** Within the workspace. */
  name: string;
  agentId: string;
  chars: number;
  /** False for a file that only the rows name, as in a copy made without the workspace. */
  isOnDisk: boolean;
  cut?: MemoryCut;
  sessions: Session[];
  /** How many of the first `sessions` OpenClaw recorded. The others follow from the rules. */
  recorded: number;
}

type ReportOf = (session: Session) => PromptReport | undefined;

export const isMemoryName = (name: string): boolean => fold(name) === 'memory.md';

/** Undefined for what is not a readable file. */
export function charsIn(file: string): number | undefined {
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile()) return undefined;
    return stats.size > LARGEST_MEMORY_BYTES ? stats.size : decode(fs.readFileSync(file)).length;
  } catch {
    return undefined;
  }
}

export function readMemoryText(file: string): string {
  if (charsIn(file) === undefined || fs.statSync(file).size > LARGEST_MEMORY_BYTES) {
    const message = t`${file} is not a readable file of up to ${byteSize(LARGEST_MEMORY_BYTES)}.`;
    throw new BadInput('unreadable-file', message, t`Look at it with another program.`);
  }
  return decode(fs.readFileSync(file));
}

function mayGet({ key, row }: Session, name: string, rules: MemoryRules): boolean {
  const kind = kindOf(key, row);
  const only = kind === 'cron' ? rules.cronFiles : restOfKey(key).startsWith('subagent:') && rules.subagentFiles;
  return only ? only.includes(name) : kind !== 'group' || rules.roomsGetMemory || !isMemoryName(name);
}

type Limits = Pick<PromptReport, 'maxChars' | 'totalMaxChars'>;

function limitsOf({ config: { settings }, profile: { memory } }: Installation, agentId: string): Required<Limits> {
  const layers = memory.hasOwnedNotes
    ? []
    : [rosterOf(settings).find(({ id }) => id === agentId), settings.agents?.defaults];
  const limit = (name: string): number | undefined =>
    layers.map((layer) => Number(layer?.[name])).find((value) => value > 0);
  return {
    maxChars: limit('bootstrapMaxChars') ?? memory.maxChars,
    totalMaxChars: limit('bootstrapTotalMaxChars') ?? memory.totalMaxChars,
  };
}

function fileLimit(
  name: string,
  { maxChars }: Required<Limits>,
  rules: MemoryRules,
): Pick<MemoryCut, 'setting'> & { limit: number } {
  const fixed = (fold(name) === 'user.md' && rules.userFileMaxChars) || Infinity;
  return fixed <= maxChars || rules.hasOwnedNotes
    ? { limit: Math.min(fixed, maxChars) }
    : { limit: maxChars, setting: 'bootstrapMaxChars' };
}

/** `room` is what the files before it have left of the total. The tighter limit is the one that cut. */
function cutOf(file: InjectedFile, room: number, limits: Required<Limits>, rules: MemoryRules): MemoryCut {
  const { name = '', rawChars = 0, injectedChars = 0 } = file;
  const own = fileLimit(name, limits, rules);
  const byTotal = { setting: 'bootstrapTotalMaxChars', limit: limits.totalMaxChars } as const;
  return { rawChars, injectedChars, ...(rawChars > own.limit && own.limit <= room ? own : byTotal) };
}

/** The bootstrap files of one agent. `sessions` are its own, newest first. */
export function bootstrapFilesOf(
  installation: Installation,
  agentId: string,
  sessions: readonly Session[],
  reportOf: ReportOf,
): MemoryFile[] {
  const [rules, workspace] = [installation.profile.memory, workspaceOf(installation, agentId)];
  const limits = limitsOf(installation, agentId);
  const byReport = groupedBy(sessions, reportOf);
  const files = new Map<string, MemoryFile>();
  const sizes = new Map<string, number | undefined>();
  const sizeOf = (file: string): number | undefined => {
    // A row may come from anywhere, so it cannot lead to just any file.
    if (!sizes.has(file)) sizes.set(file, /\.md$/i.test(file) ? charsIn(file) : undefined);
    return sizes.get(file);
  };
  const entryFor = (file: string, name: string, rawChars = 0): MemoryFile => {
    const [chars, isOnDisk] = [sizeOf(file) ?? rawChars, sizeOf(file) !== undefined];
    const entry = files.get(file) ?? { path: file, name, agentId, chars, isOnDisk, sessions: [], recorded: 0 };
    files.set(file, entry);
    return entry;
  };

  const byRecordedPath = new Map<string, MemoryFile>();
  function entryNamed(recorded: string, rawChars: number | undefined): MemoryFile {
    const [from, name] = [path.dirname(recorded), path.win32.basename(recorded)];
    const here = path.join(workspace, name);
    // In a copy, the rows still name the workspace that it was made from.
    const wasMoved =
      sizeOf(here) !== undefined && (path.basename(from) === path.basename(workspace) || !fs.existsSync(from));
    const entry = entryFor(wasMoved ? here : recorded, name, rawChars);
    byRecordedPath.set(recorded, entry);
    return entry;
  }

  for (const [report, receivers] of byReport) {
    const { maxChars = limits.maxChars, totalMaxChars = limits.totalMaxChars } = report ?? {};
    let used = 0;
    for (const injected of report?.files ?? []) {
      const { path: recorded = injected.name, missing, truncated, rawChars, injectedChars = 0 } = injected;
      const left = totalMaxChars - used;
      used += injectedChars;
      if (!recorded || missing) continue;
      const entry = byRecordedPath.get(recorded) ?? entryNamed(recorded, rawChars);
      if (truncated)
        entry.cut ??= { ...cutOf(injected, left, { maxChars, totalMaxChars }, rules), isOutdated: entry.recorded > 0 };
      if (injectedChars === 0) continue;
      for (const session of receivers) entry.sessions.push(session);
      entry.recorded += receivers.length;
    }
  }

  let room = limits.totalMaxChars;
  for (const name of rules.files) {
    const file = path.join(workspace, name);
    const rawChars = sizeOf(file);
    if (rawChars === undefined) continue;
    const isRecorded = files.has(file);
    const entry = entryFor(file, name);
    const injectedChars = Math.min(rawChars, fileLimit(name, limits, rules).limit, room);
    if (!isRecorded && injectedChars < rawChars)
      entry.cut = { ...cutOf({ name, rawChars, injectedChars }, room, limits, rules), isPredicted: true };
    room -= injectedChars;
    // A file that no prompt has had yet will be in the next one.
    const unrecorded = injectedChars === 0 ? [] : isRecorded ? (byReport.get(undefined) ?? []) : sessions;
    for (const session of unrecorded) if (mayGet(session, name, rules)) entry.sessions.push(session);
  }
  return [...files.values()];
}
