/** Keys that only native state accepts, beyond OpenClaw's. `schema.ts` and `engine-schema.ts` check their values. */
export const NATIVE_KEYS: readonly string[] = [
  'session.pruning',
  'session.dormantAfter',
  'logging.messageBodies',
  'session.sendPolicy.allowedTargets',
  'session.sendPolicy.requirePermission',
  'agents.defaults.compaction.memoryFlush.strategy',
  'agents.defaults.compaction.memoryFlush.module',
];
