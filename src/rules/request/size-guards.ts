import { blocksOf, type Message, textOf, withText } from '../../model/message.ts';
import { grouped } from '../../model/numbers.ts';
import { rosterOf } from '../agents.ts';
import type { StepName } from '../profiles/request.ts';
import { resultKey, storedView } from '../pruning/markers.ts';
import { contentSize, PLAIN, weightOf } from '../pruning/size.ts';
import { wholeSlice } from '../pruning/trim.ts';
import { type Edit, type Pending, rewriteEach, type Setting, type Step } from './step.ts';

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
  return rewriteEach(messages, 'cut', `over the size guard of ${grouped(limit)} chars`, ({ message }) => {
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

/** What a step on the size of the whole request allows. */
export interface TotalLimit {
  chars: number;
  talkWeight: number;
  resultWeight: number;
  /** Results go whole, each for a note of this size. Undefined where just enough is cut. */
  leaves?: number;
}

type Limited = Pick<Setting, 'model' | 'settings' | 'session'>;

export const TOTAL_LIMITS = {
  /** Tool output is taken to need twice the tokens of prose, and the whole has to fit three quarters of the window. */
  'total-guard': ({ model }) => ({ chars: 3 * model.window, talkWeight: 1, resultWeight: 2, leaves: COMPACTED.length }),
  'total-cap': (setting) => ({
    chars: Math.max(4 * resultCap(setting), 2 * setting.model.window),
    talkWeight: 0,
    resultWeight: 1,
  }),
} satisfies Partial<Record<StepName, (setting: Limited) => TotalLimit>>;

export const guardTotal: Step = (messages, setting) => {
  const { chars, talkWeight, resultWeight, leaves } = TOTAL_LIMITS['total-guard'](setting);
  const sizeOf = (message: Message): number =>
    contentSize(message, PLAIN) * (isResult(message) ? resultWeight : talkWeight);
  let excess = messages.reduce((sum, { message }) => sum + sizeOf(message), 0) - chars;
  return rewriteEach(messages, 'cut', 'removed by the guard on the total size', ({ message }) => {
    const saved = isResult(message) && excess > 0 ? sizeOf(message) - resultWeight * leaves : 0;
    excess -= Math.max(0, saved);
    return saved > 0 && withText(message, COMPACTED);
  });
};

function headAndTail(text: string, budget: number): string | undefined {
  const tailBudget = Math.min(Math.floor(budget * 0.3), 4000);
  const headBudget = budget - tailBudget - MIDDLE_OMITTED.length;
  if (headBudget <= 0 || !TELLING_TAIL.test(text.slice(-2000))) return undefined;
  const start = text.length - tailBudget;
  const newline = text.indexOf('\n', start);
  const tail = wholeSlice(text, newline >= 0 && newline < start + tailBudget * 0.2 ? newline + 1 : start);
  return head(text, headBudget, 0.8) + MIDDLE_OMITTED + tail;
}

function capText(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const budget = limit - notice(text.length - limit).length;
  const kept = headAndTail(text, budget) ?? head(text, budget, 0.8);
  // The notice may have gained a digit since it was budgeted for.
  const fitted = wholeSlice(kept, 0, Math.max(0, limit - notice(text.length - kept.length).length));
  return fitted + notice(text.length - fitted.length);
}

const textSize = ({ content }: Message, weigh: (text: string) => number = ({ length }) => length): number =>
  blocksOf(content).reduce((sum, { text = '' }) => sum + weigh(text), 0);

/** Each text block keeps the same share of itself. */
function shrunk(message: Message, size: number, limit: number): Message {
  const content = blocksOf(message.content).map((block) =>
    block.text ? { ...block, text: capText(block.text, Math.floor((block.text.length * limit) / size)) } : block,
  );
  return { ...message, content };
}

function resultCap({ model: { window }, settings, session }: Limited): number {
  const agent = rosterOf(settings).find(({ id }) => id === session.agentId);
  const written = (agent?.contextLimits ?? settings.agents?.defaults?.contextLimits)?.toolResultMaxChars;
  const usual = window >= 200_000 ? 64_000 : window >= 100_000 ? 32_000 : 16_000;
  return Math.min(Math.floor(window * 0.3) * 4, written || usual);
}

export const capResults =
  ({ weighted }: { weighted: boolean }): Step =>
  (messages, setting) => {
    const cap = resultCap(setting);
    return rewriteEach(messages, 'cut', `over the cap of ${grouped(cap)} chars a result`, ({ message }) => {
      const size = isResult(message)
        ? textSize(message, (text) => weightOf(text, weighted ? setting.scale : PLAIN))
        : 0;
      return size > cap && shrunk(message, size, cap);
    });
  };

export const capTotal: Step = (messages, setting) => {
  const cap = TOTAL_LIMITS['total-cap'](setting).chars;
  let excess = messages.reduce((sum, { message }) => sum + (isResult(message) ? textSize(message) : 0), 0) - cap;
  return rewriteEach(messages, 'cut', `all results together are over ${grouped(cap)} chars`, ({ message }) => {
    const size = isResult(message) && excess > 0 ? textSize(message) : 0;
    if (size <= notice(size).length) return undefined;
    const shorter = shrunk(message, size, Math.max(notice(size).length, size - excess));
    excess -= size - textSize(shorter);
    return shorter;
  });
};

/** Cuts that were sent once are stored, and sent the same way from then on. */
export const replayStoredCuts: Step = (messages, { branch }) => {
  const { frozenToolResults, prunedToolResults = [] } = storedView(branch);
  const cuts = new Map(frozenToolResults?.map((frozen) => [frozen?.key, frozen?.texts]));
  // Pruning starts from the stored text.
  for (const mark of prunedToolResults) cuts.delete(mark?.key);
  return rewriteEach(messages, 'cut', 'cut for an earlier request', ({ message }) => {
    const texts = isResult(message) && cuts.get(resultKey(message))?.slice();
    if (!texts) return undefined;
    const content = blocksOf(message.content).map((block) =>
      block.type === 'text' ? { ...block, text: texts.shift() ?? block.text } : block,
    );
    return { ...message, content };
  });
};
