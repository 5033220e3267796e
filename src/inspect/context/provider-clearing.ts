import { withText } from '../../model/message.ts';
import { grouped } from '../../model/numbers.ts';
import { filterReason } from '../../rules/pruning/policy.ts';
import type { Gate } from '../../rules/pruning/round.ts';
import type { Request } from '../../rules/request/request.ts';
import type { ContextRow } from './rows.ts';

const LEAST_TRIGGER_TOKENS = 50_000;
const TRIGGER_RATIO = 0.3;
const RESULTS_KEPT = 3;

/** A guess at what Anthropic does to a request that asks it to clear old results. The request itself goes whole. */
export function withProviderClearing(
  rows: ContextRow[],
  { policy, model, gates }: Request,
  inputTokens: number,
): { rows: ContextRow[]; gates: Gate[] } {
  const trigger = Math.max(LEAST_TRIGGER_TOKENS, Math.floor(TRIGGER_RATIO * model.window));
  const passed = inputTokens >= trigger;
  const results = rows.filter(({ sent }) => sent?.role === 'toolResult');
  const old = new Set(results.slice(0, -RESULTS_KEPT));
  const estimate = (row: ContextRow): ContextRow => {
    if (row.sent?.role !== 'toolResult') return { ...row, isProtected: false };
    const spared =
      filterReason(policy, row.toolName) ??
      (passed ? !old.has(row) && `one of the last ${RESULTS_KEPT} results` : 'the context is small enough');
    if (spared) return { ...row, isProtected: false, reason: row.action === 'kept' ? spared : row.reason };
    const gone = { sent: withText(row.sent, ''), charsAfter: 0, sizeAfter: 0, isProtected: false };
    return { ...row, ...gone, action: 'cleared', step: 'provider', reason: `likely, by ${model.provider}` };
  };
  const detail = `${grouped(inputTokens)} tokens ${passed ? '≥' : '<'} ${grouped(trigger)}`;
  return {
    rows: rows.map(estimate),
    gates: [...gates.slice(0, 2).map((gate) => ({ ...gate, passed: true })), { name: 'trigger', passed, detail }],
  };
}
