import { configSnippet } from '../../../config/spellings.ts';
import { kindOf } from '../../../rules/keys.ts';
import { isMarkedNative } from '../../../storage/layout.ts';
import type { StateCheck } from '../check.ts';

const SETTING = 'tools.notes.visibility';

/** Someone who has written "all" has decided. */
export const openNotes: StateCheck = ({ installation: { config, paths, sessions } }) => {
  if (config.settings.tools?.notes?.visibility || !isMarkedNative(paths.stateDir)) return [];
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
      severity: 'warning',
      message: `Several chats have sessions of their own with agent ${second.agentId}, but its read tool can open the notes of any from any other.`,
      fix: `Set ${SETTING} to "self". "all" says that notes are meant to be shared.`,
      snippet: configSnippet(SETTING, 'self'),
      file: paths.configFile,
    },
  ];
};
