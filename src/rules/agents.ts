import type { Settings } from '../config/schema.ts';
import { DEFAULT_AGENT, normaliseId } from './keys.ts';
import type { Profile } from './profiles/profile.ts';

type AgentSettings = NonNullable<NonNullable<Settings['agents']>['list']>[number];
export type Agent = AgentSettings & { id: string };

const rosters = new WeakMap<object, Agent[]>();

export function rosterOf({ agents }: Settings): Agent[] {
  const known = agents && rosters.get(agents);
  if (!agents || known) return known ?? [];
  const entries = Object.entries(agents.entries ?? {}).map(([id, agent]) => ({ ...agent, id }));
  const roster = [...entries, ...(agents.list ?? [])].map((agent) => ({
    ...agent,
    id: normaliseId(agent.id, DEFAULT_AGENT),
  }));
  rosters.set(agents, roster);
  return roster;
}

/** Undefined when ownership is explicit and nothing says which of several agents it is. */
export function defaultAgent(settings: Settings, { routing }: Profile): string | undefined {
  const roster = rosterOf(settings);
  const marked = roster.find((agent) => agent.default)?.id;
  if (routing.roster === 'list') return marked ?? roster[0]?.id ?? DEFAULT_AGENT;
  const only = roster.length === 1 ? roster[0]?.id : undefined;
  if (settings.agents?.ownership !== 'explicit') return marked ?? only ?? DEFAULT_AGENT;
  const system = settings.agents.defaults?.systemAgent?.agentId;
  return system ? normaliseId(system, DEFAULT_AGENT) : only;
}
