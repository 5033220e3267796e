import { sumOf } from '../../model/numbers.ts';
import type { PruningRules } from '../../rules/profiles/pruning.ts';
import type { Policy } from '../../rules/pruning/policy.ts';
import { afterFate, type Fate, type Measured, planRound } from '../../rules/pruning/round.ts';
import { CHARS_PER_TOKEN, tokensIn, weightOf } from '../../rules/pruning/size.ts';
import { TotalGuard } from './guard.ts';
import type { CalledModel, Moment } from './timeline.ts';

/** Anthropic's, as multiples of the input price, for when only that one is known. */
const WRITE_PREMIUM = 1.25;
const READ_DISCOUNT = 0.1;

export interface ScenarioResult {
  /** Null for pruning off. */
  ttl: string | null;
  /** Calls that came when the TTL had run out, how many of them were large enough, and how many were pruned. */
  expired: number;
  overRatio: number;
  rounds: number;
  /** Calls that the release's limit on the whole request cut. */
  guarded: number;
  cacheWrite: number;
  cacheRead: number;
  /** Dollars for those two. Null when no price is known. */
  cost: number | null;
}

/** What all scenarios share: the messages as stored. */
export interface StoredMessages {
  messages: Measured[];
  size: number;
  /** The part of `size` that is not tool results. */
  talk: number;
  /** System prompt and tools, in tokens. */
  overhead: number;
}

type Call = NonNullable<Moment['call']>;

export function cachePrices({ prices }: CalledModel): { write: number; read: number } | undefined {
  const { input = Number.NaN, cacheWrite = input * WRITE_PREMIUM, cacheRead = input * READ_DISCOUNT } = prices;
  return Number.isNaN(cacheWrite + cacheRead) ? undefined : { write: cacheWrite, read: cacheRead };
}

/** One session's calls under one policy, and the provider's cache as they would have left it. */
export class Scenario {
  private view = new Map<Measured, Fate>();
  /** What `view` saves, and a name for it. Requests with the same name share their whole beginning. */
  private saved = 0;
  private viewName = '';
  private guard?: TotalGuard;
  private touchedAt?: number;
  private readonly cached = new Map<string, { tokens: number; usedAt: number }>();
  private readonly lastCallAt = new Map<CalledModel, number>();

  constructor(
    private readonly policy: Policy,
    private readonly rules: PruningRules,
    private readonly outcome: ScenarioResult,
  ) {}

  /** After a compaction or reset, no earlier request starts as the next one will. */
  restart({ messages }: StoredMessages): void {
    this.cached.clear();
    this.show(messages, this.view);
  }

  answer(call: Call, context: StoredMessages): void {
    const pruned = this.isDue(call) && this.runRound(call, context);
    const { messages, size, talk, overhead } = context;
    this.guard ??= new TotalGuard(messages, (one) => this.sizeUnder(one, this.view.get(one)));
    const cut = this.guard.cut(call.route.totalLimit, talk, size - talk - this.saved);
    if (cut > 0) this.outcome.guarded++;
    this.charge(call, `${this.viewName} ${cut}`, overhead + tokensIn(size - this.saved - cut), overhead);
    if (pruned && this.rules.viewLasts === 'request') this.show([], new Map());
    if (pruned || call.endsTurn || this.rules.clock === 'lastReply') this.touchedAt = call.time;
  }

  private isDue({ time, route }: Call): boolean {
    const { enabled, ttlMs } = this.policy;
    return enabled && route.pruner === 'local' && ttlMs > 0 && time - (this.touchedAt ?? Infinity) >= ttlMs;
  }

  private sizeUnder(one: Measured, fate: Fate | undefined): number {
    if (fate === 'cleared') return weightOf(this.policy.hardClear.placeholder, this.rules);
    return (fate && one.trimmedSize) ?? one.size;
  }

  private show(messages: readonly Measured[], view: Map<Measured, Fate>): void {
    this.view = new Map(messages.flatMap((one) => (view.has(one) ? [[one, view.get(one) ?? 'kept']] : [])));
    this.guard = undefined;
    this.saved = sumOf([...this.view], ([one, fate]) => one.size - this.sizeUnder(one, fate));
    // Pruning goes oldest first, so two counts tell one view from another.
    const cleared = [...this.view.values()].filter((fate) => fate === 'cleared').length;
    this.viewName = this.view.size > 0 ? `${cleared}/${this.view.size}` : '';
  }

  private runRound({ route }: Call, { messages, size }: StoredMessages): boolean {
    const { policy, rules, outcome } = this;
    outcome.expired++;
    if (rules.viewLasts !== 'forever') this.show([], new Map());
    if ((size - this.saved) / (route.window * CHARS_PER_TOKEN) < policy.softTrimRatio) return false;
    outcome.overRatio++;
    const { view } = this;
    const current = messages.map((one) => afterFate(one, view.get(one), this.sizeUnder(one, view.get(one))));
    const { fates } = planRound(current, policy, route.window, rules);
    if (fates.size === 0) return false;
    for (const [at, one] of messages.entries()) {
      const fate = fates.get(at);
      if (fate) view.set(one, fate);
    }
    this.show(messages, view);
    outcome.rounds++;
    return true;
  }

  /** A request reads what an earlier one left in the cache, if that still lives and is how it begins, and writes the rest. */
  private charge({ time, route }: Call, beginning: string, tokens: number, overhead: number): void {
    const lives = (usedAt = -Infinity): boolean => time - usedAt < route.cacheLifeMs;
    const name = `${route.name} ${beginning}`;
    const earlier = this.cached.get(name);
    const read = earlier && lives(earlier.usedAt) ? earlier.tokens : lives(this.lastCallAt.get(route)) ? overhead : 0;
    this.cached.set(name, { tokens, usedAt: time });
    this.lastCallAt.set(route, time);
    const [{ outcome }, prices] = [this, cachePrices(route)];
    outcome.cacheRead += read;
    outcome.cacheWrite += tokens - read;
    if (prices) outcome.cost = (outcome.cost ?? 0) + (read * prices.read + (tokens - read) * prices.write) / 1e6;
  }
}
