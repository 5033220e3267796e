import { t } from '../../model/language.ts';
import { withText } from '../../model/message.ts';
import { grouped, sumOf } from '../../model/numbers.ts';
import { filterReason } from '../../rules/pruning/policy.ts';
import type { Gate } from '../../rules/pruning/round.ts';
import { tokensIn } from '../../rules/pruning/size.ts';
import type { Request } from '../../rules/request/request.ts';
import type { ContextRow } from './rows.ts';

const LEAST_TRIGGER_TOKENS = 50_000;
const TRIGGER_RATIO = 0.3;
const RESULTS_KEPT = 3;
const LEAST_FREED_TOKENS = 12_500;
const FREED_RATIO = 0.05;

export const clearingTrigger = (window: number): number =>
  Math.max(LEAST_TRIGGER_TOKENS, Math.floor(TRIGGER_RATIO * window));

/** A guess at what Anthropic does to a request that asks it to clear old results. The request itself goes whole. */
export function withProviderClearing(
  rows: ContextRow[],
  { policy, model, gates }: Request,
  inputTokens: number,
): { rows: ContextRow[]; gates: Gate[] } {
  const trigger = clearingTrigger(model.window);
  const passed = inputTokens >= trigger;
  const results = rows.filter(({ sent }) => sent?.role === 'toolResult');
  const old = new Set(results.slice(0, -RESULTS_KEPT));
  const clearable = [...old].filter(({ toolName }) => !filterReason(policy, toolName));
  const freed = tokensIn(sumOf(clearable, ({ sizeAfter }) => sizeAfter));
  const least = Math.max(LEAST_FREED_TOKENS, Math.floor(FREED_RATIO * model.window));
  const obstacle = (!passed && t`the context is small enough`) || (freed < least && t`too little would be freed`);
  const estimate = (row: ContextRow): ContextRow => {
    if (row.sent?.role !== 'toolResult') return { ...row, isProtected: false };
    const spared =
      filterReason(policy, row.toolName) ?? (obstacle || (!old.has(row) && t`one of the last ${RESULTS_KEPT} results`));
    if (spared) return { ...row, isProtected: false, reason: row.action === 'kept' ? spared : row.reason };
    const gone = { sent: withText(row.sent, ''), charsAfter: 0, sizeAfter: 0, isProtected: false };
    return { ...row, ...gone, action: 'cleared', step: 'provider', reason: t`likely, by ${model.provider}` };
  };
  const detail = t`${grouped(inputTokens)} tokens ${passed ? '≥' : '<'} ${grouped(trigger)}`;
  return {
    rows: rows.map(estimate),
    gates: [
      ...gates.slice(0, 2).map((gate) => ({ ...gate, passed: true })),
      { name: 'trigger', passed, detail },
      {
        name: 'hard-clear',
        passed: freed >= least,
        detail: t`frees ${grouped(freed)} ${freed >= least ? '≥' : '<'} ${grouped(least)}`,
      },
    ],
  };
}
