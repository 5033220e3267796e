import { configSnippet } from '../../../config/spellings.ts';
import { GROUP_ADMINS } from '../../../rules/group-admins.ts';
import { kindOf } from '../../../rules/keys.ts';
import { isMarkedNative } from '../../../storage/layout.ts';
import type { StateCheck } from '../check.ts';

export const openGroupCommands: StateCheck = ({ installation: { config, paths, sessions } }) => {
  if (!config.settings.session?.groupAdmins?.includes('*') || !isMarkedNative(paths.stateDir)) return [];
  const group = sessions.find(({ key, row }) => row.lastTo !== undefined && kindOf(key, row) === 'group');
  if (!group) return [];
  return [
    {
      code: 'open-group-commands',
      severity: 'info',
      message: `Anyone in a group, such as ${group.key}, can reset, compact or stop its session, and change its queue.`,
      fix: `List who may in ${GROUP_ADMINS}, as channel:id, in place of "*".`,
      snippet: configSnippet(GROUP_ADMINS, []),
      ...config.locate(GROUP_ADMINS),
    },
  ];
};
