import type { Row } from '../../model/session.ts';
import type { RowRules } from '../../rules/profiles/engine.ts';
import type { RowPatch } from '../../storage/write/store.ts';

// Which fields of a row end with its transcript, and which go on to the next.

/** What belongs to one transcript, and so does not outlive a reset. Every other field does, known or not. */
const GENERATION_FIELDS = `sessionFile terminatedAt status startedAt endedAt runtimeMs cacheRead cacheWrite
  estimatedCostUsd contextBudgetStatus systemPromptReport compactionCheckpoints memoryFlushAt memoryFlushFailureCount
  memoryFlushCompactionCount cliSessionIds cliSessionBindings claudeCliSessionId mainRestartRecovery`.split(/\s+/);

/** A row without what was true only of the conversation as it stood. */
export const FRESH_GENERATION: RowPatch = {
  ...Object.fromEntries(GENERATION_FIELDS.map((field) => [field, undefined])),
  abortedLastRun: false,
  compactionCount: 0,
  inputTokens: 0,
  outputTokens: 0,
  totalTokens: 0,
  totalTokensFresh: true,
};

/** Where a session is and what the operator chose for it. The header repeats it, for a rebuilt store. */
const CHOSEN_FIELDS = `label chatType deliveryContext spawnedBy sendPolicy queueMode queueDebounceMs queueCap
  queueDrop`.split(/\s+/);

export const chosenFieldsOf = (row: Row): RowPatch =>
  Object.fromEntries(CHOSEN_FIELDS.map((field) => [field, row[field]]));

export function nextGeneration(
  row: Row,
  { key, sessionId, sessionFile }: { key: string; sessionId: string; sessionFile: string },
  { hasClocks, hasOpenClawFields, hasFamily }: RowRules,
  now: number,
): RowPatch {
  const family = row.usageFamilySessionIds ?? (row.sessionId ? [row.sessionId] : []);
  return {
    sessionId,
    ...FRESH_GENERATION,
    ...(hasClocks && { sessionStartedAt: now, lastInteractionAt: now }),
    ...(hasOpenClawFields && { sessionFile, systemSent: false }),
    ...(hasFamily && { usageFamilyKey: key }),
    // OpenClaw's own transcripts name no key, so this list is what ties an archive to its session.
    ...(hasOpenClawFields && { usageFamilySessionIds: [...new Set([...family, sessionId])] }),
  };
}
