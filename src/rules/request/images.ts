import { t } from '../../model/language.ts';
import { type Block, blocksOf, type Message, textBlock } from '../../model/message.ts';
import { hasImage } from '../pruning/trim.ts';
import { isModelReply } from '../turns/calls.ts';
import { isHistory, type Pending, rewriteEach, type Step } from './step.ts';

const IMAGE_NOTE = '[image data removed - already processed by model]';
const TURNS_WITH_IMAGES = 3;

const withoutImages = (message: Message): Message | false =>
  hasImage(message) && {
    ...message,
    content: blocksOf(message.content).map((block) => (block.type === 'image' ? textBlock(IMAGE_NOTE) : block)),
  };

/** The release goes by the last reply of any kind, so an image can go that no model has ever seen. */
export const removeSeenImages: Step = (messages) => {
  const history = messages.filter(isHistory);
  const lastReply = history.findLastIndex(({ message }) => message.role === 'assistant');
  const lastSuccess = history.findLastIndex(({ message }) => isModelReply(message));
  const removals = rewriteEach(history, 'cut', t`image already seen by the model`, ({ message }, at) => {
    return at < lastReply && withoutImages(message);
  });
  return removals.map((edit) =>
    edit.at < lastSuccess ? edit : { ...edit, reason: t`image removed, though no call with it succeeded` },
  );
};

/** Where the turns start whose images are still sent. */
function firstWithImages(messages: readonly Pending[], countsRunningTurn: boolean): number {
  const answeredTurns: number[] = [];
  let start: number | undefined;
  for (const [at, { message }] of messages.entries()) {
    if (message.role === 'user') start = at;
    else if (message.role === 'toolResult') start ??= at;
    else if (message.role === 'assistant' && start !== undefined && answeredTurns.at(-1) !== start)
      answeredTurns.push(start);
  }
  if (!countsRunningTurn && answeredTurns.at(-1) === start) answeredTurns.pop();
  return answeredTurns.length > TURNS_WITH_IMAGES ? (answeredTurns.at(-TURNS_WITH_IMAGES) ?? 0) : 0;
}

export const removeOldImages: Step = (messages, { rules }) =>
  rewriteEach(
    messages.slice(0, firstWithImages(messages, rules.countsRunningTurn)),
    'cut',
    t`image older than ${TURNS_WITH_IMAGES} answered turns`,
    ({ message }) => withoutImages(message),
  );

/** An image that has not been read from the media folder still weighs what one does. */
export const addAttachedImages =
  ({ ofHistory }: { ofHistory: boolean }): Step =>
  (messages, { rules }) => {
    const first = firstWithImages(messages, rules.countsRunningTurn);
    return rewriteEach(messages, 'edited', t`gets its attached image back`, (pending, at) => {
      const { message } = pending;
      const attached = at >= first && (ofHistory || !isHistory(pending)) ? message.__openclaw?.media : undefined;
      const images = (attached ?? []).flatMap((file): Block | [] =>
        file?.contentType?.startsWith('image/') ? { type: 'image', mimeType: file.contentType, data: file.data } : [],
      );
      return (
        images.length > 0 && !hasImage(message) && { ...message, content: [...blocksOf(message.content), ...images] }
      );
    });
  };
