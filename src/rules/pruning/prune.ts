import { t } from '../../model/language.ts';
import { type Message, textOf, withText } from '../../model/message.ts';
import { counted, grouped } from '../../model/numbers.ts';
import { roughDuration } from '../../model/time.ts';
import type { PruningRules } from '../profiles/pruning.ts';
import { type Mark, resultKey } from './markers.ts';
import type { Policy, Pruner } from './policy.ts';
import { afterFate, type Gate, measure, type PruneFate, planRound, type Round } from './round.ts';
import { hasImage, softTrimmed } from './trim.ts';

export interface Circumstances {
  policy: Policy;
  rules: PruningRules;
  window: number;
  pruner: Pruner;
  provider: string;
  /** Since the cache was last used. Undefined when no use is on record. */
  idleMs?: number;
  /** What earlier rounds pruned. */
  marks?: readonly Mark[];
  /** What the request holds besides the messages, as far as pruning counts it. */
  unstoredChars?: number;
  /** By position: a result as it was before a stored cut, which is what a trim starts from. */
  uncut?: ReadonlyMap<number, Message>;
  /** Results whose text has changed since they were first sent. They keep their marks, but go out without them. */
  changed?: ReadonlySet<number>;
}

interface Verdict {
  fate: PruneFate;
  /** Given for tool results. */
  reason?: string;
  message: Message;
}

export interface Pruning {
  /** In the order they are asked. Those after a failed one say what would have happened. */
  gates: Gate[];
  /** One for each message. */
  verdicts: Verdict[];
  /** Where the protected tail starts. */
  protectedFrom: number;
  /** A round ran and changed something. Sending an earlier view again is not one. */
  ranRound: boolean;
  /** The view to keep for later requests, when it is a new one. */
  newView?: Mark[];
  /** What a round takes, whether or not its time has come. */
  planned: Pick<Round, 'fill' | 'saved'> & { results: number };
}

function modeDetail({ enabled, modeSetting }: Policy): string {
  if (enabled) return modeSetting ? 'cache-ttl' : t`cache-ttl, the default with Anthropic credentials`;
  return modeSetting ? t`mode is off` : t`pruning is not configured`;
}

function ttlGate({ ttl, ttlMs }: Policy, idleMs: number | undefined): Omit<Gate, 'name'> {
  if (ttlMs <= 0) return { passed: false, detail: t`a ttl of 0 never runs out` };
  if (idleMs === undefined) return { passed: false, detail: t`no recent cache use on record` };
  if (idleMs === Infinity) return { passed: true, detail: t`ttl ${ttl} has run out` };
  const passed = idleMs >= ttlMs;
  return { passed, detail: t`idle ${roughDuration(idleMs)} ${passed ? '≥' : '<'} ttl ${ttl}` };
}

/** The gates that do not depend on the messages. */
function openingGates({ policy, pruner, provider, idleMs }: Circumstances): Gate[] {
  const providerDetail = {
    local: provider,
    provider: t`${provider} clears results itself`,
    nobody: t`${provider} is never pruned`,
  };
  return [
    { name: 'mode', passed: policy.enabled, detail: modeDetail(policy) },
    { name: 'provider', passed: pruner === 'local', detail: providerDetail[pruner] },
    { name: 'ttl', ...ttlGate(policy, idleMs) },
  ];
}

function pruned(message: Message, fate: PruneFate, { policy, rules }: Circumstances, placeholder?: string): Verdict {
  const text = fate === 'cleared' ? (placeholder ?? policy.hardClear.placeholder) : softTrimmed(message, policy, rules);
  if (text === undefined) return { fate: 'kept', message };
  const whyTrimmed = hasImage(message) ? t`holds an image` : t`over ${grouped(policy.softTrim.maxChars)} chars`;
  return { fate, reason: fate === 'cleared' ? t`oldest eligible` : whyTrimmed, message: withText(message, text) };
}

function underMark(message: Message, mark: Mark | undefined, circumstances: Circumstances): Verdict {
  if (!mark || message.role !== 'toolResult') return { fate: 'kept', message };
  const verdict = pruned(message, mark.mode === 'hard' ? 'cleared' : 'trimmed', circumstances, mark.placeholder);
  return verdict.fate === 'kept' ? verdict : { ...verdict, reason: t`by earlier pruning` };
}

function markOf({ fate, message }: Verdict): Mark | undefined {
  const key = resultKey(message);
  if (fate === 'cleared') return { key, mode: 'hard', placeholder: textOf(message.content) };
  return fate === 'trimmed' ? { key, mode: 'soft' } : undefined;
}

function whyKept(at: number, spared: string | undefined, { reach, fates, gates }: Round, policy: Policy): string {
  if (at < reach.from) return t`before the first user message`;
  if (at >= reach.to) return t`protected: last ${counted(policy.keepLastAssistants, 'assistant message')}`;
  if (spared) return spared;
  if (!gates.some(({ name, passed }) => name === 'soft-trim' && passed)) return t`the context is small enough`;
  if (!fates.has(at)) return t`too short to trim`;
  return fates.get(at) === 'cleared' ? t`pruning would clear it` : t`pruning would trim it`;
}

/** The pruning rule. It changes tool results and nothing else. */
export function prune(messages: readonly Message[], circumstances: Circumstances): Pruning {
  const { policy, rules, window, marks = [], uncut, changed } = circumstances;
  const opening = openingGates(circumstances);
  const isDue = opening.every(({ passed }) => passed);
  const isSwitchedOn = policy.enabled && circumstances.pruner === 'local';
  const holds = rules.viewLasts === 'forever' || (rules.viewLasts === 'ttl' && isSwitchedOn && !isDue);
  const held = new Map(holds ? marks.map((mark) => [mark.key, mark]) : []);
  const marked = messages.map((message) => held.get(resultKey(message)));
  const earlier = messages.map((message, at) =>
    underMark(message, changed?.has(at) ? undefined : marked[at], circumstances),
  );
  const measured = earlier.map(({ fate, message }, at) => {
    const one = measure(message, policy, rules, uncut?.get(at));
    return afterFate(one, marked[at]?.mode === 'hard' ? 'cleared' : fate, one.size);
  });
  const round = planRound(measured, policy, window, rules, circumstances.unstoredChars);
  const verdicts = earlier.map((before, at): Verdict => {
    const fate = isDue ? round.fates.get(at) : undefined;
    if (fate) return pruned(uncut?.get(at) ?? before.message, fate, circumstances);
    if (before.reason || before.message.role !== 'toolResult') return before;
    return { fate: 'kept', message: before.message, reason: whyKept(at, measured[at]?.spared, round, policy) };
  });
  const dropsOldView = !holds && marks.length > 0;
  const isNewView = isDue && rules.viewLasts !== 'request' && (round.fates.size > 0 || dropsOldView);
  return {
    gates: [...opening, ...round.gates],
    verdicts,
    protectedFrom: round.reach.to,
    planned: { fill: round.fill, saved: round.saved, results: round.fates.size },
    ranRound: isDue && round.fates.size > 0,
    newView: isNewView ? verdicts.flatMap((verdict) => markOf(verdict) ?? []) : undefined,
  };
}
