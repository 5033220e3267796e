import { t } from '../../model/language.ts';
import { fold } from '../../model/lenient.ts';
import { type Block, blocksOf, isThinking, type Message, textBlock } from '../../model/message.ts';
import { dropWhere, type Edit, isHistory, type Pending, rewriteEach, type Setting, type Step } from './step.ts';

const OMITTED = '[assistant reasoning omitted]';
const ANTHROPIC_API = 'anthropic-messages';
/** Stands where a signature would on thinking that came through chat completions. */
const CHAT_SIGNATURE = 'reasoning_content';

const isSigned = ({ thinkingSignature, data }: Block): boolean => Boolean((thinkingSignature ?? data)?.trim());
const isReply = ({ message }: Pending): boolean => message.role === 'assistant';
const spelled = (id: string | undefined): string => fold(id).replace(/[._]/g, '-');
const fits = (family: RegExp | undefined, id: string | undefined): boolean => family?.test(spelled(id)) ?? false;

export const bindsThinkingToPrompt = ({ model, rules }: Setting): boolean =>
  model.api === ANTHROPIC_API && fits(rules.bindsThinkingToPrompt, model.id);

/** `rewrite` is given each thinking block, and says what takes its place. */
function mapThinking(message: Message, rewrite: (block: Block) => Block | [], ifEmpty: Block[] = []): Message {
  const blocks = blocksOf(message.content);
  if (!blocks.some(isThinking)) return message;
  const content = blocks.flatMap((block) => (isThinking(block) ? rewrite(block) : block));
  if (blocks.every((block, at) => block === content[at])) return message;
  return { ...message, content: content.length > 0 ? content : ifEmpty };
}

const withoutThinking = (message: Message, goes: (block: Block) => boolean = () => true): Message =>
  mapThinking(message, (block) => (goes(block) ? [] : block), [textBlock(OMITTED)]);

export const dropOldThinking: Step = (messages) =>
  rewriteEach(
    messages,
    'edited',
    t`thinking of earlier turns is not sent`,
    (pending) => isHistory(pending) && mapThinking(pending.message, () => []),
  );

/** The reply that the history ends with, or a turn's only reply when just its results follow. Otherwise -1. */
function closingReply(history: readonly Pending[]): number {
  const at = history.findLastIndex(isReply);
  const [before, after] = [history.slice(0, at), history.slice(at + 1)];
  const previous = before.findLast((one) => isReply(one) || one.message.role === 'user');
  const isOnlyReply = !(previous && isReply(previous)) && after.every(({ message }) => message.role === 'toolResult');
  return after.length === 0 || isOnlyReply ? at : -1;
}

/**
 * A signature holds only for the context that it was made in, and thinking without one is dropped. The closing
 * reply keeps its own, which then goes out as text.
 */
export const dropStaleThinking: Step = (messages, { model, rules }) => {
  const needsSignatures = model.api === ANTHROPIC_API;
  const history = needsSignatures || rules.unsignsForEveryApi ? messages.filter(isHistory) : [];
  const closing = closingReply(history);
  return rewriteEach(history, 'edited', t`its thinking has no signature that still holds`, ({ message, age }, at) => {
    if (needsSignatures && at !== closing)
      return withoutThinking(message, (block) => age === 'kept' || !isSigned(block));
    return age === 'kept' && mapThinking(message, ({ thinking }) => ({ type: 'thinking', thinking }));
  });
};

export const takesEarlierThinking = ({ model, rules }: Setting): boolean =>
  !/claude/i.test(model.id) || fits(rules.takesEarlierThinking, model.id);

export function dropEarlierThinking(messages: readonly Pending[], setting: Setting): Edit[] {
  const earlier = takesEarlierThinking(setting) ? [] : messages.slice(0, Math.max(0, messages.findLastIndex(isReply)));
  const reason = t`${setting.model.id} gets only the last reply's thinking back`;
  return rewriteEach(earlier, 'edited', reason, ({ message }) => withoutThinking(message));
}

/** OpenClaw does this to the history when a turn starts, and to the whole of each request. */
export const dropUnwantedThinking: Step = (messages, setting) =>
  setting.model.api === 'openai-completions' && !setting.model.mayThink
    ? dropOldThinking(messages, setting)
    : dropEarlierThinking(messages.filter(isHistory), setting);

function fateOfThinking(
  { provider, api, model: author }: Message,
  { model, rules }: Setting,
): 'kept' | 'text' | 'dropped' {
  const isSameApi = (api ?? model.api) === model.api;
  if (isSameApi && (provider ?? model.provider) === model.provider && (author ?? model.id) === model.id) return 'kept';
  const identity = (id: string | undefined, itsApi: string | undefined): string | undefined =>
    itsApi === ANTHROPIC_API && fits(rules.keepsThinkingToItself, id) ? /claude-.*/.exec(spelled(id))?.[0] : undefined;
  const [from, to] = [identity(author, api), identity(model.id, model.api)];
  if (from === undefined && to === undefined) return 'text';
  const isReadable = from === to || (fits(rules.readsAnyThinking, model.id) && fits(/claude-/, author));
  return isSameApi && isReadable ? 'kept' : 'dropped';
}

export const convertOtherThinking: Step = (messages, setting) => {
  const edits = rewriteEach(
    messages,
    'edited',
    t`another model's thinking goes as text, or not at all`,
    ({ message }) => {
      const fate = blocksOf(message.content).some(isThinking) ? fateOfThinking(message, setting) : 'kept';
      const converted = ({ thinking = '', redacted }: Block): Block | [] =>
        fate === 'text' && !redacted && thinking.trim() !== '' ? textBlock(thinking) : [];
      return fate !== 'kept' && mapThinking(message, converted);
    },
  );
  if (setting.model.api !== 'openai-completions') return edits;
  const unsigned = rewriteEach(
    messages,
    'edited',
    t`chat completions take no thinking without a signature`,
    ({ message }) => {
      return (
        fateOfThinking(message, setting) === 'kept' && mapThinking(message, (block) => (isSigned(block) ? block : []))
      );
    },
  );
  const lone = dropWhere(t`chat completions take no reply that is only thinking`, (message) => {
    const blocks = blocksOf(message.content);
    return blocks.length > 0 && blocks.every(isThinking) && fateOfThinking(message, setting) === 'kept';
  });
  return [...edits, ...unsigned, ...lone(messages, setting)];
};

/** The reply whose tool calls the request answers keeps its thinking even so. */
export const dropThinkingWhenOff: Step = (messages, { session, settings, model, rules }) => {
  const level = session.row.thinkingLevel ?? settings.agents?.defaults?.thinkingDefault;
  const isOn = (level !== 'off' && model.mayThink) || fits(rules.alwaysThinks, model.id);
  if (isOn || model.api !== ANTHROPIC_API) return [];
  const answered = messages.findLastIndex(({ message }) => message.role !== 'toolResult');
  return rewriteEach(
    messages,
    'edited',
    t`thinking is off`,
    ({ message }, at) =>
      at !== answered && withoutThinking(message, ({ thinkingSignature }) => thinkingSignature !== CHAT_SIGNATURE),
  );
};
