import { configSnippet } from '../../../config/spellings.ts';
import { kindOf } from '../../../rules/keys.ts';
import { isMarkedNative } from '../../../storage/layout.ts';
import type { StateCheck } from '../check.ts';

const SETTING = 'tools.notes.visibility';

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
      message: `Several chats have sessions of their own with agent ${second.agentId}, but its read tool can open the notes of any from any other.`,
      fix: `Unless notes are meant to be shared, remove ${SETTING} or set it to "self".`,
      snippet: configSnippet(SETTING, 'self'),
      ...config.locate(SETTING),
    },
  ];
};
