import { t } from '../../model/language.ts';
import { type Message, textOf } from '../../model/message.ts';
import { policyOf } from '../../rules/pruning/policy.ts';
import { type Circumstances, prune } from '../../rules/pruning/prune.ts';
import type { Gate, PruneFate } from '../../rules/pruning/round.ts';
import { contentSize, PLAIN } from '../../rules/pruning/size.ts';
import type { Installation } from '../../storage/installation.ts';
import { ignoredSettings } from './what-if.ts';

interface PrunedMessage {
  role: string;
  toolName?: string;
  action: PruneFate;
  reason?: string;
  charsBefore: number;
  charsAfter: number;
  /** Given when it changed. */
  text?: string;
}

export interface Pruned {
  gates: Gate[];
  messages: PrunedMessage[];
  notes: string[];
}

/** The pruning rule without the other steps of a request, for a provider that counts as eligible. */
export function pruneAlone(
  { config, profile }: Installation,
  stored: readonly Message[],
  given: Pick<Circumstances, 'window' | 'idleMs'>,
): Pruned {
  const [policy, rules] = [policyOf(config, profile), profile.pruning];
  const { gates, verdicts } = prune(stored, { ...given, policy, rules, pruner: 'local', provider: t`any provider` });
  const messages = verdicts.map(({ fate, reason, message }, at) => ({
    role: message.role,
    toolName: message.toolName,
    action: fate,
    reason,
    charsBefore: contentSize(stored[at] ?? message, PLAIN),
    charsAfter: contentSize(message, PLAIN),
    text: fate === 'kept' ? undefined : textOf(message.content),
  }));
  return { gates, messages, notes: ignoredSettings(config) };
}
