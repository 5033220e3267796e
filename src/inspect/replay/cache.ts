import { cacheLifeOf, missPriceOf, type Retention } from '../../rules/models/cache.ts';
import type { CalledModel, RecordedCall } from './calls.ts';
import type { Outline } from './prompts.ts';

/** What prompts cost. Output is the same under every policy, and is left out. */
export interface Bill {
  /** Tokens that were not read from the cache, and those that were. */
  cacheWrite: number;
  cacheRead: number;
  /** Dollars for the calls that have a price. Null when none has. */
  cost: number | null;
  /** The same for all calls, at a guessed price where there is none. Shares are taken of this. */
  spent: number;
}

export const emptyBill = (): Bill => ({ cacheWrite: 0, cacheRead: 0, cost: null, spent: 0 });

/** From the weighted characters of a request's messages to the tokens of its whole prompt. */
export interface TokenScale {
  perChar: number;
  /** System prompt and tools. */
  overhead: number;
}

export const tokensOn = ({ perChar, overhead }: TokenScale, chars = 0): number => overhead + Math.ceil(chars * perChar);

interface CachedPrompt {
  model: CalledModel;
  /** Where it ends, in characters. Parts that are not sent have no size, so a count of parts would not do. */
  end: number;
  hash: number;
  usedAt: number;
}

/** Undefined unless one of the first `length` parts ends there. */
function hashAt({ ends, hashes }: Outline, end: number, length: number): number | undefined {
  let at = 0;
  for (let most = length; at < most; ) {
    const middle = (at + most + 1) >> 1;
    if ((ends[middle] ?? Infinity) <= end) at = middle;
    else most = middle - 1;
  }
  return ends[at] === end ? hashes[at] : undefined;
}

/** The provider's cache as one segment's calls leave it. */
export class PromptCache {
  /** In the order of their last use. */
  private readonly prompts: CachedPrompt[] = [];

  constructor(
    private readonly scale: TokenScale,
    previous: RecordedCall | undefined,
  ) {
    if (previous) this.prompts.push({ model: previous.model, end: -1, hash: 0, usedAt: previous.time });
  }

  /** A request reads the latest living prompt that it begins with, or else the fixed part, and writes the rest. */
  charge(
    bill: Bill,
    { time, model, usage }: RecordedCall,
    outline: Outline,
    length: number,
    retention: Retention,
  ): void {
    const life = model.isUncached ? 0 : cacheLifeOf(model, retention);
    const oldest = time - life;
    // Other sessions may have kept the fixed part cached, under any policy. Only the record can tell.
    let read = life > 0 ? Math.min(usage?.cacheRead ?? 0, this.scale.overhead) : 0;
    for (let at = this.prompts.length - 1; at >= 0; at--) {
      const earlier = this.prompts[at];
      if (!earlier || earlier.usedAt <= oldest) break;
      if (earlier.model !== model) continue;
      read = this.scale.overhead;
      if (hashAt(outline, earlier.end, length) !== earlier.hash) continue;
      read = tokensOn(this.scale, earlier.end);
      this.prompts.push({ ...earlier, usedAt: time });
      break;
    }
    this.prompts.push({ model, end: outline.ends[length] ?? 0, hash: outline.hashes[length] ?? 0, usedAt: time });
    const written = tokensOn(this.scale, outline.ends[length]) - read;
    const dollars = (read * model.prices.cacheRead + written * missPriceOf(model, model.prices, retention)) / 1e6;
    bill.cacheRead += read;
    bill.cacheWrite += written;
    bill.spent += dollars;
    if (model.priceSource !== 'guess') bill.cost = (bill.cost ?? 0) + dollars;
  }
}
