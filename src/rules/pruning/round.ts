import { t } from '../../model/language.ts';
import type { Message } from '../../model/message.ts';
import { counted, grouped, percent, sumOf } from '../../model/numbers.ts';
import type { PruningRules } from '../profiles/pruning.ts';
import { filterReason, type Policy } from './policy.ts';
import { CHARS_PER_TOKEN, pruningSize, weightOf } from './size.ts';
import { hasImage, softTrimmed } from './trim.ts';

export interface Gate {
  name: 'mode' | 'provider' | 'ttl' | 'trigger' | 'candidates' | 'soft-trim' | 'hard-clear';
  passed: boolean;
  detail: string;
}

/** All that a round needs to know of a message, so that a replay need not keep its text. */
export interface Measured {
  role: string;
  size: number;
  /** Its size after a soft trim, if that would change it. */
  trimmedSize?: number;
  /** Why this result is never pruned, wherever it stands. */
  spared?: string;
}

export type PruneFate = 'kept' | 'trimmed' | 'cleared';

export interface Round {
  gates: Gate[];
  /** By position. A message that is not here is kept. */
  fates: Map<number, Exclude<PruneFate, 'kept'>>;
  /** Results from `from` up to, but without, `to` may be pruned. */
  reach: { from: number; to: number };
  /** The share of the window that the messages fill before it, and how much of their size it takes. */
  fill: number;
  saved: number;
}

export function measure(message: Message, policy: Policy, rules: PruningRules, uncut: Message = message): Measured {
  const [{ role }, size] = [message, pruningSize(message, rules)];
  if (role !== 'toolResult') return { role, size };
  const keepsImage = !rules.prunesImageResults && hasImage(message);
  const spared = filterReason(policy, message.toolName) ?? (keepsImage ? t`holds an image` : undefined);
  if (spared) return { role, size, spared };
  const trimmed = softTrimmed(uncut, policy, rules);
  return { role, size, trimmedSize: trimmed === undefined ? undefined : weightOf(trimmed, rules) };
}

/** A result as a later round finds it: trimmed, it can still be cleared, and cleared, it is done with. */
export function afterFate(one: Measured, fate: PruneFate | undefined, size: number): Measured {
  if (fate === 'cleared') return { role: one.role, size, spared: t`already cleared` };
  return fate === 'trimmed' ? { role: one.role, size, spared: one.spared } : one;
}

function reachOf(messages: readonly Measured[], { keepLastAssistants }: Policy): Round['reach'] {
  const firstUser = messages.findIndex(({ role }) => role === 'user');
  let to = messages.length;
  for (let seen = 0; seen < keepLastAssistants && to > 0; ) if (messages[--to]?.role === 'assistant') seen++;
  return { from: firstUser < 0 ? messages.length : firstUser, to };
}

const compared = (ratio: number, threshold: number): string => {
  const [actual, wanted] = [percent(ratio), percent(threshold)];
  const finer = (value: number): string => `${(Math.floor(value * 1000 + 1e-9) / 10).toFixed(1)}%`;
  const [left, right] = actual === wanted ? [finer(ratio), finer(threshold)] : [actual, wanted];
  return `${left} ${ratio >= threshold ? '≥' : '<'} ${right}`;
};

/** One round of pruning, given that its time has come: first trim long results, then clear the oldest. */
export function planRound(
  messages: readonly Measured[],
  policy: Policy,
  window: number,
  rules: PruningRules,
  unstoredChars = 0,
): Round {
  const reach = reachOf(messages, policy);
  const candidates: { at: number; message: Measured }[] = [];
  for (let at = reach.from; at < reach.to; at++) {
    const message = messages[at];
    if (message?.role === 'toolResult' && !message.spared) candidates.push({ at, message });
  }
  const fates: Round['fates'] = new Map();
  const gates: Gate[] = [];
  const size = unstoredChars + sumOf(messages, (message) => message.size);
  let total = size;
  const gate = (name: Gate['name'], passed: boolean, detail: string): Round => {
    gates.push({ name, passed, detail });
    return { gates, fates, reach, fill: size / (window * CHARS_PER_TOKEN), saved: size - total };
  };
  const ratio = (): number => total / (window * CHARS_PER_TOKEN);

  gate('candidates', candidates.length > 0, t`${counted(candidates.length, 'old tool result')} that may be cut`);
  const atStart = compared(ratio(), policy.softTrimRatio);
  if (ratio() < policy.softTrimRatio) return gate('soft-trim', false, t`${atStart} of the window`);
  for (const { at, message } of candidates) {
    if (message.trimmedSize === undefined) continue;
    fates.set(at, 'trimmed');
    total += message.trimmedSize - message.size;
  }
  gate('soft-trim', true, t`${atStart}: trim ${fates.size}`);

  const afterTrim = compared(ratio(), policy.hardClearRatio);
  const prunable = sumOf(candidates, ({ message }) => message.trimmedSize ?? message.size);
  const obstacle =
    (!policy.hardClear.enabled && t`hard clear is off`) ||
    (ratio() < policy.hardClearRatio && t`then ${afterTrim}: clear none`) ||
    (prunable < policy.minPrunableToolChars &&
      t`${grouped(prunable)} prunable chars < ${grouped(policy.minPrunableToolChars)}: clear none`);
  if (obstacle) return gate('hard-clear', false, obstacle);
  const placeholderSize = weightOf(policy.hardClear.placeholder, rules);
  let cleared = 0;
  for (const { at, message } of candidates) {
    if (ratio() < policy.hardClearRatio) break;
    fates.set(at, 'cleared');
    total += placeholderSize - (message.trimmedSize ?? message.size);
    cleared++;
  }
  return gate('hard-clear', true, t`then ${afterTrim}: clear ${cleared}`);
}
