import type { Entry } from '../../model/entry.ts';
import { promptTokens } from '../../model/message.ts';
import { sumOf } from '../../model/numbers.ts';
import { missPriceOf, type Retention } from '../../rules/models/cache.ts';
import type { PruningRules } from '../../rules/profiles/pruning.ts';
import { CHARS_PER_TOKEN, contentSize } from '../../rules/pruning/size.ts';
import { emptyBill, PromptCache, type TokenScale, tokensOn } from './cache.ts';
import type { RecordedCall, RecordedCalls } from './calls.ts';
import type { Prompt } from './prompts.ts';
import type { PruningRun } from './scenario.ts';

/** The replay of the policy that was in force, beside what the same calls recorded. Both are dollars for prompts. */
export interface ReplayCheck {
  predicted: number;
  recorded: number;
  /** `predicted / recorded - 1`. Null when no call reported its usage. */
  error: number | null;
  /** The errors of all stretches added up without their signs, so that none can hide another. */
  doubt: number;
  /** Calls that reported their usage. */
  calls: number;
}

/** No tokenizer is far from these. Past them, the difference is left to show as an error. */
const CHARS_PER_TOKEN_RANGE = [2.5, 5.5] as const;
const TELLING_GROWTH_CHARS = 2000;

/** Inside a turn a prompt grows by what was stored meanwhile, which shows how this model counts this kind of text. */
export function tokensPerChar({ branch, calls }: RecordedCalls, rules: PruningRules): number {
  const sizeOf = ({ message }: Entry): number => (message ? contentSize(message, rules) : 0);
  const rates = calls.flatMap((call, at) => {
    const before = calls[at - 1];
    if (!before?.usage || !call.usage || before.endsTurn || before.model !== call.model) return [];
    const chars = sumOf(branch.slice(before.index, call.index), sizeOf);
    const rate = chars / (promptTokens(call.usage) - promptTokens(before.usage));
    // A rate out of range is a result that was cut, or a round of pruning.
    const isTelling = chars >= TELLING_GROWTH_CHARS && rate >= CHARS_PER_TOKEN_RANGE[0];
    return isTelling && rate <= CHARS_PER_TOKEN_RANGE[1] ? rate : [];
  });
  return 1 / (rates.sort((a, b) => a - b)[rates.length >> 1] ?? CHARS_PER_TOKEN);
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

/** One stretch under the policy that was in force. It goes first, since it finds the fixed part of the prompts. */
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
