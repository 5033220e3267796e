import type { Settings } from '../config/schema.ts';
import { fold } from '../model/lenient.ts';
import { MEMORY_RULES } from './profiles/memory.ts';

/** A session, as far as permissions care. `ancestors` are the keys that spawned it, the nearest first. */
export interface Party {
  key: string;
  agentId: string;
  ancestors?: readonly string[];
}

const VISIBILITY = 'tools.sessions.visibility';

const isListed = (agentId: string, patterns: readonly string[]): boolean =>
  patterns.map(fold).some((one) => (one.endsWith('*') ? agentId.startsWith(one.slice(0, -1)) : one === agentId));

/** The engine's tools are its own, in whoever's files it runs. */
export const engineVisibility = ({ tools }: Settings): string =>
  tools?.sessions?.visibility ?? MEMORY_RULES.native.sessionTools;

/** Why an agent's session tools may not reach `target`, naming the setting. Undefined when they may. */
export function whyUnreachable(from: Party, target: Party, settings: Settings): string | undefined {
  const isOwnAgent = from.agentId === target.agentId;
  if (isOwnAgent && from.key === target.key) return undefined;
  const visibility = engineVisibility(settings);
  if (visibility === 'self') return `${VISIBILITY} is "self"`;
  if (visibility === 'tree' && !target.ancestors?.includes(from.key)) {
    return `${VISIBILITY} is "tree", and this session did not spawn it`;
  }
  if (isOwnAgent) return undefined;
  const foreign = `it belongs to agent ${target.agentId}, and`;
  if (visibility === 'agent') return `${foreign} ${VISIBILITY} is "agent"`;
  const { enabled, allow = [] } = settings.tools?.agentToAgent ?? {};
  if (!enabled) return `${foreign} tools.agentToAgent.enabled is not set`;
  const unlisted = allow.length > 0 && [from, target].find(({ agentId }) => !isListed(agentId, allow));
  return unlisted ? `${foreign} tools.agentToAgent.allow does not list ${unlisted.agentId}` : undefined;
}
