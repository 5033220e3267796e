/** Keys that only native state accepts, beyond OpenClaw's. `schema.ts` and `engine-schema.ts` check their values. */
export const NATIVE_KEYS: readonly string[] = [
  'session.pruning',
  'session.dormantAfter',
  'session.groupAdmins',
  'session.language',
  'session.sendPolicy.permissionTimeout',
  'agents.defaults.subagents.maxTasksPerMessage',
  'tools.notes',
  'logging.messageBodies',
  'session.sendPolicy.allowedTargets',
  'session.sendPolicy.requirePermission',
  'agents.defaults.compaction.memoryFlush.strategy',
  'agents.defaults.compaction.memoryFlush.module',
];
