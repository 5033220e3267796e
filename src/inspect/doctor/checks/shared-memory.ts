import type { Finding } from '../../../model/finding.ts';
import { counted, listed } from '../../../model/numbers.ts';
import type { Session } from '../../../model/session.ts';
import type { Installation } from '../../../storage/installation.ts';
import { audienceOf } from '../../memory/audience.ts';
import { isMemoryName, type MemoryFile } from '../../memory/files.ts';
import type { SharedNotes } from '../../memory/shared-notes.ts';

const MOST_NAMED = 3;

function some(sessions: readonly Session[], noun: string, plural?: string): string {
  const keys = sessions.slice(0, MOST_NAMED).map(({ key }) => key);
  return `${counted(sessions.length, noun, plural)} (${keys.join(', ')}${sessions.length > MOST_NAMED ? ', …' : ''})`;
}

/** `files` are one path, as each agent that has it finds it. `leakingAgents` have cross-talk or a suspect link. */
export function sharedMemory(
  { config }: Installation,
  files: readonly MemoryFile[],
  leakingAgents: ReadonlySet<string>,
): Finding[] {
  const [first] = files;
  if (!first || !isMemoryName(first.name)) return [];
  const sessions = files.flatMap((file) => file.sessions);
  const { people, rooms } = audienceOf(sessions, config.settings);
  const hasLeaked = files.some(({ agentId, sessions }) => sessions.length > 0 && leakingAgents.has(agentId));
  const whose = [
    ...(people.length > 1 ? [some(people, 'person', 'people')] : []),
    ...(rooms.length > 0 ? [some(rooms, 'group or channel', 'groups or channels')] : []),
  ];
  if (whose.length === 0 && !hasLeaked) return [];
  const reach =
    whose.length > 0
      ? `is in the prompts of ${listed(whose)}`
      : 'stays in every prompt when a shared session is split and reset';
  return [
    {
      code: 'shared-memory',
      severity: hasLeaked ? 'warning' : 'info',
      message: `${first.name} ${reach}, so what it says of one person can reach another.`,
      fix: 'Take what is private out of it. For memory that stays private, give each person an agent and a workspace of their own, with a binding. "clawscope memory" shows who gets what.',
      file: first.path,
    },
  ];
}

export const sharedNotes = ({ file, session, count }: SharedNotes): Finding => ({
  code: 'shared-memory',
  severity: 'warning',
  message: `${file} holds ${counted(count, 'note')} taken while several people shared this session. Its prompt still gets them after a reset.`,
  fix: 'Move those notes out of memory/. Each is marked with the key of its session.',
  sessionKey: session.key,
  subject: file,
  file,
});
