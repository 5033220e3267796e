import type { ProfileName } from '../../model/release.ts';
import { ENGINE_RULES, type EngineRules } from './engine.ts';
import { MEMORY_RULES, type MemoryRules } from './memory.ts';
import { PRUNING_RULES, type PruningRules } from './pruning.ts';
import { REQUEST_STEPS, type RequestRules, requestRulesOf, type StepName } from './request.ts';
import { SENDER_RULES, type SenderRules } from './senders.ts';
import { SESSION_RULES, type SessionRules } from './sessions.ts';

/** How one release behaves. Only this file reads the tables beside it; all other code asks a profile. */
export interface Profile extends SessionRules {
  name: ProfileName;
  engine: EngineRules;
  memory: MemoryRules;
  pruning: PruningRules;
  request: RequestRules;
  senders: SenderRules;
  /** From transcript to request, in order. */
  steps: readonly StepName[];
}

/** `release` is the exact one, where that is known. */
export const profileNamed = (name: ProfileName, release?: string): Profile => ({
  name,
  ...SESSION_RULES[name],
  engine: ENGINE_RULES[name],
  memory: MEMORY_RULES[name],
  pruning: PRUNING_RULES[name],
  request: requestRulesOf(name, release),
  senders: SENDER_RULES[name],
  steps: REQUEST_STEPS[name],
});
