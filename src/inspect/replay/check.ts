import { promptTokens } from '../../model/message.ts';
import { missPriceOf, type Retention } from '../../rules/models/cache.ts';
import type { PruningRules } from '../../rules/profiles/pruning.ts';
import { emptyBill, PromptCache, type TokenScale, tokensOn } from './cache.ts';
import type { RecordedCall } from './calls.ts';
import type { Prompt } from './prompts.ts';
import type { PruningRun } from './scenario.ts';

/** The replay of the policy that was in force, beside what the same calls recorded. Both are dollars for prompts. */
export interface ReplayCheck {
  predicted: number;
  recorded: number;
  /** `predicted / recorded - 1`. Null when no call reported its usage. */
  error: number | null;
  /** The errors of all segments added up without their signs, so that none can hide another. */
  doubt: number;
  /** Calls that reported their usage. */
  calls: number;
}

/** The config may have changed since, so a call's own record of an hour's retention counts first. */
function retentionAt({ usage, model }: RecordedCall): Retention {
  const hourTokens = usage?.cacheWrite1h;
  if (typeof hourTokens !== 'number' || !usage?.cacheWrite) return model.cache.retention;
  return hourTokens > 0 ? 'long' : 'short';
}

function recordedCost(call: RecordedCall): number {
  const { input = 0, cacheRead = 0, cacheWrite = 0 } = call.usage ?? {};
  const { prices } = call.model;
  const writePrice = missPriceOf(call.model, prices, retentionAt(call) === 'long' ? 'long' : 'short');
  return (input * prices.input + cacheRead * prices.cacheRead + cacheWrite * writePrice) / 1e6;
}

/** One segment under the policy that was in force. It goes first, since it finds the fixed part of the prompts. */
export class CheckedRun {
  private readonly cache: PromptCache;
  private readonly bill = emptyBill();
  private recorded = 0;
  private calls = 0;

  constructor(
    private readonly run: PruningRun,
    private readonly rules: PruningRules,
    private readonly scale: TokenScale,
    previous: RecordedCall | undefined,
  ) {
    this.cache = new PromptCache(scale, previous);
  }

  answer(prompt: Prompt): void {
    const { call, length } = prompt;
    // The transcript shows when pruning was on. Where views are stored for good, it even shows each round.
    const isDue = this.rules.viewLasts === 'forever' ? call.hadRound : call.wasPruningOn && this.run.hasExpired(call);
    const outline = this.run.send(prompt, isDue);
    if (call.usage && this.calls++ === 0) {
      this.scale.overhead = Math.max(0, promptTokens(call.usage) - tokensOn(this.scale, outline.ends[length]));
    }
    this.cache.charge(call.usage ? this.bill : emptyBill(), call, outline, length, retentionAt(call));
    this.recorded += recordedCost(call);
  }

  addTo(check: ReplayCheck): void {
    check.predicted += this.bill.spent;
    check.recorded += this.recorded;
    check.doubt += Math.abs(this.bill.spent - this.recorded);
    check.calls += this.calls;
    check.error = check.recorded > 0 ? check.predicted / check.recorded - 1 : null;
  }
}
