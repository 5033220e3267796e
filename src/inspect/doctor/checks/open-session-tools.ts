import { configSnippet } from '../../../config/spellings.ts';
import type { Finding } from '../../../model/finding.ts';
import { fold, isRecord } from '../../../model/lenient.ts';
import { counted } from '../../../model/numbers.ts';
import { rosterOf } from '../../../rules/agents.ts';
import type { Installation } from '../../../storage/installation.ts';

const SETTING = 'tools.sessions.visibility';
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
      message: `${counted(people, 'person', 'people')} have sessions of their own with agent ${agentId}, but ${SETTING} is "${visibility}"${written ? '' : ' by default'}, so its session tools can read any of those chats from any other.`,
      fix: `Set ${SETTING} to "tree", which leaves a session its own sub-agents.`,
      snippet: configSnippet(SETTING, 'tree'),
      subject: agentId,
      ...(config.locate(SETTING) ?? { file: paths.configFile }),
    },
  ];
}
