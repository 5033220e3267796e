import type { Config } from '../../config/config.ts';
import type { Message } from '../../model/message.ts';
import { withText } from '../../model/message.ts';
import type { PruningRules } from '../../rules/profiles/pruning.ts';
import { filterReason, type Policy } from '../../rules/pruning/policy.ts';
import { afterFate, type Measured, measure, type PruneFate, planRound } from '../../rules/pruning/round.ts';
import { weightOf } from '../../rules/pruning/size.ts';
import { softTrimmed } from '../../rules/pruning/trim.ts';
import { type BuiltRequest, type Outline, outlineOf, type Part, type Prompt, type Prompts } from './prompts.ts';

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
  /** As a later round finds it. */
  measure: Measured;
  /** As it is sent, once that has been asked for. */
  form?: Message;
}

/** The results that are sent pruned, by their place in the branch. It never changes, so policies can share one. */
export interface PrunedView {
  results: readonly (PrunedResult | undefined)[];
  /** The places of those that its own round pruned. */
  added: readonly number[];
  drawn?: { request: BuiltRequest; outline: Outline };
  next?: { prompt: Prompt; round: PlayedRound };
}

/** What one policy makes of a part, worked out when it is first needed. */
interface Known {
  message: Message;
  size: number;
  measure: Measured;
  fates: Partial<Record<PruneFate, PrunedResult>>;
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
  readonly nothingPruned: PrunedView = { results: [], added: [] };
  private readonly measureOne: (message: Message) => Measured;
  /** By place in the branch. A part that has settled has the same message in every later request. */
  private readonly measured: Known[] = [];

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
  outline(prompt: Prompt, view: PrunedView): Outline {
    const { request } = prompt;
    if (view.results.length === 0) return request;
    if (view.drawn?.request !== request) {
      const sizeOf = ({ index, size, isResult, hasLostImage }: Part): number =>
        isResult && !hasLostImage ? Math.min(size, view.results[index]?.size ?? size) : size;
      // Pruning leaves the limit on the whole less to cut.
      const limited = request.isCutAsWhole && this.prompts.limited(prompt, (part) => this.formOf(part, view), sizeOf);
      view.drawn = { request, outline: limited || outlineOf(request.parts, sizeOf) };
    }
    return view.drawn.outline;
  }

  private known(part: Part, message: Message): Known {
    const known = this.measured[part.index];
    if (known?.message === message && known.size === part.size) return known;
    const fresh = { message, size: part.size, measure: this.measureOne(message), fates: {} };
    if (part.index >= 0) this.measured[part.index] = fresh;
    return fresh;
  }

  private formOf(part: Part, view: PrunedView): Message | undefined {
    const { beforePruning: message, sent } = part;
    const result = view.results[part.index];
    if (!result || !message || result.size >= part.size) return sent;
    const { policy } = this.settings;
    result.form ??= withText(
      message,
      result.fate === 'cleared' ? policy.hardClear.placeholder : (softTrimmed(message, policy, this.rules) ?? ''),
    );
    return result.form;
  }

  private plan({ call, request, length }: Prompt, earlier: PrunedView): PlayedRound {
    const { policy } = this.settings;
    const [messages, places]: [Measured[], number[]] = [[], []];
    for (let at = 0; at < length; at++) {
      const part = request.parts[at];
      const one = part?.beforePruning && this.known(part, part.beforePruning).measure;
      if (!one) continue;
      const pruned = earlier === this.nothingPruned ? undefined : earlier.results[part.index];
      messages.push(pruned?.measure ?? one);
      places.push(at);
    }
    const { fates, gates } = planRound(messages, policy, call.model.window, this.rules, this.prompts.unstoredChars);
    const isOverRatio = gates.some(({ name, passed }) => name === 'soft-trim' && passed);
    if (fates.size === 0) return { isOverRatio };

    const results = earlier.results.concat(new Array(Math.max(0, call.index - earlier.results.length)).fill(undefined));
    const added: number[] = [];
    const clearedSize = weightOf(policy.hardClear.placeholder, this.rules);
    for (const [at, fate] of fates) {
      const part = request.parts[places[at] ?? -1];
      const before = messages[at];
      const size = fate === 'cleared' ? clearedSize : before?.trimmedSize;
      if (!part || !before || part.index < 0 || size === undefined) continue;
      const known = this.measured[part.index]?.fates ?? {};
      known[fate] ??= {
        fate,
        size,
        tool: part.beforePruning?.toolName ?? 'unnamed',
        lost: Math.max(0, part.size - size),
        measure: afterFate(before, fate, size),
      };
      results[part.index] = known[fate];
      added.push(part.index);
    }
    return { isOverRatio, view: { results, added } };
  }
}
