import type { Entry } from '../../model/entry.ts';
import { t } from '../../model/language.ts';
import { blocksOf, type Message, textOf, withText } from '../../model/message.ts';
import { grouped, sumOf } from '../../model/numbers.ts';
import { rosterOf } from '../agents.ts';
import { resultKey, storedView } from '../pruning/markers.ts';
import { blockSize, contentSize, PLAIN, type Scale, weightOf } from '../pruning/size.ts';
import { wholeSlice } from '../pruning/trim.ts';
import { type Edit, isHistory, type Pending, rewriteEach, type Setting, type Step } from './step.ts';

const OVER_LIMIT = '\n[truncated: output exceeded context limit]';
const COMPACTED = '[compacted: tool output removed to free context]';
const MIDDLE_OMITTED = '\n\n⚠️ [... middle content omitted — showing head and tail ...]\n\n';
const TELLING_TAIL =
  /\b(error|exception|failed|fatal|traceback|panic|stack trace|errno|exit code|total|summary|result|complete|finished|done)\b|\}\s*$/i;

const notice = (removed: number): string =>
  `[... ${Math.max(1, removed)} more characters truncated; rerun with narrower args if needed]`;

const isResult = ({ role }: Message): boolean => role === 'toolResult';

/** The first `budget` characters, back to the end of a line if one lies in the part past `share` of them. */
function head(text: string, budget: number, share: number): string {
  const room = Math.max(0, budget);
  const newline = text.lastIndexOf('\n', room);
  return wholeSlice(text, 0, newline > room * share ? newline : room);
}

function guardEach(messages: readonly Pending[], limit: number, cut: (text: string) => string): Edit[] {
  return rewriteEach(messages, 'cut', t`over the size guard of ${grouped(limit)} chars`, ({ message }) => {
    const text = isResult(message) ? textOf(message.content) : '';
    const images = blocksOf(message.content).filter(({ type }) => type === 'image');
    return text.length > limit && { ...message, content: [{ type: 'text', text: cut(text) }, ...images] };
  });
}

export const guardWindow: Step = (messages, { model: { window } }) =>
  guardEach(messages, window, (text) => head(text, window - OVER_LIMIT.length, 0.7) + OVER_LIMIT);

export const guardHalfWindow: Step = (messages, { model }) => {
  const limit = Math.floor(model.window / 2);
  return guardEach(messages, limit, (text) => {
    const roughBudget = limit - notice(text.length - limit).length;
    const kept = head(text, limit - notice(text.length - roughBudget).length, 0.7);
    return kept + notice(text.length - kept.length);
  });
};

/** Tool output is taken to need twice the tokens of prose, and the whole has to fit three quarters of the window. */
export const guardTotal: Step = (messages, { model }) => {
  const sizeOf = (message: Message): number => contentSize(message, PLAIN) * (isResult(message) ? 2 : 1);
  let excess = messages.reduce((sum, { message }) => sum + sizeOf(message), 0) - 3 * model.window;
  return rewriteEach(messages, 'cut', t`removed by the guard on the total size`, ({ message }) => {
    const saved = isResult(message) && excess > 0 ? sizeOf(message) - 2 * COMPACTED.length : 0;
    excess -= Math.max(0, saved);
    return saved > 0 && withText(message, COMPACTED);
  });
};

/** How many characters from the start of `text`, or from its end, weigh no more than `budget`. */
function charsWithin(text: string, budget: number, scale: Scale, fromEnd = false): number {
  let [fits, most] = [0, Math.max(0, Math.min(text.length, budget))];
  if (weightOf(text, scale) === text.length) return most;
  while (fits < most) {
    const chars = Math.ceil((fits + most) / 2);
    const part = fromEnd ? wholeSlice(text, text.length - chars) : wholeSlice(text, 0, chars);
    if (weightOf(part, scale) <= budget) fits = chars;
    else most = chars - 1;
  }
  return fits;
}

function capText(text: string, limit: number, scale: Scale): string {
  if (weightOf(text, scale) <= limit) return text;
  const start = (of: string, budget: number): string => wholeSlice(of, 0, charsWithin(of, budget, scale));
  // A release that weighs characters looks for the end of a line only in what it keeps.
  const lines = (budget: number): string => {
    const fitting = start(text, budget);
    return head(scale === PLAIN ? text : fitting, fitting.length, 0.8);
  };
  const budget = limit - notice(text.length - start(text, limit).length).length;
  const tailBudget = Math.min(Math.floor(budget * 0.3), 4000);
  const headBudget = budget - tailBudget - MIDDLE_OMITTED.length;
  const keepsTail = headBudget > 0 && TELLING_TAIL.test(text.slice(-2000));
  const tail = wholeSlice(text, text.length - charsWithin(text, tailBudget, scale, true));
  const newline = tail.indexOf('\n');
  const kept = keepsTail
    ? lines(headBudget) + MIDDLE_OMITTED + tail.slice(newline < tail.length * 0.2 ? newline + 1 : 0)
    : lines(budget);
  // The notice may have gained a digit since it was budgeted for.
  const fitted = start(kept, limit - notice(text.length - kept.length).length);
  return (fitted + notice(text.length - fitted.length)).slice(0, limit);
}

function textSize({ content }: Message, scale: Scale): number {
  let size = 0;
  for (const block of blocksOf(content)) if (block.type === 'text') size += blockSize(block, scale);
  return size;
}

/** Each text block keeps the same share of itself. */
function shrunk(message: Message, size: number, limit: number, scale: Scale): Message {
  const capped = (text: string): string => capText(text, Math.floor((weightOf(text, scale) * limit) / size), scale);
  const content = blocksOf(message.content).map((block) =>
    block.text ? { ...block, text: capped(block.text) } : block,
  );
  return { ...message, content };
}

function resultCap({ model: { window }, settings, session }: Setting): number {
  const agent = rosterOf(settings).find(({ id }) => id === session.agentId);
  const written = (agent?.contextLimits ?? settings.agents?.defaults?.contextLimits)?.toolResultMaxChars;
  const usual = window >= 200_000 ? 64_000 : window >= 100_000 ? 32_000 : 16_000;
  return Math.min(Math.floor(window * 0.3) * 4, written || usual);
}

/** Finding the cut takes long in wide text, and every later request makes the same one. */
const cappedResults = new WeakMap<Message, { cap: number; scale: Scale; capped: Message }>();

export const capResults =
  ({ weighted }: { weighted: boolean }): Step =>
  (messages, setting) => {
    const cap = resultCap(setting);
    const scale = weighted ? setting.scale : PLAIN;
    return rewriteEach(messages, 'cut', t`over the cap of ${grouped(cap)} chars a result`, ({ message }) => {
      const size = isResult(message) ? textSize(message, scale) : 0;
      if (size <= cap) return undefined;
      const known = cappedResults.get(message);
      const capped = known?.cap === cap && known.scale === scale ? known.capped : shrunk(message, size, cap, scale);
      cappedResults.set(message, { cap, scale, capped });
      return capped;
    });
  };

export const totalCapOf = (setting: Setting): number =>
  Math.max(4 * resultCap(setting), setting.rules.totalCapPerToken * setting.model.window);

/** Most results that the total cap reaches are cut to its notice, in every request from then on. */
const emptiedResults = new WeakMap<Message, { scale: Scale; message: Message; size: number }>();

/** Cuts the oldest results that it may. Where what was sent is spared, it goes through the turn's requests in order. */
function capTogether(
  messages: readonly Pending[],
  setting: Setting,
  scale: Scale,
  mayCut: (result: Pending) => boolean,
): Edit[] {
  const { totalCapSpares } = setting.rules;
  const cap = totalCapOf(setting);
  const isReply = ({ message }: Pending): boolean => message.role === 'assistant';
  const sparedFrom = totalCapSpares === 'unanswered' ? messages.findLastIndex(isReply) : messages.length;
  const earlierRequests =
    totalCapSpares === 'sent' ? messages.flatMap((one, at) => (one.age === 'turn' && isReply(one) ? at : [])) : [];
  const sizes = messages.map(({ message }) => (isResult(message) ? textSize(message, scale) : 0));
  const [least, reason] = [notice(1).length, t`all results together are over ${grouped(cap)} chars`];
  const edits: Edit[] = [];
  let [at, excess] = [0, -cap];
  for (const end of [...earlierRequests, messages.length]) {
    excess += sumOf(sizes.slice(at, end), (size) => size);
    for (; at < end; at++) {
      const result = messages[at];
      const size = sizes[at] ?? 0;
      if (!result || excess <= 0 || size <= least || at >= sparedFrom || !mayCut(result)) continue;
      const limit = Math.max(least, size - excess);
      let cut = limit === least ? emptiedResults.get(result.message) : undefined;
      if (cut?.scale !== scale) {
        const message = shrunk(result.message, size, limit, scale);
        cut = { scale, message, size: textSize(message, scale) };
        if (limit === least) emptiedResults.set(result.message, cut);
      }
      excess -= size - cut.size;
      edits.push({ at, action: 'cut', reason, message: cut.message });
    }
  }
  return edits;
}

export const capTotal: Step = (messages, setting) => capTogether(messages, setting, PLAIN, () => true);

/**
 * A result that has been sent is on record, and exempt. The record lapses when the result's id changes, or when its
 * own turn sent a cut of a longer text than was stored. That shows as a stored cut that cuts nothing.
 * The stand-in for a missing result is stamped anew for each turn, so its record lasts for that turn only.
 */
export const capUnsent: Step = (messages, setting) => {
  const sent = new Map(storedView(setting.branch).frozenToolResults?.map((frozen) => [frozen?.key, frozen?.texts]));
  const hasTurnAsked = messages.some(({ age, message }) => age === 'turn' && message.role === 'assistant');
  const isUnsent = (result: Pending): boolean => {
    const key = resultKey(result.message);
    if (!result.entry) return !(hasTurnAsked && [...sent].some(([one, cut]) => one?.startsWith(`${key}:`) && !cut));
    const cut = isHistory(result) && sent.get(key)?.join('\n');
    const isStoredSo = ({ message }: Entry): boolean =>
      message?.timestamp === result.message.timestamp && textOf(message?.content) === cut;
    return !sent.has(key) || (Boolean(cut) && setting.branch.some(isStoredSo));
  };
  return sent.size > 0 ? capTogether(messages, setting, setting.scale, isUnsent) : [];
};

/** Cuts that were sent once are stored, and sent the same way from then on. */
export const replayStoredCuts: Step = (messages, { branch }) => {
  const { frozenToolResults, prunedToolResults = [] } = storedView(branch);
  const cuts = new Map(frozenToolResults?.map((frozen) => [frozen?.key, frozen?.texts]));
  // Pruning starts from the stored text.
  for (const mark of prunedToolResults) cuts.delete(mark?.key);
  return rewriteEach(messages, 'cut', t`cut for an earlier request`, ({ message }) => {
    const texts = isResult(message) && cuts.get(resultKey(message))?.slice();
    if (!texts) return undefined;
    const content = blocksOf(message.content).map((block) =>
      block.type === 'text' ? { ...block, text: texts.shift() ?? block.text } : block,
    );
    return { ...message, content };
  });
};
