import { configSnippet } from '../../config/spellings.ts';
import { audienceOf } from '../../inspect/memory/audience.ts';
import { isMemoryName, type MemoryFile } from '../../inspect/memory/files.ts';
import type { SharedNotes } from '../../inspect/memory/shared-notes.ts';
import { titleOf } from '../../inspect/sessions/summary.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { fold, isRecord } from '../../model/lenient.ts';
import { counted, listed } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import { rosterOf } from '../../rules/agents.ts';
import { GROUP_ADMINS } from '../../rules/group-admins.ts';
import { kindOf, restOfKey } from '../../rules/keys.ts';
import type { Installation } from '../../storage/installation.ts';
import { isMarkedNative } from '../../storage/layout.ts';
import type { StateCheck } from './check.ts';

function some(count: string, sessions: readonly Session[]): string {
  const keys = sessions.map((session) => titleOf(session) ?? restOfKey(session.key));
  return `${count} (${listed(keys, 3)})`;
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
    ...(people.length > 1 ? [some(counted(people.length, 'person', 'people'), people)] : []),
    ...(rooms.length > 0 ? [some(counted(rooms.length, 'group or channel', 'groups or channels'), rooms)] : []),
  ];
  if (whose.length === 0 && !hasLeaked) return [];
  const reach =
    whose.length > 0
      ? t`is in the prompts of ${listed(whose)}`
      : t`stays in every prompt when a shared session is split and reset`;
  return [
    {
      code: 'shared-memory',
      severity: hasLeaked ? 'warning' : 'info',
      message: t`${first.name} ${reach}, so what it says of one person can reach another.`,
      fix: t`Take what is private out of it. For memory that stays private, give each person an agent and a workspace of their own, with a binding. "clawscope memory" shows who gets what.`,
      file: first.path,
    },
  ];
}

export const sharedNotes = ({ file, session, count }: SharedNotes): Finding => ({
  code: 'shared-memory',
  severity: 'warning',
  message: t`${file} holds ${counted(count, 'note')} taken while several people shared this session. Its prompt still gets them after a reset.`,
  fix: t`Move those notes out of memory/. Each is marked with the key of its session.`,
  sessionKey: session.key,
  subject: file,
  file,
});

const SESSIONS_VISIBILITY = 'tools.sessions.visibility';
const READING_TOOL = ['sessions_history', 'sessions_*', 'group:sessions', 'group:openclaw', '*'];

const namesIt = (list: unknown): boolean =>
  Array.isArray(list) && list.some((name) => READING_TOOL.includes(fold(`${name}`)));

function withholdsReading(tools: unknown): boolean {
  if (!isRecord(tools)) return false;
  const { allow, alsoAllow, deny, profile } = tools;
  const isNarrowed = profile === 'minimal' || (Array.isArray(allow) && allow.length > 0);
  return namesIt(deny) || (isNarrowed && !namesIt(allow) && !namesIt(alsoAllow));
}

/** `people` is how many have a session of their own with the agent. */
export function openSessionTools(
  { config, profile, paths, detection }: Installation,
  agentId: string,
  people: number,
  hasLeaked: boolean,
): Finding[] {
  const { settings } = config;
  const written = settings.tools?.sessions?.visibility;
  const visibility = written ?? profile.memory.sessionTools;
  const policies = [settings.tools, rosterOf(settings).find(({ id }) => id === agentId)?.tools];
  const isWithheld = detection.owner === 'openclaw' && policies.some(withholdsReading);
  if (people < 2 || isWithheld || visibility === 'self' || visibility === 'tree') return [];
  return [
    {
      code: 'open-session-tools',
      severity: hasLeaked ? 'warning' : 'info',
      message: t`${counted(people, 'person', 'people')} have sessions of their own with agent ${agentId}, but ${SESSIONS_VISIBILITY} is "${visibility}"${written ? '' : t` by default`}, so its session tools can read any of those chats from any other.`,
      fix: t`Set ${SESSIONS_VISIBILITY} to "tree", which leaves a session its own sub-agents.`,
      snippet: configSnippet(SESSIONS_VISIBILITY, 'tree'),
      subject: agentId,
      ...(config.locate(SESSIONS_VISIBILITY) ?? { file: paths.configFile }),
    },
  ];
}

const NOTES_VISIBILITY = 'tools.notes.visibility';

/** Only a note: someone who has written "all" has decided. */
export const openNotes: StateCheck = ({ installation: { config, paths, sessions } }) => {
  if (config.settings.tools?.notes?.visibility !== 'all' || !isMarkedNative(paths.stateDir)) return [];
  const agents = new Set<string>();
  const second = sessions.find(({ key, agentId, row }) => {
    if (row.lastTo === undefined || !['main', 'group'].includes(kindOf(key, row))) return false;
    if (agents.has(agentId)) return true;
    agents.add(agentId);
    return false;
  });
  if (!second) return [];
  return [
    {
      code: 'open-notes',
      severity: 'info',
      message: t`Several chats have sessions of their own with agent ${second.agentId}, but its read tool can open the notes of any from any other.`,
      fix: t`Unless notes are meant to be shared, remove ${NOTES_VISIBILITY} or set it to "self".`,
      snippet: configSnippet(NOTES_VISIBILITY, 'self'),
      ...config.locate(NOTES_VISIBILITY),
    },
  ];
};

export const openGroupCommands: StateCheck = ({ installation: { config, paths, sessions } }) => {
  if (!config.settings.session?.groupAdmins?.includes('*') || !isMarkedNative(paths.stateDir)) return [];
  const group = sessions.find(({ key, row }) => row.lastTo !== undefined && kindOf(key, row) === 'group');
  if (!group) return [];
  return [
    {
      code: 'open-group-commands',
      severity: 'info',
      message: t`Anyone in a group, such as ${group.key}, can reset, compact or stop its session, and change its queue.`,
      fix: t`List who may in ${GROUP_ADMINS}, as channel:id, in place of "*".`,
      snippet: configSnippet(GROUP_ADMINS, []),
      ...config.locate(GROUP_ADMINS),
    },
  ];
};
