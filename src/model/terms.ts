import { translated } from './language.ts';

/** Values of JSON fields that English screens show as they are. */
export const TERMS: ReadonlySet<string> = new Set(
  [
    'answered, waiting, running, refused, dropped, failed, silent, undelivered, unknown',
    'whole, trimmed, summarised, gone, kept, cleared, cut, merged, added',
    'exact, reconstructed, estimated',
    'main, group, cron, hook, node, other, created, active, dormant, terminated',
    'user, assistant, person, operator, heartbeat, agent, system',
    'session, day, model, channel, source, age, context, key, kind',
    'reset, rewind, compaction, pruning, undo, daily, idle, marked, elsewhere',
    'tool, skill, file, instructions, lower, raise, merge, split, move',
    'allow, deny, done, killed, timeout, deleted, backup',
    'stopped, disconnected, logged out, not set up, not loaded, stalled',
    'live, archives, trajectories, global, peer, gap, scope, link, thread',
  ].flatMap((some) => some.split(', ')),
);

export const termFor = (value: string | null | undefined): string =>
  value && TERMS.has(value) ? translated(value) : `${value}`;
