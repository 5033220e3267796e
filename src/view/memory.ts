import type { MemoryFile } from '../inspect/memory/files.ts';
import { isInPromptOf, type Memory } from '../inspect/memory/memory.ts';
import { titleOf } from '../inspect/session-names.ts';
import { listedKey } from '../inspect/session-tree.ts';
import type { Session } from '../model/session.ts';
import type { MemoryRules } from '../rules/profiles/memory.ts';
import { counted, grouped, shortKey } from './format.ts';
import { table, wrap } from './layout.ts';
import { faint, joined, type Line, line, span, strong } from './line.ts';
import { skippedLine } from './search.ts';

const MOST_NAMED = 6;
const MOST_UNSENT_NOTES = 10;

export function cutLine({ cut }: MemoryFile): Line {
  if (!cut || cut.isOutdated) return line(faint('–'));
  return line(span(grouped(cut.rawChars - cut.injectedChars), 'warn'));
}

const isNotes = ({ name }: MemoryFile): boolean => name.includes('/');

/** Whose prompts get the file. `first` leads, if it is among them. */
export function receiversLine(file: MemoryFile, first?: Session): Line {
  const sessions = file.sessions.filter(({ key }) => listedKey(key) === key);
  if (sessions.length === 0) return line(faint(isNotes(file) ? 'none; read on demand' : 'none'));
  const ordered =
    first && isInPromptOf(file, first) ? [first, ...sessions.filter(({ key }) => key !== first.key)] : sessions;
  const names = ordered
    .slice(0, MOST_NAMED)
    .map((one) => (one.key.endsWith(':main') ? undefined : titleOf(one)) ?? shortKey(one.key));
  return line(`${grouped(sessions.length)}: `, faint(names.join(', ') + (sessions.length > MOST_NAMED ? ', …' : '')));
}

/** Why a file is cut, and how it is known who gets it. */
export function memoryRemarks({ name, cut, isOnDisk }: MemoryFile): string[] {
  const limit = cut && `${cut.setting ?? 'a fixed limit'} (${grouped(cut.limit ?? 0)})`;
  return [
    ...(cut && !cut.isOutdated
      ? [`${name}: ${limit} lets ${grouped(cut.injectedChars)} of ${grouped(cut.rawChars)} characters through.`]
      : []),
    ...(isOnDisk ? [] : [`${name} is not on this machine; its size is the one that OpenClaw recorded.`]),
  ];
}

export function memoryEvidence({ files }: Memory, { hasOwnedNotes }: MemoryRules): string {
  if (hasOwnedNotes) return "A session's prompt gets only its own notes, from the latest three files in memory/.";
  const isRecorded = files.every(({ recorded, sessions }) => recorded === sessions.length);
  return `Prompts are as OpenClaw last recorded them${isRecorded ? '' : ", or by the release's rules where it has not"}. Any session of the agent can search memory/, and the latest notes open the first turn after /new.`;
}

export const noMemory = ({ workspaces }: Memory): string =>
  `No memory or bootstrap files in ${workspaces.map(({ path }) => path).join(', ')}.`;

function fileTable(files: readonly MemoryFile[], session: Session | undefined, width: number): Line[] {
  const unsent = files.filter((file) => isNotes(file) && file.sessions.length === 0).slice(MOST_UNSENT_NOTES);
  const shown = files.filter((file) => !unsent.includes(file));
  const here = (file: MemoryFile): Line[] => (session ? [line(isInPromptOf(file, session) ? 'yes' : faint('no'))] : []);
  const columns = [
    { title: 'FILE', shrinks: false },
    { title: 'CHARS', align: 'right' as const },
    { title: 'CUT', align: 'right' as const },
    ...(session ? [{ title: 'HERE' }] : []),
    { title: 'IN THE PROMPTS OF', shrinks: true },
  ];
  const rows = shown.map((file) => [
    line(file.name),
    line(grouped(file.chars)),
    cutLine(file),
    ...here(file),
    receiversLine(file, session),
  ]);
  return [
    ...table(columns, rows, width),
    ...(unsent.length > 0
      ? [line(faint(`… and ${counted(unsent.length, 'older file')} in memory/; --json lists them all`))]
      : []),
    ...shown.flatMap(memoryRemarks).flatMap((remark) => wrap(line(remark), width)),
  ];
}

export function memoryLines(memory: Memory, rules: MemoryRules, session: Session | undefined, width: number): Line[] {
  const skipped = memory.skipped.flatMap((message) => wrap(skippedLine(message), width));
  if (memory.files.length === 0) return [...skipped, ...wrap(line(noMemory(memory)), width)];
  const agents = memory.workspaces.flatMap(({ agentId, path }) => {
    const files = memory.files.filter((file) => file.agentId === agentId);
    return files.length === 0
      ? []
      : [...wrap(joined([strong(`agent ${agentId}`), faint(path)]), width), ...fileTable(files, session, width), []];
  });
  return [...agents, ...skipped, ...wrap(line(faint(memoryEvidence(memory, rules))), width)];
}
