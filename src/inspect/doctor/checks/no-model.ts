import path from 'node:path';
import { rosterOf } from '../../../rules/agents.ts';
import { modelOf } from '../../../rules/model.ts';
import { wayTo } from '../../../rules/models/endpoint.ts';
import { chosenAgent } from '../../../storage/installation.ts';
import { isMarkedNative } from '../../../storage/layout.ts';
import type { StateCheck } from '../check.ts';

/** OpenClaw has logins of its own, which are not read. */
export const noModel: StateCheck = ({ installation }) => {
  const { config, profile, paths } = installation;
  if (!isMarkedNative(paths.stateDir)) return [];
  const agents = new Set([chosenAgent(installation), ...rosterOf(config.settings).map(({ id }) => id)]);
  const obstacles = [...agents].flatMap((agentId) => {
    const { obstacle } = wayTo(modelOf({ agentId, row: {} }, config, profile), config);
    return obstacle ? { agentId, ...obstacle } : [];
  });
  return obstacles.map(({ agentId, message, hint }) => ({
    code: 'no-model',
    severity: 'warning',
    message: `Agent ${agentId} can answer nobody. ${message}`,
    fix: `${hint}\nA key in ${path.join(paths.stateDir, '.env')} counts for every process.`,
    subject: agentId,
    file: paths.configFile,
  }));
};
