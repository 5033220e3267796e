import { type Block, blocksOf, type Message, textBlock } from '../../model/message.ts';
import { hasImage } from '../pruning/trim.ts';
import { type Edit, isHistory, type Pending, rewriteEach, type Step } from './step.ts';

const IMAGE_NOTE = '[image data removed - already processed by model]';
const TURNS_WITH_IMAGES = 3;
const REPLAYS_THINKING = /(opus|sonnet|haiku)-4|fable-5|claude-([5-9]|\d\d)/i;

const isThinking = ({ type }: Block): boolean => type === 'thinking' || type === 'redacted_thinking';

function withoutThinking(messages: readonly Pending[], reason: string, test: (pending: Pending) => boolean): Edit[] {
  return rewriteEach(messages, 'edited', reason, (pending) => {
    const blocks = blocksOf(pending.message.content);
    const content = blocks.filter((block) => !isThinking(block));
    return content.length < blocks.length && test(pending) && { ...pending.message, content };
  });
}

export const dropOldThinking: Step = (messages) =>
  withoutThinking(messages, 'thinking of earlier turns is not sent', isHistory);

/** A signature holds only for the context that it was made in, and older models take none back. */
export const dropStaleThinking: Step = (messages, setting) =>
  /claude/i.test(setting.model.id) && !REPLAYS_THINKING.test(setting.model.id)
    ? dropOldThinking(messages, setting)
    : withoutThinking(messages, 'thinking from before the compaction is not sent', ({ age }) => age === 'kept');

export const dropThinkingWhenOff: Step = (messages, { session, settings, model }) => {
  const level = session.row.thinkingLevel ?? settings.agents?.defaults?.thinkingDefault;
  return level === 'off' || !model.mayThink ? withoutThinking(messages, 'thinking is off', isHistory) : [];
};

const withoutImages = (message: Message): Message => ({
  ...message,
  content: blocksOf(message.content).map((block) => (block.type === 'image' ? textBlock(IMAGE_NOTE) : block)),
});

const removeImagesBefore = (messages: readonly Pending[], end: number, reason: string): Edit[] =>
  rewriteEach(
    messages.slice(0, Math.max(0, end)),
    'cut',
    reason,
    ({ message }) => hasImage(message) && withoutImages(message),
  );

export const removeSeenImages: Step = (messages) => {
  const lastReply = messages.findLastIndex((pending) => pending.message.role === 'assistant' && isHistory(pending));
  return removeImagesBefore(messages, lastReply, 'image already seen by the model');
};

export const removeOldImages: Step = (messages) => {
  const answeredTurns: number[] = [];
  let start: number | undefined;
  for (const [at, { message }] of messages.entries()) {
    if (message.role === 'user') start = at;
    else if (message.role === 'toolResult') start ??= at;
    else if (message.role === 'assistant' && start !== undefined && answeredTurns.at(-1) !== start)
      answeredTurns.push(start);
  }
  const end = answeredTurns.length > TURNS_WITH_IMAGES ? answeredTurns.at(-TURNS_WITH_IMAGES) : undefined;
  return removeImagesBefore(messages, end ?? 0, `image older than ${TURNS_WITH_IMAGES} answered turns`);
};
