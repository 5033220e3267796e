import type { Settings } from '../config/schema.ts';
import { fold } from '../model/lenient.ts';
import type { Row, SessionKind } from '../model/session.ts';
import type { Profile } from './profiles/profile.ts';

export const DEFAULT_AGENT = 'main';

const AGENT_PREFIX = /^agent:([^:]+):/i;

/** Agent and account ids as OpenClaw stores them. The result is always safe as a file name. */
export function normaliseId(id: string | undefined, fallback: string): string {
  const folded = fold(id);
  if (/^[a-z0-9][a-z0-9_-]{0,63}$/.test(folded)) return folded;
  const dashed = folded.replace(/[^a-z0-9_-]+/g, '-');
  return dashed.replace(/^-+|-+$/g, '').slice(0, 64) || fallback;
}

export const agentOfKey = (key: string): string | undefined => AGENT_PREFIX.exec(key)?.[1];

/** The key without `agent:<id>:`. */
export const restOfKey = (key: string): string => key.replace(AGENT_PREFIX, '');

export function mainKey(agentId: string, settings: Settings, { routing }: Profile): string {
  if (settings.session?.scope === 'global' && routing.globalScope !== 'nothing') return 'global';
  return `agent:${agentId}:${(routing.honoursMainKey && fold(settings.session?.mainKey)) || 'main'}`;
}

const ROOM = /^(?:[^:]+:)?(?:group|channel):/;
const DIRECT = /^(?:[^:]+:){0,2}(?:direct|dm):/;

/** Direct chats are `main`. Subagents and keys that someone made up are `other`. */
export function kindOf(key: string, row: Row = {}): SessionKind {
  const rest = fold(restOfKey(key));
  if (rest === 'main' || rest === 'global') return 'main';
  if (rest.startsWith('subagent:') || rest.startsWith('acp:')) return 'other';
  if (rest.startsWith('cron:')) return 'cron';
  if (rest.startsWith('hook:')) return 'hook';
  if (rest.startsWith('node-') || rest.startsWith('node:')) return 'node';
  if (ROOM.test(rest) || row.chatType === 'group' || row.chatType === 'channel') return 'group';
  return DIRECT.test(rest) || row.chatType === 'direct' ? 'main' : 'other';
}

/** The channel that a key names, as in `telegram:direct:1` or `slack:work:direct:u1`. */
export function channelOfKey(key: string): string | undefined {
  const shape = /^(?!(?:direct|dm|group|channel|cron|hook):)([^:]+):(?:[^:]+:)?(?:direct|dm|group|channel):./;
  return shape.exec(fold(restOfKey(key)))?.[1];
}

/** Whom the key of a direct chat names: a peer's id or a link's name, in lower case and without a thread. */
export const peerOfKey = (key: string): string | undefined =>
  /^(?:[^:]+:){0,2}?(?:direct|dm):(.+?)(?::thread:.*)?$/.exec(fold(restOfKey(key)))?.[1];

const CRON_RUN = /^((?:agent:[^:]+:)?cron:[^:]+):run:[^:]+$/;

/** A cron run is listed as its job. Any other session is listed as itself. */
export const listedKey = (key: string): string => (key.includes(':run:') && CRON_RUN.exec(key)?.[1]) || key;

/** The id of a person or a room that a key ends with, whatever a plugin puts in front. A thread's is nobody's. */
export const closingIdOf = (key: string): string | undefined =>
  /:(?:thread|topic|cron|subagent|hook|run):/.test(key) ? undefined : /:((?=[^:]*\d)[^:]{5,})$/.exec(key)?.[1];
