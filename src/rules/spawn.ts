import { fold } from '../model/lenient.ts';
import type { SessionKind } from '../model/session.ts';
import type { Profile } from './profiles/profile.ts';

export const SPAWN_KINDS = ['main', 'group', 'cron', 'hook', 'node'] as const satisfies SessionKind[];
export type SpawnKind = (typeof SPAWN_KINDS)[number];

/** The key of a cron job, hook or node, or of a spawned session. Spawned chats are on the channel `local`. */
export function spawnKey(agentId: string, kind: SpawnKind, name: string, { routing }: Profile): string {
  const prefix = {
    main: `local:${routing.directWord}:`,
    group: 'local:group:',
    cron: 'cron:',
    hook: 'hook:',
    node: 'node-',
  };
  return `agent:${agentId}:${prefix[kind]}${fold(name).replace(/[\s:]+/g, '-')}`;
}
