import type { Measured } from '../../rules/pruning/round.ts';
import type { TotalLimit } from '../../rules/request/size-guards.ts';

/** A release's limit on the whole request, which cuts the oldest results whether or not pruning is on. */
export class TotalGuard {
  /** A growing context only ever loses more, so each call goes on from where the last one stopped. */
  private next = 0;
  private removed = 0;

  constructor(
    private readonly messages: readonly Measured[],
    private readonly sizeOf: (result: Measured) => number,
  ) {}

  /** How many characters it takes off a request with this much talk and this much in results. */
  cut(limit: TotalLimit | undefined, talk: number, results: number): number {
    if (!limit) return 0;
    const excess = (talk * limit.talkWeight + results * limit.resultWeight - limit.chars) / limit.resultWeight;
    if (limit.leaves === undefined) return Math.max(0, excess);
    for (; this.removed < excess && this.next < this.messages.length; this.next++) {
      const one = this.messages[this.next];
      if (one?.role === 'toolResult') this.removed += Math.max(0, this.sizeOf(one) - limit.leaves);
    }
    return this.removed;
  }
}
