import path from 'node:path';
import { userStateDirectory } from '../../config/platform.ts';
import { Refusal } from '../../model/errors.ts';
import { isInside } from '../../model/paths.ts';
import { rosterOf } from '../../rules/agents.ts';
import { DEFAULT_AGENT } from '../../rules/keys.ts';
import { isInWorkspace, NOTES_DIRECTORY, workspaceOf } from '../../storage/workspace.ts';
import type { SessionFiles } from '../sessions/session-files.ts';

/** A workspace that is set to one of these opens nothing. */
const STATE_FOLDERS = ['agents', 'clawscope-inbox', 'credentials', 'devices', 'identity', 'logs', 'set-aside', 'state'];

/** Refuses the files that hold secrets or other people's chats, wherever the workspace is and however they are named. */
export function assertOpenToModel({ workspace, installation, store }: SessionFiles, name: string): void {
  const { paths, configFiles, sources, options, config } = installation;
  const file = path.resolve(workspace, name);
  const ownNotes = path.join(workspace, NOTES_DIRECTORY);
  const agents = new Set([
    DEFAULT_AGENT,
    ...rosterOf(config.settings).map(({ id }) => id),
    ...sources.map(({ agentId }) => agentId),
  ]);
  const othersNotes = [...agents]
    .map((agentId) => path.join(workspaceOf(installation, agentId), NOTES_DIRECTORY))
    .filter((notes) => !isInside(ownNotes, notes));
  // The usual workspace lies in the state directory, and is open all the same.
  const holdsWorkspace = (place: string): boolean => isInside(place, workspace) && !isInside(workspace, place);
  const stores = [store, ...sources.map(({ location }) => location)].map((one) => path.dirname(one));
  const closed = [
    ...[paths.stateDir, ...stores].filter((place) => !(holdsWorkspace(place) && isInside(workspace, file))),
    ...STATE_FOLDERS.map((folder) => path.join(paths.stateDir, folder)),
    ...[paths.configFile, ...configFiles, userStateDirectory(options.env, paths.home), ...othersNotes],
  ];
  if (isInWorkspace(workspace, file) && closed.some((place) => isInside(place, file)))
    throw new Refusal('closed-file', `${name} is part of the bot's own state.`, 'No tool opens that.');
}
