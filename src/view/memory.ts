import type { MemoryFile } from '../inspect/memory/files.ts';
import { isInPromptOf, type Memory } from '../inspect/memory/memory.ts';
import { titleOf } from '../inspect/sessions/summary.ts';
import { t } from '../model/language.ts';
import { redactedStart } from '../model/secrets.ts';
import type { Session } from '../model/session.ts';
import { listedKey } from '../rules/keys.ts';
import type { MemoryRules } from '../rules/profiles/memory.ts';
import { counted, grouped, shortKey } from './format.ts';
import { type Column, hanging, table, wrap } from './layout.ts';
import { faint, joined, type Line, line, span, strong, textLines } from './line.ts';
import { skippedLine } from './search.ts';

const MOST_NAMED = 6;
const MOST_NAMED_IN_DETAIL = 30;
const MOST_SHOWN_CHARS = 200_000;
const MOST_UNSENT_NOTES = 10;

function cutLine({ cut }: MemoryFile): Line {
  if (!cut || cut.isOutdated) return line(faint('–'));
  return line(span(grouped(cut.rawChars - cut.injectedChars), 'warn'));
}

const isNotes = ({ name }: MemoryFile): boolean => name.includes('/');

function receiversLine(file: MemoryFile, most: number): Line {
  const sessions = file.sessions.filter(({ key }) => listedKey(key) === key);
  if (sessions.length === 0) return line(faint(isNotes(file) ? t`none; read on demand` : t`none`));
  const names = sessions
    .slice(0, most)
    .map((one) => (one.key.endsWith(':main') ? undefined : titleOf(one)) ?? shortKey(one.key));
  return line(`${grouped(sessions.length)}: `, faint(names.join(', ') + (sessions.length > most ? ', …' : '')));
}

function memoryRemarks({ name, cut, isOnDisk }: MemoryFile): string[] {
  const limit = cut && `${cut.setting ?? t`a fixed limit`} (${grouped(cut.limit ?? 0)})`;
  return [
    ...(cut && !cut.isOutdated
      ? [t`${name}: ${limit} lets ${grouped(cut.injectedChars)} of ${grouped(cut.rawChars)} characters through.`]
      : []),
    ...(isOnDisk ? [] : [t`${name} is not on this machine; its size is the one that OpenClaw recorded.`]),
  ];
}

export function memoryEvidence({ files }: Memory, { hasOwnedNotes }: MemoryRules): string {
  if (hasOwnedNotes)
    return t`A session's prompt gets only its own notes from memory/, and what was written by hand in the latest files there.`;
  const isRecorded = files.every(({ recorded, sessions }) => recorded === sessions.length);
  return t`Prompts are as OpenClaw last recorded them${isRecorded ? '' : t`, or by the release's rules where it has not`}. Any session of the agent can search memory/, and the latest notes open the first turn after /new.`;
}

export const noMemory = ({ workspaces }: Memory): string =>
  t`No memory or bootstrap files in ${workspaces.map(({ path }) => path).join(', ')}.`;

/** A heading, then a row for each file. With a `session`, also whether its prompt gets the file. */
export function memoryTable(files: readonly MemoryFile[], session: Session | undefined, width: number): Line[] {
  const here = (file: MemoryFile): Line[] =>
    session ? [line(isInPromptOf(file, session) ? t`yes` : faint(t`no`))] : [];
  const columns: Column[] = [
    { title: t`FILE` },
    { title: t`CHARS`, align: 'right' },
    { title: t`CUT`, align: 'right' },
    ...(session ? [{ title: t`HERE` }] : []),
    { title: t`IN THE PROMPTS OF`, shrinks: true },
  ];
  const rows = files.map((file) => [
    line(file.name),
    line(grouped(file.chars)),
    cutLine(file),
    ...here(file),
    receiversLine(file, MOST_NAMED),
  ]);
  return table(columns, rows, width);
}

export const memoryDetail = (file: MemoryFile, width: number): Line[] => [
  ...wrap(line(strong(file.path)), width),
  ...memoryRemarks(file).flatMap((remark) => wrap(line(remark), width)),
  ...hanging(line(faint(t`prompts `)), [receiversLine(file, MOST_NAMED_IN_DETAIL)], width),
];

export function memoryText(text: string, firstLine: number, width: number): Line[] {
  const rest = text
    .split('\n')
    .slice(firstLine - 1)
    .join('\n');
  const shown = textLines(redactedStart(rest, MOST_SHOWN_CHARS)).flatMap((one) => wrap(one, width));
  return [
    ...(firstLine > 1 ? [line(faint(t`… from line ${firstLine}`))] : []),
    ...shown,
    ...(rest.length > MOST_SHOWN_CHARS
      ? [line(faint(`… ${counted(rest.length - MOST_SHOWN_CHARS, 'more character')}`))]
      : []),
  ];
}

function fileTable(files: readonly MemoryFile[], session: Session | undefined, width: number): Line[] {
  const unsent = new Set(files.filter((file) => isNotes(file) && file.sessions.length === 0).slice(MOST_UNSENT_NOTES));
  const shown = files.filter((file) => !unsent.has(file));
  return [
    ...memoryTable(shown, session, width),
    ...(unsent.size > 0
      ? [line(faint(t`… and ${counted(unsent.size, 'older file')} in memory/; --json lists them all`))]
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
      : [...wrap(joined([strong(t`agent ${agentId}`), faint(path)]), width), ...fileTable(files, session, width), []];
  });
  return [...agents, ...skipped, ...wrap(line(faint(memoryEvidence(memory, rules))), width)];
}
