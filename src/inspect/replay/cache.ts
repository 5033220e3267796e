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
  length: number;
  hash?: number;
  usedAt: number;
}

/** The provider's cache as one stretch's calls leave it. */
export class PromptCache {
  /** In the order of their last use. */
  private readonly prompts: CachedPrompt[] = [];

  constructor(
    private readonly scale: TokenScale,
    previous: RecordedCall | undefined,
  ) {
    if (previous) this.prompts.push({ model: previous.model, length: -1, hash: 0, usedAt: previous.time });
  }

  /** A request reads the latest living prompt that it begins with, or else the fixed part, and writes the rest. */
  charge(bill: Bill, { time, model }: RecordedCall, outline: Outline, length: number, retention: Retention): void {
    const oldest = time - cacheLifeOf(model, retention);
    let read = 0;
    for (let at = this.prompts.length - 1; at >= 0; at--) {
      const earlier = this.prompts[at];
      if (!earlier || earlier.usedAt <= oldest) break;
      if (earlier.model !== model) continue;
      read = this.scale.overhead;
      if (earlier.length > length || outline.hashes[earlier.length] !== earlier.hash) continue;
      read = tokensOn(this.scale, outline.ends[earlier.length]);
      this.prompts.push({ ...earlier, usedAt: time });
      break;
    }
    this.prompts.push({ model, length, hash: outline.hashes[length], usedAt: time });
    const written = tokensOn(this.scale, outline.ends[length]) - read;
    const dollars = (read * model.prices.cacheRead + written * missPriceOf(model, model.prices, retention)) / 1e6;
    bill.cacheRead += read;
    bill.cacheWrite += written;
    bill.spent += dollars;
    if (model.priceSource !== 'guess') bill.cost = (bill.cost ?? 0) + dollars;
  }
}
