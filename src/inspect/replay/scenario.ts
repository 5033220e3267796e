import { cachesLikeAnthropic, type Retention } from '../../rules/models/cache.ts';
import type { PruningRules } from '../../rules/profiles/pruning.ts';
import { type Bill, emptyBill, PromptCache, type TokenScale } from './cache.ts';
import type { CalledModel, RecordedCall } from './calls.ts';
import type { Outline, Prompt } from './prompts.ts';
import type { PrunedResult, PrunedView, RoundSettings, Rounds } from './rounds.ts';

/** What the model would not have been sent of one tool's results. */
export interface ToolLoss {
  tool: string;
  trimmed: number;
  cleared: number;
  chars: number;
}

/** A policy, and how it has done so far. */
export interface Trial {
  settings: RoundSettings;
  /** Null for pruning off. */
  ttl: string | null;
  ttlMs: number;
  tally: {
    /** Calls that came when the TTL had run out, how many of them were large enough, and how many were pruned. */
    expired: number;
    overRatio: number;
    rounds: number;
    /** Calls after a gap that were sent less, by a round of their own or by one that lasts. */
    shortened: number;
    /** Calls that the release's limit on the whole request cut. */
    guarded: number;
    /** Characters that pruning kept from the model, added up over all calls. */
    withheld: number;
    losses: Map<string, ToolLoss>;
    /** For each cache retention tried. Undefined stands for the configured one. */
    bills: Map<Retention | undefined, Bill>;
  };
}

export function trialOf(
  settings: RoundSettings,
  ttl: string | null,
  ttlMs: number,
  retentions: readonly Retention[] = [],
): Trial {
  const bills = new Map([undefined, ...retentions].map((retention) => [retention, emptyBill()]));
  const tally = {
    expired: 0,
    overRatio: 0,
    rounds: 0,
    shortened: 0,
    guarded: 0,
    withheld: 0,
    losses: new Map(),
    bills,
  };
  return { settings, ttl, ttlMs, tally };
}

/** The retention that a model would have, were `wanted` written into the config. */
export const retentionUnder = (model: CalledModel, wanted: Retention | undefined): Retention =>
  wanted && model.cache.changeAt && cachesLikeAnthropic(model) ? wanted : model.cache.retention;

/** When the rounds of one segment run under one TTL, and for how long their views are sent. */
export class PruningRun {
  private view: PrunedView;
  private readonly touchedAt = new Map<CalledModel | undefined, number>();
  /** The worst that became of each result, by its place in the branch. */
  readonly pruned: PrunedResult[] = [];

  constructor(
    private readonly trial: Trial,
    private readonly rounds: Rounds,
    private readonly rules: PruningRules,
    previous: RecordedCall | undefined,
  ) {
    this.view = rounds.nothingPruned;
    if (previous) this.touchedAt.set(this.clockOf(previous), previous.endedAt);
  }

  hasExpired(call: RecordedCall): boolean {
    const { ttlMs } = this.trial;
    return ttlMs > 0 && call.time - (this.touchedAt.get(this.clockOf(call)) ?? Infinity) >= ttlMs;
  }

  /** What the call is sent. */
  send(prompt: Prompt, isDue: boolean): Outline {
    const [{ call }, { rules, rounds }] = [prompt, this];
    const isLocal = call.model.pruner === 'local';
    const hasPruned = isDue && isLocal && this.runRound(prompt);
    const outline = isLocal || rules.viewLasts === 'forever' ? rounds.outline(prompt, this.view) : prompt.request;
    if (rules.viewLasts === 'request') this.view = rounds.nothingPruned;
    if (call.endsTurn || rules.clock === 'lastReply') this.touchedAt.set(this.clockOf(call), call.endedAt);
    else if (hasPruned || rules.restartsInTurn) this.touchedAt.set(this.clockOf(call), call.time);
    return outline;
  }

  private clockOf({ model }: RecordedCall): CalledModel | undefined {
    return this.rules.clock === 'modelMarker' ? model : undefined;
  }

  private runRound(prompt: Prompt): boolean {
    const { tally } = this.trial;
    if (this.rules.viewLasts !== 'forever') this.view = this.rounds.nothingPruned;
    const { isOverRatio, view } = this.rounds.play(prompt, this.view);
    tally.expired++;
    if (isOverRatio) tally.overRatio++;
    if (!view) return false;
    tally.rounds++;
    this.view = view;
    for (const index of view.added) {
      const result = view.results[index];
      if (result && result.lost > (this.pruned[index]?.lost ?? 0)) this.pruned[index] = result;
    }
    return true;
  }
}

/** One segment's calls under one policy, added to its tally. */
export class Scenario {
  private readonly ledgers: { retention?: Retention; bill: Bill; cache: PromptCache }[];

  constructor(
    private readonly trial: Trial,
    private readonly run: PruningRun,
    scale: TokenScale,
    previous: RecordedCall | undefined,
  ) {
    this.ledgers = [...trial.tally.bills].map(([retention, bill]) => {
      return { retention, bill, cache: new PromptCache(scale, previous) };
    });
  }

  answer(prompt: Prompt): void {
    const [{ call, request, length }, { tally }] = [prompt, this.trial];
    const isDue = this.run.hasExpired(call);
    const outline = this.run.send(prompt, isDue);
    if (request.isCutAsWhole) tally.guarded++;
    const withheld = Math.max(0, (request.ends[length] ?? 0) - (outline.ends[length] ?? 0));
    tally.withheld += withheld;
    if (isDue && withheld > 0) tally.shortened++;
    for (const { retention, bill, cache } of this.ledgers) {
      cache.charge(bill, call, outline, length, retentionUnder(call.model, retention));
    }
  }

  finish(): void {
    const { losses } = this.trial.tally;
    for (const { tool, fate, lost } of this.run.pruned.filter(Boolean)) {
      const loss = losses.get(tool) ?? { tool, trimmed: 0, cleared: 0, chars: 0 };
      losses.set(tool, loss);
      loss[fate === 'cleared' ? 'cleared' : 'trimmed']++;
      loss.chars += lost;
    }
  }
}
