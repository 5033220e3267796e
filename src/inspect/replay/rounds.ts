import type { Config } from '../../config/config.ts';
import type { Message } from '../../model/message.ts';
import type { PruningRules } from '../../rules/profiles/pruning.ts';
import { filterReason, type Policy } from '../../rules/pruning/policy.ts';
import { afterFate, type Measured, measure, type PruneFate, planRound } from '../../rules/pruning/round.ts';
import { weightOf } from '../../rules/pruning/size.ts';
import { type BuiltRequest, type Outline, outlineOf, type Prompt, type Prompts } from './prompts.ts';

/** What a round does once it is due. Policies that differ only in their TTL share one. */
export interface RoundSettings {
  policy: Policy;
  /** A config that has this policy. */
  config: Config;
}

export interface PrunedResult {
  fate: PruneFate;
  size: number;
  tool: string;
  /** Characters that the model no longer gets. */
  lost: number;
}

/** The results that are sent pruned, by their place in the branch. It never changes, so policies can share one. */
export interface PrunedView {
  results: ReadonlyMap<number, PrunedResult>;
  drawn?: { request: BuiltRequest; outline: Outline };
  next?: { prompt: Prompt; round: PlayedRound };
}

interface PlayedRound {
  isOverRatio: boolean;
  /** Undefined when it changed nothing. */
  view?: PrunedView;
}

/** Measuring reads a result's text, so it is done once for all policies that trim alike. */
export class Measures {
  private readonly byTrim = new Map<string, WeakMap<Message, Measured>>();

  constructor(private readonly rules: PruningRules) {}

  under(policy: Policy): (message: Message) => Measured {
    const key = JSON.stringify(policy.softTrim);
    const known = this.byTrim.get(key) ?? new WeakMap<Message, Measured>();
    this.byTrim.set(key, known);
    const unfiltered = { ...policy, tools: { allow: [], deny: [] } };
    return (message) => {
      const one = known.get(message) ?? measure(message, unfiltered, this.rules);
      known.set(message, one);
      const spared = one.role === 'toolResult' && filterReason(policy, message.toolName);
      return spared ? { role: one.role, size: one.size, spared } : one;
    };
  }
}

/** Plays `planRound`, the preview's own, on the prompts of one segment. */
export class Rounds {
  readonly nothingPruned: PrunedView = { results: new Map() };
  private readonly measureOne: (message: Message) => Measured;
  private measured?: { request: BuiltRequest; parts: (Measured | undefined)[] };

  constructor(
    private readonly settings: RoundSettings,
    private readonly rules: PruningRules,
    private readonly prompts: Prompts,
    measures: Measures,
  ) {
    this.measureOne = measures.under(settings.policy);
  }

  play(prompt: Prompt, view: PrunedView): PlayedRound {
    if (view.next?.prompt !== prompt) view.next = { prompt, round: this.plan(prompt, view) };
    return view.next.round;
  }

  /** What is sent under a view. */
  outline({ request }: Prompt, view: PrunedView): Outline {
    if (view.results.size === 0) return request;
    if (view.drawn?.request !== request) {
      const outline = outlineOf(request.parts, ({ index, size, hasLostImage }) =>
        hasLostImage ? size : Math.min(size, view.results.get(index)?.size ?? size),
      );
      view.drawn = { request, outline };
    }
    return view.drawn.outline;
  }

  private plan({ call, request, length }: Prompt, earlier: PrunedView): PlayedRound {
    const { policy } = this.settings;
    if (this.measured?.request !== request) {
      const parts = request.parts.map(({ beforePruning }) => beforePruning && this.measureOne(beforePruning));
      this.measured = { request, parts };
    }
    const [messages, places]: [Measured[], number[]] = [[], []];
    for (let at = 0; at < length; at++) {
      const one = this.measured.parts[at];
      if (!one) continue;
      const pruned = one.role === 'toolResult' ? earlier.results.get(request.parts[at]?.index ?? -1) : undefined;
      messages.push(pruned ? afterFate(one, pruned.fate, pruned.size) : one);
      places.push(at);
    }
    const { fates, gates } = planRound(messages, policy, call.model.window, this.rules, this.prompts.unstoredChars);
    const isOverRatio = gates.some(({ name, passed }) => name === 'soft-trim' && passed);
    if (fates.size === 0) return { isOverRatio };

    const results = new Map(earlier.results);
    const clearedSize = weightOf(policy.hardClear.placeholder, this.rules);
    for (const [at, fate] of fates) {
      const part = request.parts[places[at] ?? -1];
      const size = fate === 'cleared' ? clearedSize : messages[at]?.trimmedSize;
      if (!part || part.index < 0 || size === undefined) continue;
      const tool = part.beforePruning?.toolName ?? 'unnamed';
      results.set(part.index, { fate, size, tool, lost: Math.max(0, part.size - size) });
    }
    // Pruning leaves the limit on the whole less to cut, and only the steps themselves can say how much.
    const needsSteps = request.isCutAsWhole && earlier.results.size === 0;
    const drawn = needsSteps ? { request, outline: this.prompts.pruned(call, this.settings.config) } : undefined;
    return { isOverRatio, view: { results, drawn } };
  }
}
